/* A field's bytes as a few pieces, so that a long value is only a pattern and a length until it is written. */
#ifndef BFZ_CORE_BASICS_VALUE_H
#define BFZ_CORE_BASICS_VALUE_H

#include "core/basics/arena.h"

/* Values of one family tend to meet the same defect. */
enum bfz_family {
    BFZ_FAMILY_LISTED,
    BFZ_FAMILY_SHORT,
    BFZ_FAMILY_LONG,
    BFZ_FAMILY_FORMAT,
    BFZ_FAMILY_PATH,
    BFZ_FAMILY_PUNCTUATION,
    BFZ_FAMILY_ESCAPE,
    BFZ_FAMILY_CONTROL,
    BFZ_FAMILY_ENCODING,
    BFZ_FAMILY_NUMBER,
    BFZ_FAMILY_CANARY,
    BFZ_FAMILY_OVERWRITE,
};

/* `length` bytes of `pattern` over and over; zeros if that is empty. */
struct bfz_piece {
    struct bfz_bytes pattern;
    size_t length;
};

struct bfz_value {
    size_t length;
    unsigned count;
    enum bfz_family family;
    struct bfz_piece pieces[4];
};

static inline void bfz_value_add_fill(struct bfz_value *value, struct bfz_bytes pattern, size_t length)
{
    if (length > 0) {
        value->pieces[value->count++] = (struct bfz_piece){pattern, length};
        value->length += length;
    }
}

static inline void bfz_value_add(struct bfz_value *value, struct bfz_bytes bytes)
{
    bfz_value_add_fill(value, bytes, bytes.length);
}

static inline void bfz_value_set(struct bfz_value *value, struct bfz_bytes bytes)
{
    value->length = 0;
    value->count = 0;
    value->family = BFZ_FAMILY_LISTED;
    bfz_value_add(value, bytes);
}

void bfz_value_write(const struct bfz_value *value, uint8_t *out);
/* The value in one piece, which is made in `arena` if need be. Empty when memory runs out. */
struct bfz_bytes bfz_value_bytes(const struct bfz_value *value, struct bfz_arena *arena);
/* Keeps the first `length` bytes. */
void bfz_value_cut(struct bfz_value *value, size_t length);
/* Gets down to `length` bytes by shortening the repeated piece first, so that what follows it stays. */
void bfz_value_shorten(struct bfz_value *value, size_t length);
/* Applies the field's `charset` and `size`, and its `max_len` if the value is a mutation. Adds a piece at most. */
void bfz_value_fit(struct bfz_value *value, const struct bfz_node *node, bool is_mutation, struct bfz_arena *arena);

/* Reads one character and moves `at` past it. A byte that is not UTF-8 reads as BFZ_RAW_BYTE plus its value. */
uint32_t bfz_utf8_next(struct bfz_bytes text, size_t *at);
enum { BFZ_RAW_BYTE = 0xdc00 };

#endif
