/* What evaluation keeps between cases: CRC tables and compiled patterns, each made on first use. */
#ifndef BFZ_CORE_BASICS_WORKSPACE_H
#define BFZ_CORE_BASICS_WORKSPACE_H

#include "core/basics/bytes.h"

struct bfz_workspace_slot {
    void *data;
    void (*release)(void *data);
};

struct bfz_workspace {
    struct bfz_workspace_slot *slots;
    uint32_t slot_count;
    bool failed; /* memory ran out */
};

BFZ_MUST_USE bool bfz_workspace_init(struct bfz_workspace *workspace, uint32_t slot_count);
void bfz_workspace_release(struct bfz_workspace *workspace);

#endif
