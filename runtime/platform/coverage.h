/* The shared memory in which a target built with AFL's compilers counts the edges that it takes. */
#ifndef BFZ_PLATFORM_COVERAGE_H
#define BFZ_PLATFORM_COVERAGE_H

#include "core/basics/error.h"

enum { BFZ_COVERAGE_BYTES = 8 << 20, BFZ_COUNT_CLASSES = 8 };

/* All zeros is closed. */
struct bfz_coverage {
    uint8_t *counts;
    int id;
    size_t extent; /* how much of it the target seems to use */
    unsigned readings;
};

BFZ_MUST_USE bool bfz_coverage_open(struct bfz_coverage *coverage, struct bfz_error *error);
void bfz_coverage_close(struct bfz_coverage *coverage);
/* Looks at all of it, to fit `extent`. False if nothing has been counted. */
bool bfz_coverage_measure(struct bfz_coverage *coverage);
void bfz_coverage_clear(struct bfz_coverage *coverage);
/* Appends a uint32_t for each edge taken: its index times BFZ_COUNT_CLASSES, plus the class of its count. */
void bfz_coverage_list(struct bfz_coverage *coverage, struct bfz_buffer *out);

#endif
