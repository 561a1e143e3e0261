/* A seeded stream of numbers (SplitMix64). Any value will do as the first `state`. */
#ifndef BFZ_CORE_BASICS_RANDOM_H
#define BFZ_CORE_BASICS_RANDOM_H

#include <stdint.h>

static inline uint64_t bfz_random_next(uint64_t *state)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = *state;
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

/* A number below `bound`, or 0. */
static inline uint64_t bfz_random_below(uint64_t *state, uint64_t bound)
{
    uint64_t number = bfz_random_next(state);
    return bound ? number % bound : 0;
}

#endif
