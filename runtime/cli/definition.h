/* `info --definition`: the files that a fuzzer was compiled from. */
#ifndef BFZ_CLI_DEFINITION_H
#define BFZ_CLI_DEFINITION_H

#include "cli/invocation.h"

/* Adds what it prints. */
void bfz_write_definition(struct bfz_invocation *invocation, struct bfz_buffer *out);

#endif
