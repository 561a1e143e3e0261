/* The start and end of every command that talks to a target. */
#ifndef BFZ_CLI_CONNECT_H
#define BFZ_CLI_CONNECT_H

#include "cli/invocation.h"
#include "harness/harness.h"
#include "record/store.h"

/* Settles `settings.target`: the command line's, else the record's, else the definition's. `store` may be NULL. */
BFZ_MUST_USE bool bfz_choose_target(struct bfz_invocation *invocation, struct bfz_store *store);
/* Whether a record's target may be used without the user naming it again. */
bool bfz_trusts_recorded_target(const struct bfz_protocol *protocol, const char *url);
/* Sets up the harness and brings the target up. Call bfz_disconnect either way, on a harness that started as zeros. */
BFZ_MUST_USE bool bfz_connect(struct bfz_invocation *invocation, struct bfz_harness *harness, bfz_notice_fn *notice,
                              void *context);
/* Ends the target if it is ours, takes over the harness's error, and returns the exit status. */
int bfz_disconnect(struct bfz_invocation *invocation, struct bfz_harness *harness, int status);

#endif
