/* Calls the user's C functions. */
#ifndef BFZ_EXCHANGE_HOOK_H
#define BFZ_EXCHANGE_HOOK_H

#include "core/basics/variables.h"
#include "exchange/task.h"

/* What an edge callback has besides. */
struct bfz_hook_edge {
    /* Appends the message that is about to go out, as the variables have it now. */
    void (*render)(void *context, struct bfz_buffer *out);
    void *context;
    size_t max_bytes;
    struct bfz_bytes replacement; /* it gets an address if the callback replaces the message */
};

struct bfz_hook_case {
    struct bfz_variables *variables;
    struct bfz_dialogue *dialogue;
    struct bfz_exchange_result *result;
    struct bfz_hook_edge *edge; /* NULL unless it is an edge callback */
};

/* False after a hook's error, which is then the case's outcome. */
bool bfz_hook_run_in_case(bfz_hook_fn *function, const struct bfz_hook_case *in_case);
/* Variables that it sets are set for all later cases. False with the hook's error. */
bool bfz_hook_run_alone(bfz_hook_fn *function, struct bfz_variables *variables, struct bfz_error *error);

#endif
