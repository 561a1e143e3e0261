#include "base/map.h"

struct bfzc_map_entry {
    uint32_t hash; /* 0 for a free entry */
    uint32_t group;
    struct bfz_bytes key;
    void *value;
};

static uint32_t hash_of(uint32_t group, struct bfz_bytes key)
{
    uint64_t hash = bfz_bytes_hash(bfz_bytes_hash(BFZ_HASH_START, bfz_bytes_of(&group, sizeof group)), key);
    return (uint32_t)(hash ^ hash >> 32) | UINT32_C(1) << 31;
}

static struct bfzc_map_entry *find(const struct bfzc_map *map, uint32_t hash, uint32_t group, struct bfz_bytes key)
{
    for (size_t at = hash;; at++) {
        struct bfzc_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->hash == 0 || (entry->hash == hash && entry->group == group && bfz_bytes_equal(entry->key, key)))
            return entry;
    }
}

void **bfzc_map_slot(struct bfzc_context *context, struct bfzc_map *map, uint32_t group, struct bfz_bytes key)
{
    if (map->count >= map->capacity / 4 * 3) {
        struct bfzc_map grown = {.count = map->count, .capacity = BFZ_MAX(map->capacity * 2, 8)};
        grown.entries = bfzc_new(context, grown.capacity, sizeof *grown.entries);
        for (size_t i = 0; i < map->capacity; i++) {
            const struct bfzc_map_entry *entry = &map->entries[i];
            if (entry->hash)
                *find(&grown, entry->hash, entry->group, entry->key) = *entry;
        }
        *map = grown;
    }
    uint32_t hash = hash_of(group, key);
    struct bfzc_map_entry *entry = find(map, hash, group, key);
    if (entry->hash == 0) {
        *entry = (struct bfzc_map_entry){hash, group, key, NULL};
        map->count++;
    }
    return &entry->value;
}

void *bfzc_map_get(const struct bfzc_map *map, uint32_t group, struct bfz_bytes key)
{
    return map->count ? find(map, hash_of(group, key), group, key)->value : NULL;
}

void bfzc_map_offer_keys(struct bfzc_context *context, const struct bfzc_map *map, struct bfz_guess *guess)
{
    enum { MOST_OFFERS = 100000 };
    if (context->offers > MOST_OFFERS)
        return;
    context->offers += map->count;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value)
            bfz_guess_offer(guess, (const char *)map->entries[i].key.data);
    }
}
