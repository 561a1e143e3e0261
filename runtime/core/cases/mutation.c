#include "core/cases/mutation.h"

#include "core/cases/catalog.h"

uint64_t bfz_mutation_candidate(const struct bfz_mutations *mutations, uint64_t mutation)
{
    uint32_t passed = 0;
    for (uint32_t limit = mutations->skip_count; passed < limit;) {
        uint32_t middle = passed + (limit - passed) / 2;
        if (mutations->skips[middle].mutation <= mutation)
            passed = middle + 1;
        else
            limit = middle;
    }
    return mutation + (passed ? mutations->skips[passed - 1].shift : 0);
}

struct bfz_number bfz_mutation_number(const struct bfz_node *node, uint64_t mutation)
{
    const struct bfz_mutations *mutations = node->mutations;
    if (mutation >= mutations->own)
        return mutations->numbers[mutation - mutations->own];
    if (node->kind == BFZ_REPEAT)
        return bfz_unsigned(mutations->first + mutation * mutations->step);
    uint64_t bits = bfz_mutation_candidate(mutations, mutation);
    return node->is_signed ? bfz_number_wrap(bits, node->width_bits, true) : bfz_unsigned(bits);
}

static bool call_mutator(const struct bfz_node *node, uint64_t index, struct bfz_arena *arena, struct bfz_value *out)
{
    struct bfz_buffer made = {0};
    bool wanted = node->mutations->mutator && node->mutations->mutator(index, node->value, &made);
    bfz_value_set(out, bfz_arena_copy(arena, bfz_buffer_bytes(&made)));
    if (made.failed)
        arena->failed = true;
    bfz_buffer_release(&made);
    return wanted;
}

bool bfz_candidate_value(const struct bfz_protocol *protocol, const struct bfz_node *node, uint64_t candidate,
                         struct bfz_arena *arena, struct bfz_value *out)
{
    const struct bfz_mutations *mutations = node->mutations;
    if (candidate >= mutations->own) {
        candidate -= mutations->own;
        bfz_value_set(out, candidate < mutations->value_count
                               ? mutations->values[candidate]
                               : protocol->dictionary[candidate - mutations->value_count]);
    } else if (mutations->catalog) {
        bfz_catalog_make(mutations->catalog, node->value, candidate, arena, out);
    } else if (!call_mutator(node, candidate, arena, out)) {
        return false;
    }
    if (node->kind == BFZ_DATA)
        bfz_value_fit(out, node, true, arena);
    return true;
}

uint64_t bfz_mutation_by_rank(const struct bfz_node *node, uint64_t rank)
{
    const struct bfz_mutations *mutations = node->mutations;
    if (rank < mutations->favourite_count)
        return mutations->favourites[rank];
    /* The answer is its index among the rest, plus the favourites at or below it. */
    uint64_t index = rank - mutations->favourite_count;
    if (node->kind == BFZ_INTEGER)
        index = bfz_scatter(index, mutations->count - mutations->favourite_count);
    for (uint64_t mutation = index;;) {
        uint64_t next = index;
        for (uint32_t i = 0; i < mutations->favourite_count; i++) {
            if (mutations->favourites[i] <= mutation)
                next++;
        }
        if (next == mutation)
            return mutation;
        mutation = next;
    }
}
