#include "campaign/prefilter.h"

#include <stdlib.h>

static void note_variable(const struct bfz_expr *expr, void *found)
{
    if (expr->op == BFZ_OP_VARIABLE && expr->index >= BFZ_BUILTIN_VARIABLES)
        *(bool *)found = true;
}

static bool depends_on_peer(const struct bfz_node *nodes)
{
    bool has_variable = false;
    bool has_condition = false;
    for (const struct bfz_node *node = nodes; node < nodes + nodes->end; node++) {
        bfz_expr_visit(node->expr, note_variable, &has_variable);
        bfz_expr_visit(node->condition, note_variable, &has_variable);
        if (node->condition)
            has_condition = true;
    }
    return has_variable && has_condition;
}

/* Whether its message has one length and the same fields, whatever its integers' values. */
static bool has_fixed_shape(const struct bfz_node *nodes)
{
    for (const struct bfz_node *node = nodes; node < nodes + nodes->end; node++) {
        if (node->condition || node->encoder || node->off_wire || node->format != BFZ_BINARY ||
            node->kind == BFZ_CHOICE || node->kind == BFZ_REPEAT || (node->kind == BFZ_DATA && node->expr))
            return false;
    }
    return true;
}

bool bfz_prefilter_init(struct bfz_prefilter *prefilter, struct bfz_client *client, struct bfz_error *error)
{
    const struct bfz_protocol *protocol = client->protocol;
    *prefilter = (struct bfz_prefilter){.error = error,
                                        .is_stream = client->endpoint.transport->end_sending != NULL,
                                        .depends_on_peer = calloc(protocol->request_count, sizeof(bool)),
                                        .shape = calloc(protocol->request_count, sizeof *prefilter->shape)};
    if (!prefilter->depends_on_peer || !prefilter->shape ||
        !bfz_preview_init(&prefilter->preview, protocol, bfz_client_max_bytes(client)))
        return bfz_fail_memory(error);
    for (uint32_t i = 0; i < protocol->request_count; i++) {
        prefilter->depends_on_peer[i] = depends_on_peer(protocol->requests[i].nodes);
        prefilter->shape[i] = has_fixed_shape(protocol->requests[i].nodes) ? BFZ_SHAPE_FIXED : BFZ_SHAPE_VARIES;
    }
    return bfz_settings_apply(client->settings, bfz_buffer_text(&client->url), &prefilter->preview.variables, error);
}

void bfz_prefilter_release(struct bfz_prefilter *prefilter)
{
    bfz_preview_release(&prefilter->preview);
    bfz_buffer_release(&prefilter->payload);
    free(prefilter->depends_on_peer);
    free(prefilter->shape);
}

static bool mutates_only_integers(const struct bfz_node *nodes, const struct bfz_case *test_case)
{
    for (const struct bfz_edit *edit = test_case->edits; edit < test_case->edits + test_case->edit_count; edit++) {
        if (edit->op != BFZ_EDIT_MUTATE || nodes[edit->node].kind != BFZ_INTEGER)
            return false;
    }
    return true;
}

bool bfz_prefilter_passes(struct bfz_prefilter *prefilter, const struct bfz_case *test_case)
{
    const struct bfz_delivery *delivery = &prefilter->preview.delivery;
    const struct bfz_protocol *protocol = prefilter->preview.protocol;
    const struct bfz_node *nodes = bfz_path_request(protocol, test_case->path)->nodes;
    enum bfz_shape *shape = &prefilter->shape[protocol->paths[test_case->path].request];
    bool is_normal_in_shape = *shape != BFZ_SHAPE_VARIES && mutates_only_integers(nodes, test_case);
    if (is_normal_in_shape && *shape == BFZ_SHAPE_FIXED_AND_FITS)
        return true;
    prefilter->payload.length = 0;
    enum bfz_render_status status = bfz_preview_payload(&prefilter->preview, test_case, &prefilter->payload);
    if (is_normal_in_shape && status == BFZ_RENDERED)
        *shape = BFZ_SHAPE_FIXED_AND_FITS;
    if (status == BFZ_RENDER_NO_MEMORY)
        return bfz_fail_memory(prefilter->error);
    if (status == BFZ_RENDER_OFF_WIRE)
        return prefilter->depends_on_peer[protocol->paths[test_case->path].request];
    bool needs_stream = delivery->split_at || delivery->ending != BFZ_END_READ;
    return status == BFZ_RENDERED && (prefilter->is_stream || !needs_stream);
}
