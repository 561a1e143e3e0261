#include "core/render/preview.h"

#include "core/cases/sequence.h"

bool bfz_preview_init(struct bfz_preview *preview, const struct bfz_protocol *protocol, size_t max_bytes)
{
    *preview = (struct bfz_preview){.protocol = protocol, .renderer = bfz_renderer_new(protocol, max_bytes)};
    return preview->renderer && bfz_variables_init(&preview->variables, protocol);
}

void bfz_preview_release(struct bfz_preview *preview)
{
    bfz_renderer_free(preview->renderer);
    bfz_variables_release(&preview->variables);
    bfz_buffer_release(&preview->steps);
    bfz_buffer_release(&preview->bytes);
    bfz_buffer_release(&preview->list);
    *preview = (struct bfz_preview){0};
}

static enum bfz_render_status plan(struct bfz_preview *preview, const struct bfz_case *test_case)
{
    preview->variables.values[BFZ_VARIABLE_CASE].number = bfz_unsigned(test_case->number);
    preview->message_count = bfz_case_steps(preview->protocol, test_case, &preview->steps);
    if (preview->message_count == 0)
        return preview->steps.failed ? BFZ_RENDER_NO_MEMORY : BFZ_RENDER_INAPPLICABLE;
    return BFZ_RENDERED;
}

enum bfz_render_status bfz_preview_payload(struct bfz_preview *preview, const struct bfz_case *test_case,
                                           struct bfz_buffer *out)
{
    enum bfz_render_status status = plan(preview, test_case);
    if (status != BFZ_RENDERED)
        return status;
    return bfz_render(preview->renderer, preview->protocol->paths[test_case->path].request, test_case,
                      preview->variables.values, out, &preview->delivery);
}

enum bfz_render_status bfz_preview_case(struct bfz_preview *preview, const struct bfz_case *test_case)
{
    enum bfz_render_status status = plan(preview, test_case);
    const struct bfz_step *steps = (const struct bfz_step *)preview->steps.data;
    size_t count = preview->message_count;
    preview->bytes.length = preview->list.length = 0;
    struct bfz_bytes *messages = (struct bfz_bytes *)bfz_buffer_extend(&preview->list, count * sizeof *messages);
    if (!messages)
        return BFZ_RENDER_NO_MEMORY;
    preview->messages = messages;
    preview->mutated = count - 1;
    for (size_t i = 0; i < count && status == BFZ_RENDERED; i++) {
        size_t start = preview->bytes.length;
        struct bfz_delivery delivery = {0};
        struct bfz_case room;
        status = bfz_render(preview->renderer, steps[i].request,
                            bfz_step_edits(preview->protocol, &steps[i], test_case, &room), preview->variables.values,
                            &preview->bytes, &delivery);
        messages[i].length = preview->bytes.length - start;
        if (i <= preview->mutated && (steps[i].mutated || i == count - 1)) {
            preview->mutated = i;
            preview->delivery = delivery;
        }
    }
    /* Only now has the buffer stopped moving. */
    for (size_t i = 0, at = 0; i < count && status == BFZ_RENDERED; at += messages[i++].length)
        messages[i].data = preview->bytes.data + at;
    return status;
}
