/* A `forbid` rule has held. */
#include <stdio.h>

#include "oracle/oracle.h"

static bool after_case(const struct bfz_exchange_result *result, const struct bfz_dialogue *dialogue,
                       struct bfz_symptom *symptom)
{
    char what[sizeof symptom->signature];
    (void)dialogue;
    if (!result->forbidden)
        return false;
    snprintf(what, sizeof what, "%.200s in %s", result->forbidden->text, result->forbidden_in);
    bfz_symptom_set(symptom, BFZ_IN_REPLY, BFZ_FINDING_FORBIDDEN, BFZ_SEEN_BY_RULE, what);
    return true;
}

const struct bfz_oracle_ops bfz_oracle_reply_rule = {.after_case = after_case};
