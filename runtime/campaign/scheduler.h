/* Keeps one instance's cases in flight, and acts on the verdict on each. */
#ifndef BFZ_CAMPAIGN_SCHEDULER_H
#define BFZ_CAMPAIGN_SCHEDULER_H

#include "campaign/source.h"
#include "campaign/verdict.h"
#include "campaign/worklist.h"
#include "triage/findings.h"

struct bfz_scheduler;

struct bfz_scheduler_plan {
    struct bfz_harness *harness;
    struct bfz_source *source;
    struct bfz_findings *findings;
    struct bfz_worklist *work;
    enum bfz_instance_mode *mode;
    const _Atomic bool *is_paused; /* NULL, or set and cleared by any thread */
};

/* What the instance has to see to, once nothing is in flight. */
struct bfz_interlude {
    bool has_accused; /* some case is, or the target has faulted */
    bool was_refused;
    bool was_isolating; /* the last case ran by itself, with a probe after it */
    bool is_restart_due;
    bool wants_calibration; /* of `path` */
    uint32_t path;
};

/* NULL with the harness's error. */
struct bfz_scheduler *bfz_scheduler_new(const struct bfz_scheduler_plan *plan);
void bfz_scheduler_free(struct bfz_scheduler *scheduler);
/* Runs cases until there is something to see to, none are left, `last_start_us` has come, or the thread must stop. */
struct bfz_interlude bfz_scheduler_run(struct bfz_scheduler *scheduler, int64_t last_start_us);
/* The target is a new one. */
void bfz_scheduler_note_restart(struct bfz_scheduler *scheduler);

#endif
