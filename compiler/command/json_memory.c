/* jansson overruns its buffers after some failed allocations. So none is returned to it: bfzc ends there instead. */
#include <jansson.h>
#include <stdlib.h>

#include "command/command.h"

/* Its allocator has no argument for this. */
static struct bfzc_context *json_owner;

static void *take_for_json(size_t size)
{
    void *memory = bfz_arena_take(&json_owner->arena, size);
    if (memory)
        return memory;
    bfzc_diagnostics_print(json_owner, stderr);
    exit(BFZC_EXIT_FAILED);
}

static void leave_in_arena(void *memory)
{
    (void)memory;
}

void bfzc_keep_json_in_arena(struct bfzc_context *context)
{
    json_owner = context;
    json_set_alloc_funcs(take_for_json, leave_in_arena);
}
