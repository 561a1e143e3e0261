/* Memory that is handed out in pieces, never moves, and is given back all at once. */
#ifndef BFZ_CORE_BASICS_ARENA_H
#define BFZ_CORE_BASICS_ARENA_H

#include "core/basics/bytes.h"

/* All zeros is an empty arena. Once memory runs out `failed` stays set. */
struct bfz_arena {
    struct bfz_arena_chunk *chunk;
    size_t used;  /* of the newest chunk */
    size_t total; /* handed out since the last reset */
    bool failed;
};

/* Unset memory, aligned for anything; NULL when memory runs out. */
void *bfz_arena_take(struct bfz_arena *arena, size_t size);
/* A copy that is followed by a NUL; empty when memory runs out. */
struct bfz_bytes bfz_arena_copy(struct bfz_arena *arena, struct bfz_bytes bytes);
/* Takes everything back, and keeps the largest chunk for the next use. */
void bfz_arena_reset(struct bfz_arena *arena);
void bfz_arena_release(struct bfz_arena *arena);

#endif
