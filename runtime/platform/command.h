/* A short command of the user's, such as --restart-cmd. What it leaves running is left alone. */
#ifndef BFZ_PLATFORM_COMMAND_H
#define BFZ_PLATFORM_COMMAND_H

#include <sys/types.h>

#include "core/basics/error.h"

struct bfz_command {
    pid_t process;
    int output; /* becomes readable when it prints, and mostly when it ends; -1 after that */
    int status;
    size_t length;
    uint8_t start[8192]; /* of what it has printed */
};

BFZ_MUST_USE bool bfz_command_start(struct bfz_command *command, const char *text, struct bfz_error *error);
/* Also takes what it has printed, without which it cannot go on. */
bool bfz_command_has_ended(struct bfz_command *command);
/* Kills it if it has not ended, adds the start of its output, and returns whether it ended well. */
bool bfz_command_finish(struct bfz_command *command, struct bfz_buffer *output);

#endif
