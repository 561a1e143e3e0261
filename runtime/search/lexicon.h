/* Words that a target is likely to compare its input with: those among its constants, or in what it says. */
#ifndef BFZ_SEARCH_LEXICON_H
#define BFZ_SEARCH_LEXICON_H

#include "core/basics/bytes.h"

enum { BFZ_LONGEST_WORD = 24, BFZ_MOST_WORDS = 4096 };

struct bfz_word {
    uint8_t length;
    uint8_t letters[BFZ_LONGEST_WORD];
};

/* Fills `words` with struct bfz_word, each once and the shortest first. */
void bfz_lexicon_gather(struct bfz_bytes constants, struct bfz_buffer *words);

/* Appends the words of a reply that are new, while there is room. */
void bfz_lexicon_overhear(struct bfz_bytes reply, struct bfz_buffer *words);

#endif
