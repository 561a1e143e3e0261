/* Gathers the values that an invocation must not show. With --show-secrets there are none. */
#ifndef BFZ_CLI_HIDING_H
#define BFZ_CLI_HIDING_H

#include "cli/invocation.h"
#include "record/store.h"

/* These add to the invocation's secrets, so no other thread may be running. Failures are left in its error. */
BFZ_MUST_USE bool bfz_hide_given(struct bfz_invocation *invocation);
BFZ_MUST_USE bool bfz_hide_recorded(struct bfz_invocation *invocation, struct bfz_store *store);
/* The bytes with the secrets hidden, for as long as the invocation lasts. Empty with an error. */
struct bfz_bytes bfz_shown(struct bfz_invocation *invocation, struct bfz_bytes bytes);
/* For bfz_store_show: the secrets, or NULL with --show-secrets. */
const struct bfz_secrets *bfz_hidden(const struct bfz_invocation *invocation);

#endif
