/* Steps through a selection of cases, in numbered or in spread order, with no memory for each case. */
#ifndef BFZ_CORE_CASES_CURSOR_H
#define BFZ_CORE_CASES_CURSOR_H

#include "core/cases/spread.h"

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

#endif
