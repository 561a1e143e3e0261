/* The run page's addresses: from a request's parameters to a view. */
#ifndef BFZ_WEB_ROUTES_H
#define BFZ_WEB_ROUTES_H

#include "web/page.h"
#include "web/server.h"

/* The page's files and views. The page itself is first. */
extern const struct bfz_web_route bfz_page_routes[];

/* Serves them on `port` or, if that is taken, on another. `page` is the server's until bfz_web_stop; if it has no
 * store, the first request opens its record for reading. NULL with an error. */
struct bfz_web *bfz_page_start_server(struct bfz_page *page, uint16_t port, void (*gives_up)(void),
                                      struct bfz_error *error);

#endif
