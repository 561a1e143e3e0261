/* The latest cases that a target has had, the oldest first. */
#ifndef BFZ_TRIAGE_HISTORY_H
#define BFZ_TRIAGE_HISTORY_H

#include "triage/case_table.h"

struct bfz_sent_case {
    bfz_case_ref ref;
    int64_t sent_us;
};

/* All zeros is empty. */
struct bfz_history {
    struct bfz_buffer cases; /* struct bfz_sent_case */
};

/* It keeps at least the last 131,072. False when memory runs out. */
BFZ_MUST_USE bool bfz_history_add(struct bfz_history *history, struct bfz_sent_case sent);
void bfz_history_remove(struct bfz_history *history, bfz_case_ref ref);
void bfz_history_release(struct bfz_history *history);

static inline size_t bfz_history_count(const struct bfz_history *history)
{
    return BFZ_LENGTH(struct bfz_sent_case, history->cases);
}

static inline struct bfz_sent_case *bfz_history_at(const struct bfz_history *history, size_t index)
{
    return BFZ_AT(struct bfz_sent_case, history->cases, index);
}

static inline void bfz_history_clear(struct bfz_history *history)
{
    history->cases.length = 0;
}

#endif
