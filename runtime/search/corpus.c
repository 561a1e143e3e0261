#include "search/corpus.h"

#include "core/basics/random.h"

/* A feature that this many cases in a row have shown once and not again flickers, and stays as it is. */
enum { MOST_CLAIMS = 6 };

struct feature {
    uint64_t claimant; /* the number of the last case that would have taken it */
    uint32_t claimed_at;
    uint32_t hits;
    uint32_t holder;
    uint16_t weight; /* its holder's; 0 if it has none */
    uint8_t claims;
};

#define FEATURE(index) BFZ_AT(struct feature, corpus->features, index)

void bfz_corpus_release(struct bfz_corpus *corpus)
{
    bfz_arena_release(&corpus->arena);
    bfz_buffer_release(&corpus->kept);
    bfz_buffer_release(&corpus->features);
    bfz_buffer_release(&corpus->held);
}

bool bfz_corpus_failed(const struct bfz_corpus *corpus)
{
    return corpus->arena.failed || corpus->kept.failed || corpus->features.failed || corpus->held.failed;
}

const struct bfz_case *bfz_corpus_copy(struct bfz_corpus *corpus, const struct bfz_case *test_case)
{
    struct bfz_case *copy = bfz_arena_take(&corpus->arena, bfz_case_size(test_case));
    if (copy)
        bfz_case_copy(copy, test_case);
    return copy;
}

struct bfz_kept *bfz_corpus_keep(struct bfz_corpus *corpus, const struct bfz_case *test_case, uint32_t cost)
{
    struct bfz_kept kept = {.test_case = bfz_corpus_copy(corpus, test_case), .cost = cost};
    return kept.test_case && bfz_buffer_append(&corpus->kept, &kept, sizeof kept)
               ? bfz_corpus_at(corpus, bfz_corpus_count(corpus) - 1)
               : NULL;
}

/* NULL when memory runs out. */
static struct feature *make_room_for(struct bfz_corpus *corpus, uint32_t index)
{
    if (index < BFZ_LENGTH(struct feature, corpus->features))
        return FEATURE(index);
    size_t missing = (size_t)(index / corpus->group_size + 1) * corpus->group_size * sizeof(struct feature) -
                     corpus->features.length;
    uint8_t *added = bfz_buffer_extend(&corpus->features, missing);
    if (added)
        memset(added, 0, missing);
    return added ? FEATURE(index) : NULL;
}

static void discover(struct bfz_corpus *corpus, uint32_t index, struct bfz_lesson *lesson)
{
    /* A new edge promises more than one more turn of a loop. */
    enum { FIRSTS_SHARE = 4 };
    bool is_first = true;
    for (uint32_t i = 0; i < corpus->group_size && is_first; i++)
        is_first = FEATURE(index - index % corpus->group_size + i)->weight == 0;
    for (int i = 0; i < (is_first ? FIRSTS_SHARE : 1); i++)
        bfz_buffer_append(&corpus->held, &index, sizeof index);
    if (is_first || !lesson->is_new_group)
        lesson->new_feature = index;
    if (is_first) {
        corpus->known_groups++;
        lesson->is_new_group = true;
    }
}

/* Gives it to the case that was kept last. */
static void hand_over(struct bfz_corpus *corpus, uint32_t index, uint16_t weight, struct bfz_lesson *lesson)
{
    struct feature *feature = FEATURE(index);
    if (feature->weight)
        bfz_corpus_at(corpus, feature->holder)->holds--;
    else
        discover(corpus, index, lesson);
    *feature = (struct feature){.hits = feature->hits, .holder = bfz_corpus_count(corpus) - 1, .weight = weight};
    bfz_corpus_at(corpus, feature->holder)->holds++;
}

struct bfz_lesson bfz_corpus_observe(struct bfz_corpus *corpus, const struct bfz_case *test_case,
                                     const struct bfz_trace *trace)
{
    struct bfz_lesson lesson = {.new_feature = BFZ_NO_FEATURE};
    uint16_t weight = (uint16_t)BFZ_MIN((uint64_t)trace->cost + test_case->edit_count + 1, UINT16_MAX);
    uint32_t now = ++corpus->observed;
    BFZ_EACH (uint32_t, index, trace->features) {
        struct feature *feature = make_room_for(corpus, *index);
        if (!feature)
            break;
        if (feature->hits < UINT32_MAX)
            feature->hits++;
        if ((feature->weight && feature->weight <= weight) || feature->claimed_at == now)
            continue;
        if (feature->claims && feature->claimant == test_case->number) {
            lesson.is_kept = lesson.is_kept || bfz_corpus_keep(corpus, test_case, trace->cost);
            if (lesson.is_kept)
                hand_over(corpus, *index, weight, &lesson);
            continue;
        }
        /* A claimant has its second run before another case may claim. */
        if (feature->claims == MOST_CLAIMS || (feature->claims && now - feature->claimed_at < 2 * corpus->in_flight))
            continue;
        feature->claimant = test_case->number;
        feature->claimed_at = now;
        feature->claims++;
        lesson.must_repeat = true;
    }
    return lesson;
}

uint32_t bfz_corpus_holder(const struct bfz_corpus *corpus, uint32_t feature)
{
    return FEATURE(feature)->holder;
}

uint32_t bfz_corpus_hits(const struct bfz_corpus *corpus, uint32_t feature)
{
    return FEATURE(feature)->hits;
}

uint32_t bfz_corpus_pick(const struct bfz_corpus *corpus, uint64_t *random)
{
    enum { RIVALS = 12, HITS_A_PICK = 16 };
    uint32_t best = 0;
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < RIVALS && corpus->held.length; i++) {
        const struct feature *rival =
            FEATURE(*BFZ_AT(uint32_t, corpus->held, bfz_random_below(random, BFZ_LENGTH(uint32_t, corpus->held))));
        const struct bfz_kept *holder = bfz_corpus_at(corpus, rival->holder);
        uint64_t score = ((uint64_t)rival->hits / HITS_A_PICK + holder->picks + 1) * holder->cost;
        if (score < least) {
            best = rival->holder;
            least = score;
        }
    }
    return best;
}
