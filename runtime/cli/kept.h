/* The options that a record keeps, and how a later command takes them up. Failures are left in the invocation. */
#ifndef BFZ_CLI_KEPT_H
#define BFZ_CLI_KEPT_H

#include "cli/invocation.h"
#include "record/store.h"

/* Sets them as facts, which the caller commits. */
BFZ_MUST_USE bool bfz_kept_save(struct bfz_invocation *invocation, struct bfz_store *store);
/* For a command that renders a record's cases again: takes the options and variables that decide their bytes, but for
 * those that it was given. */
BFZ_MUST_USE bool bfz_kept_take_rendering(struct bfz_invocation *invocation, struct bfz_store *store);
/* The same for those of its settings that the command has too, such as --timeout. */
BFZ_MUST_USE bool bfz_kept_take_settings(struct bfz_invocation *invocation, struct bfz_store *store);
/* Takes all that --resume inherits, and refuses if the choice of cases differs or something was not repeated. */
BFZ_MUST_USE bool bfz_kept_resume(struct bfz_invocation *invocation, struct bfz_store *store);

#endif
