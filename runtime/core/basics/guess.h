/* For "did you mean". */
#ifndef BFZ_CORE_BASICS_GUESS_H
#define BFZ_CORE_BASICS_GUESS_H

#include "core/basics/bytes.h"

/* Looks for the word that `typed` was meant to be. */
struct bfz_guess {
    const char *typed;
    const char *best;
    size_t distance;
};

void bfz_guess_offer(struct bfz_guess *guess, const char *word);

#endif
