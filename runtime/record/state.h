/* How far a run has got. */
#ifndef BFZ_RECORD_STATE_H
#define BFZ_RECORD_STATE_H

#include "record/store.h"

enum bfz_run_state {
    BFZ_EXHAUSTED,
    BFZ_LIMITED,
    BFZ_INCOMPLETE,
    BFZ_STOPPED,
    BFZ_INTERRUPTED,
    BFZ_RUNNING,
    BFZ_LOST,
    BFZ_FAILED,
    BFZ_IMPORTED,
    BFZ_STATE_COUNT
};

extern const struct bfz_state_words {
    const char *name;
    const char *why_left; /* completes "cases were not run, because"; NULL if none are left */
} bfz_state_words[BFZ_STATE_COUNT];

/* The state of a run that is made of two instances or shards: that of the one that did worse. */
enum bfz_run_state bfz_run_state_combine(enum bfz_run_state a, enum bfz_run_state b);
/* Whether the run ended because it had done what it was asked to. */
bool bfz_run_state_is_finished(enum bfz_run_state state);

/* One that is not known reads as BFZ_INTERRUPTED. */
enum bfz_run_state bfz_store_state(struct bfz_store *store);
void bfz_store_set_state(struct bfz_store *store, enum bfz_run_state state);

#endif
