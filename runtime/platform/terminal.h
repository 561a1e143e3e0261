/* What a standard stream is connected to. */
#ifndef BFZ_PLATFORM_TERMINAL_H
#define BFZ_PLATFORM_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

bool bfz_is_terminal(FILE *stream);
/* The terminal's width in characters, or 0 if that is not known. */
unsigned bfz_terminal_columns(FILE *stream);

#endif
