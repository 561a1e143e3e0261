/* The view of a run as a whole. */
#ifndef BFZ_WEB_OVERVIEW_H
#define BFZ_WEB_OVERVIEW_H

#include "web/page.h"

json_t *bfz_page_run(struct bfz_page *page);

#endif
