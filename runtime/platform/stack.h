/* The target's own frames of a call stack, innermost first. */
#ifndef BFZ_PLATFORM_STACK_H
#define BFZ_PLATFORM_STACK_H

#include <sys/types.h>

#include "core/basics/bytes.h"

enum { BFZ_MOST_FRAMES = 24 };

struct bfz_frame {
    char function[128]; /* the module and offset, if it has no name */
    char place[96];     /* file:line, or an offset */
};

struct bfz_stack {
    unsigned count;
    bool is_smashed; /* the frames above the first cannot be trusted */
    struct bfz_frame frames[BFZ_MOST_FRAMES];
};

/* Adds a frame unless it is the C library's or a sanitizer's. `module` is the path of its file, or of its source. */
void bfz_stack_add(struct bfz_stack *stack, struct bfz_bytes function, struct bfz_bytes module, struct bfz_bytes place);
/* Reads the stack of a thread that the calling thread traces, and that is stopped. Without libdw it stays empty. */
void bfz_stack_unwind(pid_t thread, struct bfz_stack *stack);
bool bfz_stack_can_unwind(void);

#endif
