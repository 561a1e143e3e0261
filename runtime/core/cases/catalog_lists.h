/* The shape of the lists in catalog_lists.c. */
#ifndef BFZ_CORE_CASES_CATALOG_LISTS_H
#define BFZ_CORE_CASES_CATALOG_LISTS_H

#include "core/cases/catalog.h"

/* How a text and a length combine with the normal value. */
enum bfz_shape {
    BFZ_SHAPE_ALONE,       /* the text */
    BFZ_SHAPE_BEFORE,      /* the text, then the normal value */
    BFZ_SHAPE_AFTER,       /* the normal value, then the text */
    BFZ_SHAPE_INSIDE,      /* the text in the middle of the normal value */
    BFZ_SHAPE_AROUND,      /* the normal value between two of the text */
    BFZ_SHAPE_AS_NUMBER,   /* the text in place of the normal value's first digits */
    BFZ_SHAPE_FILL,        /* the text over and over, to the length */
    BFZ_SHAPE_EXTEND,      /* the normal value, filled with the text to the length */
    BFZ_SHAPE_LONG_BEFORE, /* the text filled to the length, then the normal value */
    BFZ_SHAPE_LONG_THEN,   /* the normal value, filled with letters to the length, then the text */
    BFZ_SHAPE_COPIES,      /* the normal value and the text, that many times */
    BFZ_SHAPE_HEAD,        /* that many bytes from the start of the normal value */
    BFZ_SHAPE_LESS,        /* the normal value less that many bytes at its end */
    BFZ_SHAPE_TAIL,        /* the normal value less that many bytes at its start */
    BFZ_SHAPE_OTHER_CASE,  /* the normal value with the case of its letters swapped */
};

/* Every text at every length. */
struct bfz_recipe {
    enum bfz_shape shape;
    enum bfz_family family;
    const struct bfz_bytes *texts;
    uint32_t text_count;
    const uint32_t *lengths;
    uint32_t length_count;
};

struct bfz_catalog {
    const struct bfz_recipe *recipes;
    uint32_t recipe_count;
    bool overwrites; /* ends with edge values written over each offset */
};

/* What a reader of numbers in that format should refuse. `count` is 0 for formats that have no wrong spelling. */
const struct bfz_bytes *bfz_malformed_numbers(enum bfz_format format, uint32_t *count);

#endif
