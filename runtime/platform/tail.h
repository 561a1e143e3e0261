/* The end of what a target prints. Once a sanitizer's report begins, that is kept instead of what follows it. */
#ifndef BFZ_PLATFORM_TAIL_H
#define BFZ_PLATFORM_TAIL_H

#include "core/basics/bytes.h"

enum bfz_report_stage { BFZ_NO_REPORT, BFZ_REPORTING, BFZ_REPORTED };

/* All zeros is an empty one. Its owner releases `text`. */
struct bfz_tail {
    struct bfz_buffer text;
    enum bfz_report_stage report;
    size_t report_at;
};

void bfz_tail_add(struct bfz_tail *tail, struct bfz_bytes piece);

#endif
