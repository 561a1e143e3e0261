/* Results go to standard output, and messages to standard error. */
#ifndef BFZ_CLI_TERMINAL_H
#define BFZ_CLI_TERMINAL_H

#include "core/basics/error.h"

/* Writes "bfz: TEXT" to standard error, where the text cannot act on a terminal. It is a bfz_notice_fn. */
void bfz_say(void *unused, const char *text);
/* The same for a short text. */
void bfz_sayf(const char *format, ...) BFZ_PRINTF(1);
/* Writes and empties `text`. */
bool bfz_print(struct bfz_buffer *text, struct bfz_error *error);

#endif
