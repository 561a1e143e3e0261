#include "core/basics/arena.h"

#include <stdalign.h>
#include <stdlib.h>

/* Under AddressSanitizer each piece is a block of its own, so that overruns show. */
#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { SHARE_CHUNKS = 0 };
#else
enum { SHARE_CHUNKS = 1 };
#endif

enum { SMALLEST_CHUNK = 4096, LARGEST_SPARE = 1 << 20 };

struct bfz_arena_chunk {
    struct bfz_arena_chunk *older;
    size_t capacity;
    alignas(max_align_t) uint8_t data[];
};

static bool add_chunk(struct bfz_arena *arena, size_t size)
{
    size_t capacity = size;
    if (SHARE_CHUNKS)
        capacity += BFZ_MIN(arena->total + SMALLEST_CHUNK, LARGEST_SPARE);
    struct bfz_arena_chunk *chunk = size < SIZE_MAX / 4 ? malloc(sizeof *chunk + capacity) : NULL;
    if (!chunk) {
        arena->failed = true;
        return false;
    }
    chunk->older = arena->chunk;
    chunk->capacity = capacity;
    arena->chunk = chunk;
    arena->used = 0;
    return true;
}

void *bfz_arena_take(struct bfz_arena *arena, size_t size)
{
    size_t start = (arena->used + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct bfz_arena_chunk *chunk = arena->chunk;
    if (!SHARE_CHUNKS || !chunk || start > chunk->capacity || size > chunk->capacity - start) {
        if (!add_chunk(arena, size))
            return NULL;
        start = 0;
    }
    arena->used = start + size;
    arena->total += size;
    return arena->chunk->data + start;
}

struct bfz_bytes bfz_arena_copy(struct bfz_arena *arena, struct bfz_bytes bytes)
{
    uint8_t *copy = bfz_arena_take(arena, bytes.length + 1);
    if (!copy)
        return bfz_bytes_from_text("");
    *bfz_bytes_put(copy, bytes) = 0;
    return bfz_bytes_of(copy, bytes.length);
}

void bfz_arena_reset(struct bfz_arena *arena)
{
    struct bfz_arena_chunk *kept = arena->chunk;
    while (kept && kept->older) {
        struct bfz_arena_chunk *other = kept->older;
        if (other->capacity > kept->capacity) {
            free(kept);
            kept = other;
        } else {
            kept->older = other->older;
            free(other);
        }
    }
    arena->chunk = kept;
    arena->used = 0;
    arena->total = 0;
}

void bfz_arena_release(struct bfz_arena *arena)
{
    bfz_arena_reset(arena);
    free(arena->chunk);
    *arena = (struct bfz_arena){0};
}
