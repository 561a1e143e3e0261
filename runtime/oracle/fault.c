/* A process of the target has died, a sanitizer has reported, or an injected command has run. */
#include <stdio.h>

#include "oracle/oracle.h"
#include "platform/sanitizer.h"

static enum bfz_means means_of(const struct bfz_fault *fault)
{
    return fault->is_survived ? BFZ_SEEN_BY_PROCESS : BFZ_SEEN_BY_PROBE;
}

static bool name_by_report(const struct bfz_fault *fault, struct bfz_symptom *symptom)
{
    struct bfz_bytes what;
    struct bfz_stack stack = {0};
    char text[151];
    if (!bfz_sanitizer_read(bfz_buffer_bytes(&symptom->output), fault->kind == BFZ_FAULT_ABORT, &what, &stack))
        return false;
    snprintf(text, sizeof text, "%.*s", (int)BFZ_MIN(what.length, sizeof text), (const char *)what.data);
    bfz_symptom_set(symptom, BFZ_OF_TARGET, BFZ_FINDING_CRASH, means_of(fault), text);
    /* One overflow goes by several names, depending on how far it runs. */
    bfz_symptom_add_stack(symptom, "sanitizer", stack.count ? &stack : &fault->stack);
    return true;
}

static void name_by_stack(const struct bfz_fault *fault, enum bfz_finding_kind kind, const char *what,
                          struct bfz_symptom *symptom)
{
    bfz_symptom_set(symptom, BFZ_OF_TARGET, kind, means_of(fault), what);
    bfz_symptom_add_stack(symptom, what, &fault->stack);
    bfz_symptom_list_stack(symptom);
}

static bool after_stop(const struct bfz_target *target, struct bfz_symptom *symptom)
{
    const struct bfz_fault *fault = &target->fault;
    if (fault->kind == BFZ_FAULT_NONE)
        return false;
    if (fault->kind == BFZ_FAULT_CANARY)
        bfz_symptom_set(symptom, BFZ_OF_TARGET, BFZ_FINDING_FORBIDDEN, BFZ_SEEN_BY_PROCESS, "command injection");
    else if (fault->kind == BFZ_FAULT_HANG)
        name_by_stack(fault, BFZ_FINDING_HANG, "no end", symptom);
    else if (!name_by_report(fault, symptom))
        name_by_stack(fault, BFZ_FINDING_CRASH, *fault->name ? fault->name : "a sanitizer's report", symptom);
    if (bfz_target_is_per_case(target))
        symptom->seen_by = BFZ_SEEN_BY_PROCESS;
    symptom->onset_us = fault->at_us;
    symptom->has_onset = true;
    return true;
}

const struct bfz_oracle_ops bfz_oracle_fault = {.after_stop = after_stop};
