/* Writes the rows of `results`, many at a time, and keeps the counts in `shapes`, `tallies` and `answers` true to them.
 */
#ifndef BFZ_RECORD_RESULTS_H
#define BFZ_RECORD_RESULTS_H

#include "record/id_pattern.h"
#include "record/store.h"

struct bfz_result {
    int64_t number, shape;
    int64_t numbers[BFZ_PATTERN_HOLES]; /* which complete the shape's pattern */
    enum bfz_outcome outcome;
    int64_t time_ms;
    uint32_t duration_us;
    int64_t reply; /* from bfz_results_reply */
};

/* The pattern's row in `shapes`, made if need be. It is void if the next commit fails. */
int64_t bfz_results_shape(struct bfz_store *store, struct bfz_bytes pattern);
/* The same for the pattern's row in `fields`, and for a kind's in `replies`. An empty kind has 0. */
int64_t bfz_results_field(struct bfz_store *store, struct bfz_bytes pattern);
int64_t bfz_results_reply(struct bfz_store *store, struct bfz_bytes kind);
/* For a case that is there already, the outcome, the duration and the reply change. */
void bfz_results_add(struct bfz_store *store, const struct bfz_result *result);
/* Writes what was held back, so that SQL sees it. A commit does so too. */
void bfz_results_settle(struct bfz_store *store);
/* Drops what was held back. */
void bfz_results_forget(struct bfz_store *store);

#endif
