/* The view of the cases that match a search. */
#ifndef BFZ_WEB_SEARCH_H
#define BFZ_WEB_SEARCH_H

#include "web/page.h"

enum { BFZ_ANY_OUTCOME = -1, BFZ_NOT_OK = -2 };

struct bfz_case_search {
    const char *words; /* which a case's id must all hold; or a case number, to start from */
    int outcome;       /* an enum bfz_outcome, or one of the two above */
    int64_t from;
    size_t most;
    int64_t until_us; /* when to give up and say where to go on */
};

json_t *bfz_page_cases(struct bfz_page *page, const struct bfz_case_search *search);

#endif
