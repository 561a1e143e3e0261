/* The commands that main.c chooses from, each in a file of its name. */
#ifndef BFZ_CLI_COMMANDS_H
#define BFZ_CLI_COMMANDS_H

#include "cli/invocation.h"

/* Each returns the exit status. */
typedef int bfz_command_fn(struct bfz_invocation *invocation);
bfz_command_fn bfz_command_info, bfz_command_render, bfz_command_generate, bfz_command_check, bfz_command_run,
    bfz_command_report, bfz_command_replay, bfz_command_open, bfz_command_merge;

#endif
