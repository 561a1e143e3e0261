/* The view of a definition's requests and paths. */
#ifndef BFZ_WEB_SESSION_H
#define BFZ_WEB_SESSION_H

#include "web/page.h"

json_t *bfz_page_session(struct bfz_page *page);

#endif
