/* A run: keeps cases in flight on each instance of the target, records them, and turns trouble into findings. */
#ifndef BFZ_CAMPAIGN_CAMPAIGN_H
#define BFZ_CAMPAIGN_CAMPAIGN_H

#include "core/cases/selection.h"
#include "harness/harness.h"
#include "record/recorder.h"
#include "record/state.h"

struct bfz_progress {
    uint64_t cases;         /* in the record */
    uint64_t earlier_cases; /* of those, from before --resume */
    uint64_t left;          /* about; BFZ_SATURATED if there is no end in sight */
    uint64_t findings;
    uint64_t features;    /* edges or kinds of reply */
    int64_t elapsed_us;   /* since this command began to send */
    const char *activity; /* for display: what it does other than send cases, or NULL */
};

/* Called several times a second, also during triage. */
typedef void bfz_progress_fn(void *context, const struct bfz_progress *progress);

struct bfz_campaign_plan {
    struct bfz_harness *harness; /* the first instance's, with its target up */
    const struct bfz_selection *selection;
    const struct bfz_case *single; /* in place of the selection, or NULL */
    struct bfz_recorder *recorder;
    bfz_progress_fn *on_progress;
    void *context;
    const _Atomic bool *is_paused; /* NULL, or set and cleared by any thread */
    struct bfz_store *seeds;       /* a record whose corpus feedback starts from, or NULL */
};

/* Runs until it is over, with everything saved that can be. BFZ_FAILED comes with the harness's error. */
enum bfz_run_state bfz_campaign_run(const struct bfz_campaign_plan *plan);

#endif
