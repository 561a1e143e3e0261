/* The spread order: `fields` and `structure` together, then each depth of combinations, each in growing rounds. */
#ifndef BFZ_CORE_CASES_SPREAD_H
#define BFZ_CORE_CASES_SPREAD_H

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
    uint32_t indexes[BFZ_MAX_EDITS]; /* of a combination's fields, in the request's subsets */
    uint64_t ranks[BFZ_MAX_EDITS];
};

/* The next number in spread order, or 0. It may still be outside the shard, or edit a field that is left out. */
uint64_t bfz_spread_next(struct bfz_spread *spread, const struct bfz_selection *selection);

#endif
