/* A hash table in the arena, from a number and some bytes to a pointer. All zeros is empty. */
#ifndef BFZC_MAP_H
#define BFZC_MAP_H

#include "base/context.h"

struct bfzc_map {
    struct bfzc_map_entry *entries;
    size_t count, capacity;
};

/* Where the key's value is kept, which is NULL for a new key. `key` must outlive the map. */
void **bfzc_map_slot(struct bfzc_context *context, struct bfzc_map *map, uint32_t group, struct bfz_bytes key);
/* NULL if the key is not there. */
void *bfzc_map_get(const struct bfzc_map *map, uint32_t group, struct bfz_bytes key);
/* Offers every key, which must be a C string, as what was meant. That is slow, so after many it offers none. */
void bfzc_map_offer_keys(struct bfzc_context *context, const struct bfzc_map *map, struct bfz_guess *guess);

#endif
