/* The cases that are worth varying. Each feature of the target's behaviour is held by the lightest case that has shown
 * it twice in a row. */
#ifndef BFZ_SEARCH_CORPUS_H
#define BFZ_SEARCH_CORPUS_H

#include "core/basics/arena.h"
#include "core/cases/case.h"

#define BFZ_NO_FEATURE UINT32_MAX

enum { BFZ_COST_OF_DELAY = 100 };

/* What a case has shown. */
struct bfz_trace {
    struct bfz_buffer features; /* uint32_t */
    uint32_t cost;              /* about the number of small messages that it takes as long as */
};

struct bfz_kept {
    const struct bfz_case *test_case; /* only as long as its edits */
    uint32_t cost;
    uint32_t picks;
    uint32_t holds; /* features */
    bool has_had_words;
};

/* All zeros but the first two members is empty. */
struct bfz_corpus {
    uint32_t group_size; /* so many features in a row are degrees of one thing, such as an edge */
    uint32_t in_flight;  /* the most cases at a time */

    struct bfz_arena arena;
    struct bfz_buffer kept;     /* struct bfz_kept */
    struct bfz_buffer features; /* struct feature, by its number */
    struct bfz_buffer held;     /* uint32_t: features, the first of each group several times */
    uint32_t observed;
    uint64_t known_groups;
};

struct bfz_lesson {
    bool must_repeat;     /* to see whether what it showed is its own doing */
    bool is_kept;         /* as the last */
    uint32_t new_feature; /* one that no case held, if possible of a new group; or BFZ_NO_FEATURE */
    bool is_new_group;
};

void bfz_corpus_release(struct bfz_corpus *corpus);
bool bfz_corpus_failed(const struct bfz_corpus *corpus);
/* A copy that lasts as long as the corpus. This and the next give NULL when memory runs out. */
const struct bfz_case *bfz_corpus_copy(struct bfz_corpus *corpus, const struct bfz_case *test_case);
/* Keeps a case that holds nothing. */
struct bfz_kept *bfz_corpus_keep(struct bfz_corpus *corpus, const struct bfz_case *test_case, uint32_t cost);
struct bfz_lesson bfz_corpus_observe(struct bfz_corpus *corpus, const struct bfz_case *test_case,
                                     const struct bfz_trace *trace);
/* For a feature that is held: its holder's index, and how many cases have shown it. */
uint32_t bfz_corpus_holder(const struct bfz_corpus *corpus, uint32_t feature);
uint32_t bfz_corpus_hits(const struct bfz_corpus *corpus, uint32_t feature);
/* The index of the best of a few holders: cheap, of a rare feature, and not varied much yet. 0 if there is none. */
uint32_t bfz_corpus_pick(const struct bfz_corpus *corpus, uint64_t *random);

static inline uint32_t bfz_corpus_count(const struct bfz_corpus *corpus)
{
    return (uint32_t)BFZ_LENGTH(struct bfz_kept, corpus->kept);
}

static inline struct bfz_kept *bfz_corpus_at(const struct bfz_corpus *corpus, uint32_t index)
{
    return BFZ_AT(struct bfz_kept, corpus->kept, index);
}

#endif
