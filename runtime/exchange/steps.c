#include "exchange/steps.h"

#include "core/cases/sequence.h"
#include "exchange/hook.h"

struct bfz_step bfz_steps_present(const struct bfz_exchange *exchange)
{
    if (exchange->step == BFZ_GREETING || !exchange->task.test_case)
        return (struct bfz_step){.request = BFZ_NO_REQUEST, .in_place = true};
    return ((const struct bfz_step *)exchange->steps.data)[exchange->step];
}

static const struct bfz_reply none = {.policy = BFZ_REPLY_NONE};

/* What the record has after the present step's message. The step is not the last. */
static const struct bfz_message *recorded_sequel(const struct bfz_exchange *exchange)
{
    const struct bfz_dialogue *recorded = exchange->task.recorded;
    return exchange->step == BFZ_GREETING ? bfz_dialogue_message(recorded, 0)
                                          : bfz_dialogue_find(recorded, BFZ_SENT, exchange->step) + 1;
}

/* Without a definition for a recorded dialogue, a reply is awaited where one came, and after the last message. */
static const struct bfz_reply *recorded_reply(const struct bfz_exchange *exchange)
{
    static const struct bfz_reply any = {.policy = BFZ_REPLY_ANY};
    const struct bfz_message *next = recorded_sequel(exchange);
    return bfz_steps_is_last(exchange) || (next->direction == BFZ_RECEIVED && next->length) ? &any : &none;
}

const struct bfz_reply *bfz_steps_reply(const struct bfz_exchange *exchange)
{
    const struct bfz_protocol *protocol = exchange->rig->protocol;
    if (!exchange->rig->endpoint.transport->receive)
        return &none;
    if (!exchange->task.test_case)
        return recorded_reply(exchange);
    return exchange->step == BFZ_GREETING ? protocol->greeting
                                          : protocol->requests[bfz_steps_present(exchange).request].reply;
}

bool bfz_steps_starts_tls(const struct bfz_exchange *exchange)
{
    if (exchange->task.test_case)
        return bfz_steps_reply(exchange)->start_tls;
    for (const struct bfz_message *next = recorded_sequel(exchange); next->direction != BFZ_SENT; next++) {
        if (next->direction == BFZ_NOTE &&
            bfz_bytes_equal(bfz_message_bytes(exchange->task.recorded, next), bfz_bytes_from_text(BFZ_TLS_NOTE)))
            return exchange->rig->endpoint.tls ||
                   bfz_fail(&exchange->rig->error, "this case starts TLS, so it needs a fuzzer whose definition does");
    }
    return false;
}

bool bfz_steps_has_repeated_enough(const struct bfz_exchange *exchange)
{
    enum { LONGEST_IN_MESSAGES = 16 };
    const struct bfz_settings *settings = exchange->rig->settings;
    const struct bfz_step *steps = (const struct bfz_step *)exchange->steps.data;
    return bfz_steps_present(exchange).mutated && !bfz_steps_is_last(exchange) && steps[exchange->step + 1].mutated &&
           !exchange->task.recorded &&
           (exchange->dialogue.bytes.length / LONGEST_IN_MESSAGES > settings->max_bytes ||
            bfz_now_us() - exchange->started_us > (int64_t)settings->timeout_ms * 1000);
}

bool bfz_steps_begin(struct bfz_exchange *exchange)
{
    struct bfz_rig *rig = exchange->rig;
    const struct bfz_task *task = &exchange->task;
    size_t recorded_count = 0;
    for (size_t i = 0; task->recorded && i < bfz_dialogue_count(task->recorded); i++)
        recorded_count += bfz_dialogue_message(task->recorded, i)->direction == BFZ_SENT;
    exchange->step_count =
        task->test_case ? bfz_case_steps(rig->protocol, task->test_case, &exchange->steps) : recorded_count;
    if (task->recorded)
        exchange->step_count = BFZ_MIN(exchange->step_count, recorded_count);
    exchange->step = BFZ_GREETING;
    exchange->facts.skipped = exchange->step_count == 0;
    exchange->dialogue.number = task->test_case ? task->test_case->number : task->recorded ? task->recorded->number : 0;
    bfz_variables_start_case(&exchange->variables, &rig->variables, exchange->dialogue.number);
    return !exchange->facts.skipped &&
           (task->is_probe || bfz_hook_run_in_case(exchange, rig->protocol->hooks.before_case, NULL));
}

enum bfz_render_status bfz_steps_render(struct bfz_exchange *exchange, struct bfz_buffer *out,
                                        struct bfz_delivery *delivery)
{
    struct bfz_step step = bfz_steps_present(exchange);
    struct bfz_case room;
    return bfz_render(exchange->rig->renderer, step.request,
                      bfz_step_edits(exchange->rig->protocol, &step, exchange->task.test_case, &room),
                      exchange->variables.values, out, delivery);
}

/* The renderer serves every exchange, so what the reply's rules need of this message is taken from it now. */
static void keep_sent_values(struct bfz_exchange *exchange)
{
    const struct bfz_reply *reply = bfz_steps_reply(exchange);
    struct bfz_scope *scope = bfz_renderer_scope(exchange->rig->renderer);
    exchange->sent_values.length = 0;
    for (uint32_t i = 0; i < reply->sent_count; i++) {
        struct bfz_datum value = {0};
        if (reply->sent[i].has_number)
            value.number = bfz_expr_number(scope, reply->sent[i].expr);
        if (reply->sent[i].has_bytes)
            value.bytes = bfz_arena_copy(&exchange->variables.arena, bfz_expr_bytes(scope, reply->sent[i].expr));
        bfz_buffer_append(&exchange->sent_values, &value, sizeof value);
    }
}

static void replace_message(struct bfz_exchange *exchange, struct bfz_bytes bytes, struct bfz_delivery delivery)
{
    exchange->dialogue.bytes.length = exchange->message.offset;
    exchange->message.delivery = delivery;
    bfz_buffer_add(&exchange->dialogue.bytes, bytes);
}

bool bfz_steps_compose(struct bfz_exchange *exchange)
{
    struct bfz_dialogue *dialogue = &exchange->dialogue;
    struct bfz_message *message = &exchange->message;
    const struct bfz_dialogue *recorded = exchange->task.recorded;
    struct bfz_step step = bfz_steps_present(exchange);
    struct bfz_bytes replacement = {0};
    if (!recorded && !bfz_hook_run_in_case(exchange, step.callback, &replacement))
        return false;
    *message =
        (struct bfz_message){.direction = BFZ_SENT, .is_mutated = step.mutated, .offset = dialogue->bytes.length};
    enum bfz_render_status status =
        exchange->task.test_case ? bfz_steps_render(exchange, &dialogue->bytes, &message->delivery) : BFZ_RENDERED;
    if (status != BFZ_RENDERED) {
        if (status == BFZ_RENDER_NO_MEMORY)
            bfz_fail_memory(&exchange->rig->error);
        bfz_dialogue_note(dialogue, "the next message is not sent: %s", bfz_render_status_text(status));
        exchange->facts.skipped = step.mutated;
        dialogue->outcome = BFZ_OUTCOME_BLOCKED;
        return false;
    }
    keep_sent_values(exchange);
    const struct bfz_message *exact = recorded ? bfz_dialogue_find(recorded, BFZ_SENT, exchange->step) : NULL;
    if (exact)
        replace_message(exchange, bfz_message_bytes(recorded, exact), exact->delivery);
    else if (replacement.data)
        replace_message(exchange, replacement, (struct bfz_delivery){0});
    message->length = dialogue->bytes.length - message->offset;
    bfz_buffer_append(&dialogue->messages, message, sizeof *message);
    return !(bfz_dialogue_failed(dialogue) || exchange->sent_values.failed) || bfz_fail_memory(&exchange->rig->error);
}

size_t bfz_steps_reply_limit(const struct bfz_exchange *exchange, const struct bfz_reply *reply)
{
    return BFZ_MAX(reply->max_bytes ? reply->max_bytes : exchange->rig->settings->max_reply_bytes, reply->fixed);
}

bool bfz_steps_frame(struct bfz_exchange *exchange, bool closed, bool is_datagram, size_t *length)
{
    struct bfz_reader *reader = &exchange->rig->reader;
    struct bfz_arrival arrival = {bfz_buffer_bytes(&exchange->inbox),
                                  bfz_message_bytes(&exchange->dialogue, &exchange->message), closed, is_datagram};
    if (exchange->inbox.length < exchange->needed && !closed)
        return false;
    bfz_reader_bind(reader, exchange->variables.values, (const struct bfz_datum *)exchange->sent_values.data);
    bool is_whole = bfz_reader_frame(reader, bfz_steps_reply(exchange), &arrival, length);
    exchange->needed = reader->needed;
    return is_whole;
}

bool bfz_steps_take_reply(struct bfz_exchange *exchange, size_t length, enum bfz_outcome outcome)
{
    struct bfz_rig *rig = exchange->rig;
    struct bfz_dialogue *dialogue = &exchange->dialogue;
    struct bfz_ending_facts *facts = &exchange->facts;
    struct bfz_buffer *inbox = &exchange->inbox;
    struct bfz_step step = bfz_steps_present(exchange);
    struct bfz_bytes bytes = bfz_bytes_of(inbox->data, length);
    if (length || outcome == BFZ_OUTCOME_OK)
        bfz_dialogue_add(dialogue, (struct bfz_message){.direction = BFZ_RECEIVED}, bytes);
    bfz_reader_bind(&rig->reader, exchange->variables.values, (const struct bfz_datum *)exchange->sent_values.data);
    struct bfz_verdict verdict =
        bfz_reader_judge(&rig->reader, bfz_steps_reply(exchange), bytes, step.in_place, &exchange->variables);
    inbox->length -= length;
    if (inbox->length)
        memmove(inbox->data, inbox->data + length, inbox->length);

    facts->answered = outcome == BFZ_OUTCOME_OK;
    dialogue->used_peer |= verdict.captured && !bfz_steps_is_last(exchange);
    if (verdict.forbidden && (length || facts->answered) && !facts->forbidden) {
        facts->forbidden = verdict.forbidden;
        facts->forbidden_in = step.request;
        bfz_dialogue_note(dialogue, "this reply is forbidden: %s", verdict.forbidden->text);
    }
    if (verdict.unmet && step.in_place && !exchange->task.recorded) {
        facts->unmet = verdict.unmet;
        bfz_dialogue_note(dialogue, "%s: %s",
                          !length            ? "with no reply, this fails"
                          : rig->reader.fits ? "the reply fails this"
                                             : "the reply does not fit its layout, so this fails",
                          verdict.unmet->text);
        dialogue->outcome = BFZ_OUTCOME_BLOCKED;
        return false;
    }
    /* A request on the way that has no rules need not be answered. */
    if (outcome != BFZ_OUTCOME_TIMEOUT || !step.in_place || bfz_steps_is_last(exchange))
        bfz_steps_set_outcome(exchange, outcome);
    return outcome == BFZ_OUTCOME_OK || (outcome == BFZ_OUTCOME_TIMEOUT && (step.in_place || ++exchange->timeouts < 2));
}

void bfz_steps_end(struct bfz_exchange *exchange)
{
    struct bfz_rig *rig = exchange->rig;
    if (!exchange->task.is_probe && !exchange->facts.skipped && exchange->facts.reached)
        bfz_hook_run_in_case(exchange, rig->protocol->hooks.after_case, NULL);
    if (bfz_dialogue_failed(&exchange->dialogue) || exchange->steps.failed || exchange->inbox.failed ||
        exchange->variables.arena.failed || rig->workspace.failed || rig->reader.found.failed ||
        rig->reader.scope.scratch.failed)
        bfz_fail_memory(&rig->error);
}

const char *bfz_exchange_place(const struct bfz_exchange *exchange)
{
    const struct bfz_protocol *protocol = exchange->rig->protocol;
    const struct bfz_step *steps = (const struct bfz_step *)exchange->steps.data;
    if (exchange->step_count == 0 || (exchange->step == BFZ_GREETING && protocol->greeting))
        return "the greeting";
    return protocol
        ->requests[steps[exchange->step == BFZ_GREETING ? 0 : BFZ_MIN(exchange->step, exchange->step_count - 1)]
                       .request]
        .nodes->name;
}
