/* The target's own frames of a call stack, innermost first. */
#ifndef BFZ_PLATFORM_STACK_H
#define BFZ_PLATFORM_STACK_H

#include "core/basics/bytes.h"

enum { BFZ_MOST_FRAMES = 24 };

struct bfz_frame {
    char function[128]; /* the module and offset, if it has no name */
    char location[96];  /* file:line, or an offset */
};

struct bfz_stack {
    unsigned count;
    bool is_smashed; /* the frames above the first cannot be trusted */
    struct bfz_frame frames[BFZ_MOST_FRAMES];
};

/* Whether a frame is the C library's or a sanitizer's. `module` is the path of its file, or of its source. */
bool bfz_frame_is_foreign(struct bfz_bytes function, struct bfz_bytes module);
/* Adds a frame unless it is foreign. */
void bfz_stack_add(struct bfz_stack *stack, struct bfz_bytes function, struct bfz_bytes module,
                   struct bfz_bytes location);

#endif
