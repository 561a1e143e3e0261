#include "exchange/sighting.h"

#include <signal.h>
#include <stdio.h>

#include "core/cases/id.h"
#include "exchange/steps.h"
#include "platform/sanitizer.h"

#define SHOWN(bytes) (int)BFZ_MIN((bytes).length, 150), (bytes).length ? (const char *)(bytes).data : ""

void bfz_sighting_clear(struct bfz_sighting *sighting)
{
    *sighting = (struct bfz_sighting){.output = sighting->output};
    sighting->output.length = 0;
}

/* Where runaway recursion ends is chance, so it is named after the first by name of the functions that recur. */
static const char *recurring_function(const struct bfz_stack *stack)
{
    enum { RECURS = 5 };
    const char *found = NULL;
    for (unsigned i = 0; stack->count == BFZ_MOST_FRAMES && i < stack->count; i++) {
        unsigned times = 0;
        for (unsigned j = 0; j < stack->count; j++)
            times += strcmp(stack->frames[i].function, stack->frames[j].function) == 0;
        if (times >= RECURS && (!found || strcmp(stack->frames[i].function, found) < 0))
            found = stack->frames[i].function;
    }
    return found;
}

/* The key is the innermost place and its caller, so that defects which end in one helper stay apart. */
static void name_by_stack(struct bfz_sighting *sighting, const char *what, const char *key_start,
                          const struct bfz_stack *stack)
{
    const struct bfz_frame *top = stack->frames;
    const char *recurring = recurring_function(stack);
    const char *caller = stack->count > 1 && !stack->is_smashed && !recurring ? top[1].function : "";
    const char *place = sighting->kind == BFZ_OUTCOME_HANG || recurring ? "" : top->place;
    const char *function = recurring ? recurring : top->function;
    sighting->is_located = true;
    snprintf(sighting->signature, sizeof sighting->signature, "%.150s in %.127s", what, function);
    snprintf(sighting->key, sizeof sighting->key, "%.100s|%.127s|%.95s|%.127s", key_start, function, place, caller);
    snprintf(sighting->place, sizeof sighting->place, "%.48s%s%.40s", place,
             *place && *caller ? ", from "
             : *caller         ? "from "
                               : "",
             caller);
}

void bfz_sighting_set(struct bfz_sighting *sighting, enum bfz_outcome kind, const char *what,
                      const struct bfz_stack *stack)
{
    sighting->kind = kind;
    snprintf(sighting->signature, sizeof sighting->signature, "%s", what);
    snprintf(sighting->key, sizeof sighting->key, "%s", what);
    if (!stack || stack->count == 0)
        return;
    name_by_stack(sighting, what, what, stack);
    if (sighting->output.length && sighting->output.data[sighting->output.length - 1] != '\n')
        bfz_buffer_add_byte(&sighting->output, '\n');
    for (unsigned i = 0; i < BFZ_MIN(stack->count, 6); i++)
        bfz_buffer_printf(&sighting->output, "[stack] #%u %s at %s\n", i, stack->frames[i].function,
                          stack->frames[i].place);
}

static bool name_by_report(struct bfz_sighting *sighting, const struct bfz_fault *fault)
{
    struct bfz_bytes what;
    struct bfz_stack stack = {0};
    char text[160];
    if (!bfz_sanitizer_read(bfz_buffer_bytes(&sighting->output), fault->code == SIGABRT, &what, &stack))
        return false;
    snprintf(text, sizeof text, "%.*s", SHOWN(what));
    bfz_sighting_set(sighting, BFZ_OUTCOME_CRASH, text, NULL);
    /* One overflow goes by several names, depending on how far it runs. */
    if (stack.count || fault->stack.count)
        name_by_stack(sighting, text, "sanitizer", stack.count ? &stack : &fault->stack);
    return true;
}

void bfz_sighting_of_fault(struct bfz_sighting *sighting, const struct bfz_fault *fault)
{
    static const char *const names[] = {
        [SIGSEGV] = "SIGSEGV", [SIGBUS] = "SIGBUS",   [SIGILL] = "SIGILL", [SIGFPE] = "SIGFPE",
        [SIGABRT] = "SIGABRT", [SIGTRAP] = "SIGTRAP", [SIGSYS] = "SIGSYS", [SIGPIPE] = "SIGPIPE",
        [SIGKILL] = "SIGKILL", [SIGTERM] = "SIGTERM"};
    char what[64];
    if (fault->kind == BFZ_FAULT_CANARY) {
        bfz_sighting_set(sighting, BFZ_OUTCOME_FORBIDDEN, "command injection", NULL);
        return;
    }
    if (fault->kind == BFZ_FAULT_HANG) {
        bfz_sighting_set(sighting, BFZ_OUTCOME_HANG, "no end", &fault->stack);
        return;
    }
    if (name_by_report(sighting, fault))
        return;
    if (fault->kind == BFZ_FAULT_SIGNAL && (size_t)fault->code < BFZ_COUNT_OF(names) && names[fault->code])
        snprintf(what, sizeof what, "%s", names[fault->code]);
    else
        snprintf(what, sizeof what, fault->kind == BFZ_FAULT_SIGNAL ? "signal %d" : "exit status %d", fault->code);
    bfz_sighting_set(sighting, BFZ_OUTCOME_CRASH, what, &fault->stack);
}

bool bfz_sighting_of_exchange(struct bfz_sighting *sighting, const struct bfz_protocol *protocol,
                              const struct bfz_ending_facts *facts, const struct bfz_dialogue *dialogue)
{
    char what[sizeof sighting->signature];
    if (!facts->forbidden && !facts->hook_finding)
        return false;
    if (facts->forbidden)
        snprintf(what, sizeof what, "%.200s in %s", facts->forbidden->text,
                 facts->forbidden_in == BFZ_NO_REQUEST ? "the greeting"
                                                       : protocol->requests[facts->forbidden_in].nodes->name);
    else
        snprintf(what, sizeof what, "%.*s",
                 SHOWN(bfz_message_bytes(dialogue, bfz_dialogue_message(dialogue, facts->hook_finding - 1))));
    bfz_sighting_clear(sighting);
    bfz_sighting_set(sighting, facts->forbidden ? BFZ_OUTCOME_FORBIDDEN : BFZ_OUTCOME_MONITOR, what, NULL);
    sighting->is_located = sighting->is_in_reply = true;
    return true;
}

void bfz_sighting_locate(struct bfz_sighting *sighting, const struct bfz_protocol *protocol,
                         const struct bfz_case *test_case)
{
    struct bfz_buffer text = {0};
    uint32_t node = 0;
    if (sighting->is_located)
        return;
    for (uint32_t i = 0; i < test_case->edit_count; i++)
        node = bfz_edit_changes_session(test_case->edits[i].op) ? node : test_case->edits[i].node;
    bfz_buffer_printf(&text, "%s after ", sighting->signature);
    bfz_name_write(bfz_path_request(protocol, test_case->path)->nodes, node, &text);
    bfz_sighting_set(sighting, sighting->kind, bfz_buffer_text(&text), NULL);
    sighting->is_located = true;
    bfz_buffer_release(&text);
}

/* Whether the function that names `outer` is on the stack of `inner`. */
static bool is_called_from(const struct bfz_sighting *inner, const struct bfz_sighting *outer)
{
    char frame[160];
    const char *in = strstr(outer->signature, " in ");
    struct bfz_bytes output = bfz_buffer_bytes(&inner->output);
    struct bfz_bytes stack = bfz_bytes_slice(output, bfz_bytes_find(output, bfz_bytes_from_text("[stack]")), SIZE_MAX);
    snprintf(frame, sizeof frame, " %.150s at ", in ? in + strlen(" in ") : "");
    return outer->is_located && bfz_bytes_find(stack, bfz_bytes_from_text(frame)) != BFZ_NOT_FOUND;
}

bool bfz_sighting_matches(const struct bfz_sighting *a, const struct bfz_sighting *b)
{
    /* A busy loop may be caught in itself, or in what it calls. */
    return a->kind == b->kind && (strcmp(a->key, b->key) == 0 ||
                                  (a->kind == BFZ_OUTCOME_HANG && (is_called_from(a, b) || is_called_from(b, a))));
}
