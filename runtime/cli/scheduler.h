/* `--shard auto`: the share that a job scheduler has given this process. */
#ifndef BFZ_CLI_SCHEDULER_H
#define BFZ_CLI_SCHEDULER_H

#include "cli/invocation.h"

/* Replaces "auto" and "auto/N" by "I/N", so that a record keeps which shard it is. Other values stay. */
BFZ_MUST_USE bool bfz_resolve_shard(struct bfz_invocation *invocation, const char **value);

#endif
