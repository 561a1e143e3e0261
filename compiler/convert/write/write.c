/* What the three writers share. */
#include "convert/write/write.h"

size_t bfzc_last_line_length(const struct bfz_buffer *out)
{
    const uint8_t *line_end = out->length ? memrchr(out->data, '\n', out->length) : NULL;
    return line_end ? (size_t)(out->data + out->length - line_end - 1) : out->length;
}

/* An indented line, such as a command, is not broken. */
void bfzc_write_comment(struct bfz_buffer *out, const char *comment, unsigned indent)
{
    size_t room = BFZC_LINE_COLUMNS - BFZ_MIN(indent + 2, BFZC_LINE_COLUMNS / 2);
    struct bfz_bytes rest = bfz_bytes_from_text(comment ? comment : "");
    for (struct bfz_bytes line; bfz_take_line(&rest, &line);) {
        bool may_break = !bfz_bytes_start_with(line, " ");
        do {
            const uint8_t *space = may_break && line.length > room ? memrchr(line.data, ' ', room + 1) : NULL;
            size_t length = space ? (size_t)(space - line.data) : line.length;
            bfz_buffer_printf(out, "%*s#%s", indent, "", length ? " " : "");
            bfz_buffer_add(out, bfz_bytes_slice(line, 0, length));
            bfz_buffer_add_byte(out, '\n');
            line = bfz_bytes_slice(line, length + 1, SIZE_MAX);
        } while (line.length);
    }
}

static int append_text(const char *text, size_t length, void *out)
{
    return bfz_buffer_append(out, text, length) ? 0 : -1;
}

void bfzc_write_json(struct bfzc_context *context, const json_t *document, struct bfz_buffer *out)
{
    if (json_dump_callback(document, append_text, out, JSON_INDENT(2)) != 0)
        bfzc_out_of_memory(context);
    bfz_buffer_add_byte(out, '\n');
}

struct bfz_bytes bfzc_write_definition(struct bfzc_context *context, const struct bfzc_item *items,
                                       enum bfzc_format format)
{
    struct bfz_buffer *out = bfzc_buffer_new(context);
    if (format == BFZC_FORMAT_BFZ)
        bfzc_write_bfz(context, items, out);
    else if (format == BFZC_FORMAT_YAML)
        bfzc_write_yaml(context, bfzc_write_document(context, items), out);
    else
        bfzc_write_json(context, bfzc_write_document(context, items), out);
    bfzc_check_memory(context);
    return bfzc_copy(context, bfz_buffer_bytes(out));
}
