#include "core/basics/workspace.h"

#include <stdlib.h>

bool bfz_workspace_init(struct bfz_workspace *workspace, uint32_t slot_count)
{
    *workspace = (struct bfz_workspace){.slots = calloc(slot_count + 1, sizeof *workspace->slots)};
    workspace->slot_count = workspace->slots ? slot_count : 0;
    return workspace->slots != NULL;
}

void bfz_workspace_release(struct bfz_workspace *workspace)
{
    for (uint32_t i = 0; i < workspace->slot_count; i++) {
        if (workspace->slots[i].data)
            workspace->slots[i].release(workspace->slots[i].data);
    }
    free(workspace->slots);
    *workspace = (struct bfz_workspace){0};
}
