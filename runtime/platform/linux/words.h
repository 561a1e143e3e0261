/* Commands that need no shell. Starting one costs a third of a case that has a process of its own. */
#ifndef BFZ_PLATFORM_LINUX_WORDS_H
#define BFZ_PLATFORM_LINUX_WORDS_H

#include "core/basics/arena.h"

/* The command's words, ending in NULL; or NULL if a shell would do more than split it at its spaces. */
char **bfz_plain_words(struct bfz_arena *arena, const char *command);

#endif
