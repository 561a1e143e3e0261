#include "record/state.h"

const struct bfz_state_words bfz_state_words[BFZ_STATE_COUNT] = {
    [BFZ_EXHAUSTED] = {"exhausted", NULL},
    [BFZ_LIMITED] = {"limited", "the run reached its limit or duration"},
    [BFZ_INCOMPLETE] = {"incomplete", "shards are missing from this merge"},
    [BFZ_STOPPED] = {"stopped", "the run stopped at its first finding"},
    [BFZ_INTERRUPTED] = {"interrupted", "the run was interrupted"},
    [BFZ_RUNNING] = {"running", "the run is still going, or was killed"},
    [BFZ_LOST] = {"lost", "the target did not come back"},
    [BFZ_FAILED] = {"failed", "the run ended in an error"},
    [BFZ_IMPORTED] = {"imported", NULL},
};

enum bfz_run_state bfz_run_state_combine(enum bfz_run_state a, enum bfz_run_state b)
{
    static const enum bfz_run_state worst_first[] = {BFZ_IMPORTED,   BFZ_FAILED,      BFZ_LOST,
                                                     BFZ_RUNNING,    BFZ_INTERRUPTED, BFZ_STOPPED,
                                                     BFZ_INCOMPLETE, BFZ_LIMITED,     BFZ_EXHAUSTED};
    _Static_assert(BFZ_COUNT_OF(worst_first) == BFZ_STATE_COUNT, "every state has a rank");
    for (size_t i = 0; i < BFZ_COUNT_OF(worst_first); i++) {
        if (worst_first[i] == a || worst_first[i] == b)
            return worst_first[i];
    }
    return a;
}

bool bfz_run_state_is_finished(enum bfz_run_state state)
{
    return state == BFZ_EXHAUSTED || state == BFZ_LIMITED;
}

enum bfz_run_state bfz_store_state(struct bfz_store *store)
{
    const char *name = bfz_store_text(store, "state");
    for (int state = 0; state < BFZ_STATE_COUNT; state++) {
        if (strcmp(name, bfz_state_words[state].name) == 0)
            return state;
    }
    return BFZ_INTERRUPTED;
}

void bfz_store_set_state(struct bfz_store *store, enum bfz_run_state state)
{
    bfz_store_set_text(store, "state", bfz_bytes_from_text(bfz_state_words[state].name));
}
