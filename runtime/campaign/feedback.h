/* Joins a run to its search: what features a case has shown, and the corpus in the record. A feature is an edge with
 * the class of its count, or a kind of reply. */
#ifndef BFZ_CAMPAIGN_FEEDBACK_H
#define BFZ_CAMPAIGN_FEEDBACK_H

#include "harness/harness.h"
#include "record/recorder.h"
#include "search/search.h"

struct bfz_feedback {
    struct bfz_search search;
    struct bfz_reply_kinds *reply_kinds; /* NULL with coverage */
    uint32_t saved;                      /* of the kept cases */
    struct bfz_case next;
};

/* The target's threads when it is at rest. All zeros is not counted yet. */
struct bfz_thread_census {
    size_t latest, fewest;
};

/* Threads that cases leave behind blur the coverage, and take the room of clients. */
static inline bool bfz_census_is_crowded(const struct bfz_thread_census *census)
{
    enum { MOST_LEFT_OVER = 6 };
    return census->latest > census->fewest + MOST_LEFT_OVER;
}

/* The corpora of `store` and of `seeds`, which may be NULL, go out first. NULL with the harness's error. */
struct bfz_feedback *bfz_feedback_new(struct bfz_harness *harness, const struct bfz_selection *selection,
                                      struct bfz_store *store, struct bfz_store *seeds);
void bfz_feedback_free(struct bfz_feedback *feedback);
/* Takes the trace of a case that has just ended, before a probe adds its own edges. */
void bfz_feedback_collect(struct bfz_feedback *feedback, struct bfz_harness *harness,
                          const struct bfz_exchange *exchange, struct bfz_thread_census *census,
                          struct bfz_trace *trace);
/* Learns from a case that the target has survived. Returns whether it should run again, to see if what was new is its
 * doing. */
bool bfz_feedback_observe(struct bfz_feedback *feedback, struct bfz_exchange *exchange, const struct bfz_trace *trace);
/* The edges or kinds of reply that have been seen. */
uint64_t bfz_feedback_count(const struct bfz_feedback *feedback);
/* Records the cases kept since the last call. */
void bfz_feedback_save(struct bfz_feedback *feedback, struct bfz_recorder *recorder, struct bfz_error *error);

#endif
