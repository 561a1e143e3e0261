/* The thorough part of a search: every value for a byte, and every word for a string. */
#ifndef BFZ_SEARCH_SWEEP_H
#define BFZ_SEARCH_SWEEP_H

#include "core/cases/selection.h"
#include "search/corpus.h"
#include "search/lexicon.h"

/* A field of a kept case, a byte in it, and the next value or word to put there. */
struct bfz_spot {
    uint32_t kept, node, at, next;
};

/* All zeros but the first three members is a start. */
struct bfz_sweeps {
    const struct bfz_selection *selection;
    struct bfz_corpus *corpus;
    uint32_t valid_count; /* the first cases of the corpus, with which both kinds of sweep begin */

    struct bfz_spot bytes, root;
    struct bfz_buffer byte_leads; /* struct bfz_spot, the next one last */

    struct bfz_buffer words; /* struct bfz_word */
    struct bfz_spot wording;
    uint32_t first_word;                                 /* of the present sweep */
    uint32_t worded_valid_cases, old_words, round_words; /* the valid cases have a round for each lot of new words */
    struct bfz_buffer word_leads;                        /* uint32_t: features whose holders are to get the words */
};

void bfz_sweeps_release(struct bfz_sweeps *sweeps);
bool bfz_sweeps_failed(const struct bfz_sweeps *sweeps);
/* Notes where the case that was kept last deserves a sweep. */
void bfz_sweeps_follow(struct bfz_sweeps *sweeps, const struct bfz_lesson *lesson);
/* These give the spot for the next `count` bytes or words, or false if there is none for now. */
bool bfz_sweeps_next_bytes(struct bfz_sweeps *sweeps, uint32_t count, struct bfz_spot *out);
bool bfz_sweeps_next_words(struct bfz_sweeps *sweeps, uint32_t count, struct bfz_spot *out);

/* A spot for words at random in a kept case, since a sweep can miss by chance. False if the draw finds none. */
bool bfz_sweeps_draw_words(const struct bfz_sweeps *sweeps, uint32_t kept, uint64_t *random, struct bfz_spot *out);

static inline void bfz_sweep_give_up(struct bfz_spot *sweep)
{
    sweep->next = BFZ_MOST_WORDS;
}

#endif
