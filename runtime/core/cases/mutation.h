/* What a field's mutation number stands for. */
#ifndef BFZ_CORE_CASES_MUTATION_H
#define BFZ_CORE_CASES_MUTATION_H

#include "core/basics/number.h"
#include "core/basics/value.h"

static inline uint64_t bfz_mutation_count(const struct bfz_node *node)
{
    return node->mutations ? node->mutations->count : 0;
}

uint64_t bfz_mutation_candidate(const struct bfz_mutations *mutations, uint64_t mutation);
/* For an integer its value, for a repeat its count. */
struct bfz_number bfz_mutation_number(const struct bfz_node *node, uint64_t mutation);
/* For data and checksums, fitted to the field. False if the user's mutator declines. */
bool bfz_candidate_value(const struct bfz_protocol *protocol, const struct bfz_node *node, uint64_t candidate,
                         struct bfz_arena *arena, struct bfz_value *out);
/* The mutation of that `rank` in the spread order: the favourites, then the rest; an integer's are scattered. */
uint64_t bfz_mutation_by_rank(const struct bfz_node *node, uint64_t rank);

#endif
