/* A hook of the user's has reported a finding. */
#include <stdio.h>

#include "oracle/oracle.h"

static bool after_case(const struct bfz_exchange_result *result, const struct bfz_dialogue *dialogue,
                       struct bfz_symptom *symptom)
{
    char what[151];
    if (!result->has_hook_finding)
        return false;
    struct bfz_bytes note = bfz_message_bytes(dialogue, bfz_dialogue_message(dialogue, result->hook_note));
    snprintf(what, sizeof what, "%.*s", (int)note.length, (const char *)note.data);
    bfz_symptom_set(symptom, BFZ_IN_REPLY, BFZ_FINDING_MONITOR, BFZ_SEEN_BY_HOOK, what);
    return true;
}

const struct bfz_oracle_ops bfz_oracle_hook = {.after_case = after_case};
