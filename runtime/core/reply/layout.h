/* Reads a reply by its layout. Lengths in it may lie, so each is checked against what has come. */
#ifndef BFZ_CORE_REPLY_LAYOUT_H
#define BFZ_CORE_REPLY_LAYOUT_H

#include "core/basics/expr.h"

/* Where a field of the layout was found; in a `while` block, the last time. */
struct bfz_found {
    size_t offset, length;
    uint64_t count;
    struct bfz_number number;
};

struct bfz_reader {
    struct bfz_scope scope; /* first, so that the scope's functions find the reader */
    const struct bfz_node *nodes;
    struct bfz_bytes input;
    struct bfz_buffer found; /* struct bfz_found, by node */
    size_t needed;           /* the input must grow to this before another try can end otherwise */
    bool fits;               /* the reply follows its layout */
};

/* Reads `input`, after which nothing follows if `whole`. False if more is needed. */
bool bfz_layout_read(struct bfz_reader *reader, const struct bfz_node *nodes, struct bfz_bytes input, bool whole,
                     size_t *length);

#endif
