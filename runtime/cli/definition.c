#include "cli/definition.h"

#include "core/basics/text.h"
#include "platform/terminal.h"
#include "record/json.h"

static void write_json(const struct bfz_protocol *protocol, struct bfz_buffer *out)
{
    json_t *files = json_array();
    for (uint32_t i = 0; i < protocol->file_count; i++) {
        const struct bfz_file *file = &protocol->files[i];
        files = bfz_json_push(files, json_pack("{s:o, s:o}", "name", bfz_json_text(bfz_bytes_from_text(file->name)),
                                               "text", file->text.data ? bfz_json_text(file->text) : json_null()));
    }
    bfz_json_write_line(out, json_pack("{s:s, s:o}", "digest", protocol->digest, "files", files));
}

/* One file is written as it is, so that it can be compiled again. Several get a heading each. */
static void write_text(const struct bfz_protocol *protocol, struct bfz_buffer *out)
{
    for (uint32_t i = 0; i < protocol->file_count; i++) {
        const struct bfz_file *file = &protocol->files[i];
        if (protocol->file_count > 1 || !file->text.data) {
            bfz_buffer_add_text(out, i ? "\n==> " : "==> ");
            bfz_text_safe(out, bfz_bytes_from_text(file->name), NULL);
            bfz_buffer_add_text(out, file->text.data ? " <==\n" : " (too large to keep) <==\n");
        }
        if (bfz_is_terminal(stdout))
            bfz_text_safe(out, file->text, "");
        else
            bfz_buffer_add(out, file->text);
    }
}

void bfz_write_definition(struct bfz_invocation *invocation, struct bfz_buffer *out)
{
    if (invocation->options.json)
        write_json(invocation->protocol, out);
    else
        write_text(invocation->protocol, out);
}
