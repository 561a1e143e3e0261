#include "exchange/hook.h"

#include "platform/threads.h"

struct bfz_hook {
    struct bfz_dialogue *dialogue; /* NULL outside a case */
    struct bfz_variables *variables;
    struct bfz_hook_edge *edge;      /* NULL unless it is an edge callback */
    struct bfz_error error, finding; /* noted once the hook is done with the dialogue's bytes */
};

/* Gives up `text`, and returns a copy that lasts as long as the case. */
static struct bfz_bytes keep(struct bfz_hook *hook, struct bfz_buffer *text)
{
    struct bfz_bytes kept = bfz_arena_copy(&hook->variables->arena, bfz_buffer_bytes(text));
    if (text->failed)
        hook->variables->arena.failed = true;
    bfz_buffer_release(text);
    return kept;
}

uint64_t bfz_hook_case(const struct bfz_hook *hook)
{
    return hook->dialogue ? hook->dialogue->number : 0;
}

size_t bfz_hook_reply_count(const struct bfz_hook *hook)
{
    size_t count = 0;
    for (size_t i = 0; hook->dialogue && i < bfz_dialogue_count(hook->dialogue); i++) {
        if (bfz_dialogue_message(hook->dialogue, i)->direction == BFZ_RECEIVED)
            count++;
    }
    return count;
}

struct bfz_bytes bfz_hook_reply(const struct bfz_hook *hook, size_t index)
{
    const struct bfz_message *reply = hook->dialogue ? bfz_dialogue_find(hook->dialogue, BFZ_RECEIVED, index) : NULL;
    return reply && reply->length ? bfz_message_bytes(hook->dialogue, reply) : bfz_bytes_from_text("");
}

struct bfz_bytes bfz_hook_variable(struct bfz_hook *hook, const char *name)
{
    const struct bfz_variable *variable = bfz_variables_find(hook->variables, bfz_bytes_from_text(name));
    struct bfz_buffer text = {0};
    if (variable)
        bfz_variable_write(variable, &text);
    return keep(hook, &text);
}

void bfz_hook_set_variable(struct bfz_hook *hook, const char *name, struct bfz_bytes value)
{
    struct bfz_variable *variable = bfz_variables_find(hook->variables, bfz_bytes_from_text(name));
    if (!variable)
        bfz_fail(&hook->error, "there is no variable $%s", name);
    else if (!bfz_variables_set(hook->variables, variable, value))
        bfz_fail(&hook->error, "$%s is a number, and its new value is not", name);
    if (hook->dialogue)
        hook->dialogue->used_peer = true;
}

struct bfz_bytes bfz_hook_message(struct bfz_hook *hook)
{
    struct bfz_buffer message = {0};
    if (!hook->edge)
        bfz_fail(&hook->error, "only an edge callback has a message");
    else
        hook->edge->render(hook->edge->context, &message);
    return keep(hook, &message);
}

void bfz_hook_replace_message(struct bfz_hook *hook, struct bfz_bytes message)
{
    if (!hook->edge) {
        bfz_fail(&hook->error, "only an edge callback can replace the message");
    } else if (message.length > hook->edge->max_bytes) {
        bfz_fail(&hook->error, "its message of %zu bytes exceeds the size limit", message.length);
    } else {
        hook->edge->replacement = bfz_arena_copy(&hook->variables->arena, message);
        hook->dialogue->used_peer = true;
    }
}

void bfz_hook_error(struct bfz_hook *hook, const char *reason)
{
    bfz_fail(&hook->error, "%s", reason && *reason ? reason : "no reason given");
}

void bfz_hook_finding(struct bfz_hook *hook, const char *signature)
{
    signature = signature && *signature ? signature : "reported by a hook";
    if (!hook->dialogue)
        bfz_fail(&hook->error, "a finding needs a case, and there is none: %s", signature);
    else
        bfz_fail(&hook->finding, "%s", signature);
}

/* Hooks run one at a time, however many instances there are, so that they may keep state in statics. */
static void call(bfz_hook_fn *function, struct bfz_hook *hook)
{
    static struct bfz_mutex one_at_a_time;
    bfz_mutex_lock(&one_at_a_time);
    function(hook);
    bfz_mutex_unlock(&one_at_a_time);
}

bool bfz_hook_run_in_case(bfz_hook_fn *function, const struct bfz_hook_case *in_case)
{
    struct bfz_dialogue *dialogue = in_case->dialogue;
    struct bfz_hook hook = {.dialogue = dialogue, .variables = in_case->variables, .edge = in_case->edge};
    call(function, &hook);
    if (bfz_failed(&hook.finding) && !in_case->result->has_hook_finding) {
        in_case->result->hook_note = bfz_dialogue_count(dialogue);
        bfz_dialogue_note(dialogue, "%s", hook.finding.text);
        in_case->result->has_hook_finding = !bfz_dialogue_failed(dialogue);
    }
    if (bfz_failed(&hook.error)) {
        bfz_dialogue_note(dialogue, "a hook failed: %s", hook.error.text);
        dialogue->outcome = BFZ_OUTCOME_ERROR;
    }
    return !bfz_failed(&hook.error);
}

bool bfz_hook_run_alone(bfz_hook_fn *function, struct bfz_variables *variables, struct bfz_error *error)
{
    struct bfz_hook hook = {.variables = variables};
    call(function, &hook);
    return !bfz_failed(&hook.error) || bfz_fail(error, "%s", hook.error.text);
}
