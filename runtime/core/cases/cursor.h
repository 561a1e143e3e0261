/* Steps through a selection of cases, in numbered or in spread order, with no memory for each case. */
#ifndef BFZ_CORE_CASES_CURSOR_H
#define BFZ_CORE_CASES_CURSOR_H

#include "core/cases/selection.h"

/* The spread order goes in rounds. A round takes, from every run of cases on every path, the ranks [low, high);
 * of combinations it takes those whose highest rank is in that range. */
struct bfz_spread {
    uint32_t tier, path;
    uint64_t low, high;
    bool any_left; /* for a later round */
    bool in_path;
    uint32_t run;
    uint64_t rank;
    uint32_t places[BFZ_MAX_EDITS];
    uint64_t ranks[BFZ_MAX_EDITS];
};

struct bfz_cursor {
    const struct bfz_selection *selection;
    struct bfz_case current;
    struct bfz_position position;
    uint64_t next; /* in numbered order, the first number not yet looked at */
    struct bfz_spread spread;
};

void bfz_cursor_start(struct bfz_cursor *cursor, const struct bfz_selection *selection);
/* The next case, valid until the next call; NULL after the last. */
const struct bfz_case *bfz_cursor_next(struct bfz_cursor *cursor);

/* The next number in spread order, or 0. It may still be outside the shard, or edit a field that is left out. */
uint64_t bfz_spread_next(struct bfz_spread *spread, const struct bfz_selection *selection);

#endif
