/* Counts, by path and by reason, the cases of a run that were not tested in full. Its instances share it. */
#ifndef BFZ_CAMPAIGN_SHORTFALLS_H
#define BFZ_CAMPAIGN_SHORTFALLS_H

#include "record/shortfall.h"
#include "record/store.h"

struct bfz_shortfalls {
    const struct bfz_protocol *protocol;
    struct bfz_tally *tallies; /* by path, then by reason */
    uint64_t totals[BFZ_SHORT_REASON_COUNT];
    struct bfz_buffer owed; /* struct bfz_owed_case */
};

/* Release it either way. */
BFZ_MUST_USE bool bfz_shortfalls_init(struct bfz_shortfalls *shortfalls, const struct bfz_protocol *protocol);
void bfz_shortfalls_release(struct bfz_shortfalls *shortfalls);

void bfz_shortfalls_count(struct bfz_shortfalls *shortfalls, uint32_t path, enum bfz_shortfall_reason reason);
/* Takes one back, if that path has any. */
void bfz_shortfalls_uncount(struct bfz_shortfalls *shortfalls, uint32_t path, enum bfz_shortfall_reason reason);
void bfz_shortfalls_forget(struct bfz_shortfalls *shortfalls, enum bfz_shortfall_reason reason);
/* Gives all of a path's that have one reason another. */
void bfz_shortfalls_move(struct bfz_shortfalls *shortfalls, uint32_t path, enum bfz_shortfall_reason from,
                         enum bfz_shortfall_reason to);
/* Counts a case that is in the record, and has a run that is resumed send it again. */
void bfz_shortfalls_owe(struct bfz_shortfalls *shortfalls, const struct bfz_case *test_case,
                        enum bfz_shortfall_reason reason);
/* In place of those that the store has. False when memory has run out. */
BFZ_MUST_USE bool bfz_shortfalls_save(const struct bfz_shortfalls *shortfalls, struct bfz_store *store);

#endif
