#include "platform/linux/words.h"

char **bfz_plain_words(struct bfz_arena *arena, const char *command)
{
    /* execvpe may copy the list of words to its stack. */
    enum { LONGEST = 4096 };
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 /._-+,:=@%";
    command += strspn(command, " ");
    size_t length = strlen(command);
    if (length == 0 || length > LONGEST || strspn(command, plain) < length ||
        strcspn(command, "=") < strcspn(command, " "))
        return NULL;
    char **words = bfz_arena_take(arena, (length / 2 + 2) * sizeof *words);
    char *text = (char *)bfz_arena_copy(arena, bfz_bytes_of(command, length + 1)).data;
    if (arena->failed)
        return NULL;
    for (char **word = words, *rest = NULL; (*word = strtok_r(word == words ? text : NULL, " ", &rest));)
        word++;
    return words;
}
