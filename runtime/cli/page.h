/* The run page, for `open`, `run` and `report`. */
#ifndef BFZ_CLI_PAGE_H
#define BFZ_CLI_PAGE_H

#include "campaign/campaign.h"
#include "cli/invocation.h"
#include "web/routes.h"

/* Release the page's labels either way. */
BFZ_MUST_USE bool bfz_page_prepare(const struct bfz_invocation *invocation, struct bfz_store *store, const char *record,
                                   struct bfz_page *page, struct bfz_error *error);
/* Starts to serve it, and says where. NULL with an error. */
struct bfz_web *bfz_page_serve(const struct bfz_invocation *invocation, struct bfz_page *page, void (*gives_up)(void),
                               struct bfz_error *error);

struct bfz_live_page;
/* Serves the page of a run that is about to start. NULL for --no-web, or after saying why not. */
struct bfz_live_page *bfz_live_page_start(struct bfz_invocation *invocation, struct bfz_store *store,
                                          const char *record);
/* These take NULL. Stop the page before the record is closed, which then becomes one file again. */
void bfz_live_page_update(struct bfz_live_page *live, const struct bfz_progress *progress);
const _Atomic bool *bfz_live_page_is_paused(const struct bfz_live_page *live);
void bfz_live_page_stop(struct bfz_live_page *live);

#endif
