#include "web/labels.h"

#include "core/cases/id.h"

/* Comparing with these must not link them into a fuzzer that has no use for them. */
#pragma weak bfz_encode_zlib
#pragma weak bfz_encode_gzip

static void release_rendering(struct bfz_labels *labels)
{
    bfz_renderer_free(labels->renderer);
    labels->renderer = NULL;
    bfz_buffer_release(&labels->steps);
    bfz_buffer_release(&labels->spans);
    bfz_buffer_release(&labels->message);
}

void bfz_labels_release(struct bfz_labels *labels)
{
    release_rendering(labels);
    bfz_variables_release(&labels->variables);
}

bool bfz_labels_take_failure(struct bfz_labels *labels)
{
    bool has_failed = labels->has_failed || labels->steps.failed || labels->spans.failed || labels->message.failed;
    if (has_failed)
        release_rendering(labels);
    labels->has_failed = false;
    return has_failed;
}

static bool is_users_checksum(const struct bfz_checksum *checksum)
{
    return checksum && checksum->custom;
}

static bool has_users_checksum(const struct bfz_expr *expr)
{
    return expr && (is_users_checksum(expr->checksum) || has_users_checksum(expr->a) || has_users_checksum(expr->b) ||
                    has_users_checksum(expr->c));
}

static bool has_users_encoder(const struct bfz_encoder *encoder)
{
    bfz_encoder_fn *const built_in[] = {bfz_encode_hex,  bfz_encode_base64, bfz_encode_url,    bfz_encode_zlib,
                                        bfz_encode_gzip, bfz_encode_xor,    bfz_encode_escape, bfz_encode_chunks};
    size_t i = 0;
    while (encoder && i < BFZ_COUNT_OF(built_in) && built_in[i] != encoder->encode)
        i++;
    return encoder && (i == BFZ_COUNT_OF(built_in) || is_users_checksum(encoder->checksum) ||
                       has_users_checksum(encoder->argument) || has_users_checksum(encoder->prefix) ||
                       has_users_checksum(encoder->number) || has_users_encoder(encoder->next));
}

bool bfz_calls_user_code(const struct bfz_protocol *protocol)
{
    for (uint32_t request = 0; request < protocol->request_count; request++) {
        const struct bfz_node *nodes = protocol->requests[request].nodes;
        for (const struct bfz_node *node = nodes; node < nodes + nodes->end; node++) {
            if ((node->mutations && node->mutations->mutator) || has_users_checksum(node->expr) ||
                has_users_checksum(node->condition) || has_users_encoder(node->encoder))
                return true;
        }
    }
    return false;
}

size_t bfz_labels_begin(struct bfz_labels *labels, const struct bfz_dialogue *dialogue)
{
    struct bfz_error unknown = {0};
    if (labels->protocol && !labels->renderer)
        labels->renderer = bfz_renderer_new(labels->protocol, labels->max_bytes);
    labels->has_failed |= labels->protocol && !labels->renderer;
    if (!labels->renderer ||
        !bfz_id_parse(labels->protocol, bfz_buffer_bytes(&dialogue->id), &labels->test_case, &unknown))
        return 0;
    labels->test_case.number = dialogue->number;
    labels->variables.values[BFZ_VARIABLE_CASE].number = bfz_unsigned(dialogue->number);
    return bfz_case_steps(labels->protocol, &labels->test_case, &labels->steps);
}

bool bfz_labels_render(struct bfz_labels *labels, size_t index)
{
    labels->step = BFZ_AT(struct bfz_step, labels->steps, index);
    labels->message.length = 0;
    labels->delivery = (struct bfz_delivery){0};
    struct bfz_case room;
    enum bfz_render_status status =
        bfz_render(labels->renderer, labels->step->request,
                   bfz_step_edits(labels->protocol, labels->step, &labels->test_case, &room), labels->variables.values,
                   &labels->message, &labels->delivery);
    labels->has_failed |= status == BFZ_RENDER_NO_MEMORY;
    return status == BFZ_RENDERED;
}

/* Whether an edit to one node shows in the span of another. */
static bool shows_in(const struct bfz_labels *labels, uint32_t edited, uint32_t node)
{
    const struct bfz_node *nodes = labels->protocol->requests[labels->step->request].nodes;
    bool hides_its_fields = nodes[node].encoder || nodes[node].kind == BFZ_BITS;
    return edited > 0 &&
           (bfz_node_within(nodes, node, edited) || (hides_its_fields && bfz_node_within(nodes, edited, node)));
}

static uint32_t edit_count(const struct bfz_labels *labels)
{
    return labels->step->mutated ? labels->test_case.edit_count : 0;
}

static bool is_edited(const struct bfz_labels *labels, uint32_t node)
{
    for (uint32_t i = 0; i < edit_count(labels); i++) {
        if (shows_in(labels, labels->test_case.edits[i].node, node))
            return true;
    }
    return false;
}

/* Gives an empty span to a node that an edit left without bytes, so that its place can be marked. */
static void add_span_if_gone(struct bfz_labels *labels, uint32_t edited)
{
    struct bfz_span gone = {.node = edited};
    size_t index = 0;
    BFZ_EACH (struct bfz_span, span, labels->spans) {
        if (shows_in(labels, edited, span->node))
            return;
        if (span->node < edited && span == BFZ_AT(struct bfz_span, labels->spans, index)) {
            gone.offset = span->offset + span->length;
            index++;
        }
    }
    size_t later = BFZ_LENGTH(struct bfz_span, labels->spans) - index;
    if (bfz_buffer_extend(&labels->spans, sizeof gone)) {
        struct bfz_span *span = BFZ_AT(struct bfz_span, labels->spans, index);
        memmove(span + 1, span, later * sizeof gone);
        *span = gone;
    }
}

static void list_spans(struct bfz_labels *labels)
{
    labels->spans.length = 0;
    bfz_renderer_spans(labels->renderer, &labels->spans);
    for (const struct bfz_edit *edit = labels->test_case.edits; edit < labels->test_case.edits + edit_count(labels);
         edit++) {
        if (edit->node > 0 && edit->op < BFZ_EDIT_CHOP)
            add_span_if_gone(labels, edit->node);
    }
}

/* A border between fields holds if it lies in the start or the end that the two messages share. */
void bfz_labels_fit(struct bfz_labels *labels, struct bfz_bytes sent, struct bfz_buffer *out)
{
    list_spans(labels);
    bfz_secrets_hide_fields(labels->secrets, &labels->message, &labels->spans);
    struct bfz_bytes made = bfz_buffer_bytes(&labels->message);
    size_t shorter = BFZ_MIN(made.length, sent.length);
    size_t head = 0;
    size_t tail = 0;
    while (head < shorter && made.data[head] == sent.data[head])
        head++;
    while (head + tail < shorter && made.data[made.length - 1 - tail] == sent.data[sent.length - 1 - tail])
        tail++;
    struct bfz_label label = {0};
    bool is_merged = false;
    BFZ_EACH (struct bfz_span, span, labels->spans) {
        if (span->offset + (span->length > 0) > made.length)
            break;
        size_t end = BFZ_MIN(span->offset + span->length, made.length);
        bool is_in_head = end <= head && end < made.length;
        label.node = is_merged ? 0 : span->node;
        label.is_mutated = (is_merged && label.is_mutated) || is_edited(labels, span->node);
        is_merged = !is_in_head && made.length - end > tail;
        label.end = is_in_head ? end : sent.length - (made.length - end);
        if (!is_merged)
            bfz_buffer_append(out, &label, sizeof label);
    }
}
