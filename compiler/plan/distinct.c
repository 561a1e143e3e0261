/* Finds the candidates that repeat an earlier one, mostly without writing any of them out. */
#include <stdlib.h>

#include "core/cases/catalog.h"
#include "core/cases/mutation.h"
#include "plan/plan.h"

struct seen {
    uint64_t print; /* 0 for a free entry */
    uint64_t candidate;
};

struct search {
    const struct bfz_protocol *protocol;
    const struct bfz_node *node;
    struct bfz_arena *arena;
    struct bfz_value normal; /* as it is sent */
    struct seen *seen;
    size_t capacity;
    size_t sampled; /* bytes of each value */
};

/* The bytes of a value from one offset on that lie in a row in memory. */
struct stretch {
    const struct bfz_piece *piece;
    const uint8_t *data;
    size_t length;
    size_t left; /* of the piece */
};

static struct stretch stretch_at(const struct bfz_value *value, size_t offset)
{
    static const uint8_t zeros[64];
    const struct bfz_piece *piece = value->pieces;
    for (; offset >= piece->length; piece++)
        offset -= piece->length;
    struct bfz_bytes pattern = piece->pattern.length ? piece->pattern : bfz_bytes_of(zeros, sizeof zeros);
    size_t phase = offset < pattern.length ? offset : offset % pattern.length;
    size_t left = piece->length - offset;
    return (struct stretch){piece, pattern.data + phase, BFZ_MIN(pattern.length - phase, left), left};
}

/* How many bytes two values start with in common. Two patterns that agree for as long as both together agree
 * throughout (Fine and Wilf), so long fills cost no more than short ones. */
static size_t shared_length(const struct bfz_value *a, const struct bfz_value *b)
{
    size_t most = BFZ_MIN(a->length, b->length);
    size_t at = 0;
    for (size_t agreed = 0; at < most;) {
        struct stretch first = stretch_at(a, at);
        struct stretch second = stretch_at(b, at);
        size_t length = BFZ_MIN(first.length, second.length);
        size_t left = BFZ_MIN(first.left, second.left);
        for (size_t i = 0; first.data != second.data && i < length; i++) {
            if (first.data[i] != second.data[i])
                return at + i;
        }
        agreed += length;
        if (agreed > first.piece->pattern.length + second.piece->pattern.length)
            length = left;
        agreed = length == left ? 0 : agreed;
        at += length;
    }
    return at;
}

/* Equal values have equal prints. It is made of the length, the last byte, and those from where the value first
 * differs from the normal one; 0 if it does not. */
static uint64_t print_of(const struct search *search, const struct bfz_value *value)
{
    size_t start = shared_length(value, &search->normal);
    if (start == value->length && start == search->normal.length)
        return 0;
    uint64_t sample = value->length ? *stretch_at(value, value->length - 1).data : 0;
    for (size_t at = start, end = BFZ_MIN(start + search->sampled, value->length); at < end;) {
        struct stretch stretch = stretch_at(value, at);
        for (size_t i = 0; i < stretch.length && at < end; i++, at++)
            sample = sample * 257 + stretch.data[i];
    }
    uint64_t print =
        (sample * UINT64_C(0x9e3779b97f4a7c15)) ^ ((value->length << 24 ^ start) * UINT64_C(0xc2b2ae3d27d4eb4f));
    return (print ^ print >> 32) | 1;
}

static bool is_new(struct search *search, uint64_t candidate)
{
    struct bfz_value value;
    struct bfz_value earlier;
    if (search->arena->total)
        bfz_arena_reset(search->arena);
    bfz_candidate_value(search->protocol, search->node, candidate, search->arena, &value);
    uint64_t print = print_of(search, &value);
    for (size_t at = (size_t)(print >> 1); print; at++) {
        struct seen *seen = &search->seen[at & (search->capacity - 1)];
        if (seen->print == 0) {
            *seen = (struct seen){print, candidate};
            return true;
        }
        if (seen->print != print)
            continue;
        bfz_candidate_value(search->protocol, search->node, seen->candidate, search->arena, &earlier);
        if (value.length == earlier.length && shared_length(&value, &earlier) == value.length)
            break;
    }
    return false;
}

/* The catalog's values differ early. Many listed ones may be alike up to their ends. */
static size_t bytes_to_sample(const struct bfz_protocol *protocol, const struct bfz_node *node, uint64_t listed)
{
    enum { FEW_LISTED = 64, LEAST = 6, MOST = 4096, WIDEST_CHARACTER = 4 };
    const struct bfz_mutations *mutations = node->mutations;
    size_t longest = LEAST;
    for (uint64_t i = 0; listed > FEW_LISTED && i < listed; i++) {
        size_t length =
            (i < mutations->value_count ? mutations->values[i] : protocol->dictionary[i - mutations->value_count])
                .length;
        longest = BFZ_MAX(longest, length * (node->charset == BFZ_UTF8 ? 1 : WIDEST_CHARACTER));
    }
    return BFZ_MIN(longest, MOST);
}

void bfzc_drop_duplicates(struct bfzc_program *program, const struct bfz_node *node, struct bfz_mutations *mutations,
                          uint64_t candidate_count)
{
    struct bfzc_context *context = program->context;
    struct search search = {.protocol = &program->protocol,
                            .node = node,
                            .capacity = 64,
                            .arena = &context->scratch,
                            .sampled = bytes_to_sample(&program->protocol, node, candidate_count - mutations->own)};
    /* Far overwrites differ from all else, unless `max_len` cuts them off. */
    uint64_t distinct_from = node->has_max_len && node->max_len < node->value.length
                                 ? mutations->own
                                 : bfz_catalog_distinct_from(mutations->catalog, node->value.length);
    bfz_value_set(&search.normal, node->value);
    bfz_value_fit(&search.normal, node, false, &context->arena);
    while (search.capacity < 2 * (candidate_count - (mutations->own - distinct_from)))
        search.capacity *= 2;
    search.seen = calloc(search.capacity, sizeof *search.seen);

    struct bfz_buffer *skips = &context->text;
    uint64_t shift = 0;
    skips->length = mutations->count = 0;
    for (uint64_t candidate = 0; search.seen && candidate < candidate_count; candidate++) {
        if ((candidate < distinct_from || candidate >= mutations->own) && !is_new(&search, candidate))
            continue;
        if (candidate - mutations->count != shift) {
            shift = candidate - mutations->count;
            bfz_buffer_append(skips, &(struct bfz_skip){mutations->count, shift}, sizeof(struct bfz_skip));
        }
        mutations->count++;
    }
    bool failed = !search.seen || context->scratch.failed;
    free(search.seen);
    if (failed)
        bfzc_out_of_memory(context);
    mutations->skip_count = (uint32_t)(skips->length / sizeof(struct bfz_skip));
    mutations->skips = (const struct bfz_skip *)bfzc_take_text(context).data;
}
