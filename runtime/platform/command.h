/* A short command of the user's, such as --restart-cmd. What it leaves running is left alone. */
#ifndef BFZ_PLATFORM_COMMAND_H
#define BFZ_PLATFORM_COMMAND_H

#include "core/basics/error.h"
#include "platform/loop.h"

struct bfz_command;

/* The loop takes what it prints. NULL with an error. */
struct bfz_command *bfz_command_start(struct bfz_loop *loop, const char *text, struct bfz_error *error);
bool bfz_command_has_ended(struct bfz_command *command);
/* Kills it if it has not ended, adds the start of its output, frees it, and returns whether it ended well. */
bool bfz_command_finish(struct bfz_command *command, struct bfz_buffer *output);

#endif
