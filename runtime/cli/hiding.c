#include "cli/hiding.h"

#include "record/assignments.h"

static bool hide(struct bfz_invocation *invocation, const struct bfz_buffer *assignments)
{
    BFZ_EACH (const char *, assignment, *assignments) {
        if (!invocation->options.show_secrets && !bfz_secrets_add(&invocation->secrets, *assignment))
            return bfz_fail_memory(&invocation->error);
    }
    return true;
}

bool bfz_hide_given(struct bfz_invocation *invocation)
{
    invocation->options.settings.secrets = &invocation->secrets;
    return hide(invocation, &invocation->options.settings.assignments);
}

bool bfz_hide_recorded(struct bfz_invocation *invocation, struct bfz_store *store)
{
    struct bfz_buffer assignments = {0};
    bfz_store_list_assignments(store, BFZ_ALL_ASSIGNMENTS, &invocation->arena, &assignments);
    bool is_hidden = bfz_store_commit(store, false, &invocation->error) && hide(invocation, &assignments);
    bfz_buffer_release(&assignments);
    return is_hidden;
}

struct bfz_bytes bfz_shown(struct bfz_invocation *invocation, struct bfz_bytes bytes)
{
    struct bfz_buffer hidden = {0};
    if (!bfz_secrets_are_in(&invocation->secrets, bytes))
        return bytes;
    bfz_secrets_add_hidden(&invocation->secrets, bytes, &hidden);
    struct bfz_bytes shown = bfz_arena_copy(&invocation->arena, bfz_buffer_bytes(&hidden));
    if (hidden.failed || invocation->arena.failed) {
        bfz_fail_memory(&invocation->error);
        shown.length = 0;
    }
    bfz_buffer_release(&hidden);
    return shown;
}

const struct bfz_secrets *bfz_hidden(const struct bfz_invocation *invocation)
{
    return invocation->options.show_secrets ? NULL : &invocation->secrets;
}
