/* Values and names as C text. */
#include <ctype.h>

#include "base/path.h"
#include "core/basics/number.h"
#include "emit/writer.h"

void bfzc_write_string(struct bfz_buffer *out, struct bfz_bytes bytes)
{
    enum { LINE_BYTES = 96 };
    bool after_hex = false;
    bfz_buffer_add_byte(out, '"');
    for (size_t i = 0, line_start = out->length; i < bytes.length; i++) {
        uint8_t byte = bytes.data[i];
        if (out->length - line_start > LINE_BYTES) {
            bfz_buffer_add_text(out, "\"\n        \"");
            line_start = out->length;
        } else if (after_hex && bfz_hex_digit(byte) >= 0) {
            /* C's hex escapes take every digit that follows. */
            bfz_buffer_add_text(out, "\" \"");
        }
        size_t start = out->length;
        /* Two question marks would start a trigraph. */
        bfz_buffer_add_text(out, byte == '?' && i > 0 && bytes.data[i - 1] == '?' ? "\\" : "");
        bfz_buffer_add_escaped(out, bfz_bytes_of(&byte, 1));
        after_hex = out->length - start == strlen("\\x00");
    }
    bfz_buffer_add_byte(out, '"');
}

void bfzc_write_bytes(struct bfz_buffer *out, struct bfz_bytes bytes)
{
    bfz_buffer_add_text(out, "BFZ_BYTES(");
    bfzc_write_string(out, bytes);
    bfz_buffer_add_byte(out, ')');
}

void bfzc_write_count(struct bfz_buffer *out, uint64_t count)
{
    bfz_buffer_add_decimal(out, count);
    bfz_buffer_add_text(out, count > INT64_MAX ? "u" : "");
}

void bfzc_write_number(struct bfz_buffer *out, struct bfz_number number)
{
    bfz_buffer_add_text(out, number.negative ? "{(uint64_t)0 - " : "{");
    bfzc_write_count(out, bfz_number_magnitude(number));
    bfz_buffer_add_text(out, number.negative ? ", true}" : ", false}");
}

static void add_plain(struct bfz_buffer *out, const char *text, const char *also)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        bfz_buffer_add_byte(out, (*at < 0x80 && isalnum(*at)) || strchr(also, *at) ? *at : '_');
}

const char *bfzc_identifier(struct bfzc_context *context, const char *text)
{
    context->text.length = 0;
    bfz_buffer_add_text(&context->text, isalpha((unsigned char)*text) ? "" : "p");
    add_plain(&context->text, text, "");
    return (const char *)bfzc_take_text(context).data;
}

void bfzc_write_file_name(struct bfz_buffer *out, const struct bfzc_source *source)
{
    add_plain(out, bfzc_base_name(source->path), ".- ");
}

static size_t line_of(struct bfzc_writer *writer, struct bfzc_span span)
{
    void **slot = bfzc_map_slot(writer->context, &writer->lines, span.source->order, bfz_bytes_of(NULL, 0));
    struct bfzc_list *breaks = *slot;
    if (!breaks) {
        breaks = *slot = BFZC_NEW(writer->context, struct bfzc_list);
        for (uint32_t at = 0; at < span.source->text.length; at++) {
            if (span.source->text.data[at] == '\n')
                *BFZC_ADD(writer->context, breaks, uint32_t) = at;
        }
    }
    size_t passed = 0;
    for (size_t limit = breaks->count; passed < limit;) {
        size_t middle = (passed + limit) / 2;
        if (((const uint32_t *)breaks->items)[middle] < span.start)
            passed = middle + 1;
        else
            limit = middle;
    }
    return passed + 1;
}

void bfzc_write_location(struct bfzc_writer *writer, struct bfz_buffer *out, struct bfzc_span span)
{
    if (!span.source)
        return;
    bfz_buffer_add_text(out, " /* ");
    bfzc_write_file_name(out, span.source);
    bfz_buffer_add_byte(out, ':');
    bfz_buffer_add_decimal(out, line_of(writer, span));
    bfz_buffer_add_text(out, " */");
}

void bfzc_member(struct bfz_buffer *out, const char *name)
{
    bfz_buffer_add_text(out, out->length && out->data[out->length - 1] == '{' ? "." : ", .");
    bfz_buffer_add_text(out, name);
    bfz_buffer_add_text(out, " = ");
}

void bfzc_member_count(struct bfz_buffer *out, const char *name, uint64_t count)
{
    if (count) {
        bfzc_member(out, name);
        bfzc_write_count(out, count);
    }
}

void bfzc_member_word(struct bfz_buffer *out, const char *name, const char *word)
{
    if (word) {
        bfzc_member(out, name);
        bfz_buffer_add_text(out, word);
    }
}

void bfzc_member_flag(struct bfz_buffer *out, const char *name, bool flag)
{
    bfzc_member_word(out, name, flag ? "true" : NULL);
}

void bfzc_member_bytes(struct bfz_buffer *out, const char *name, struct bfz_bytes bytes)
{
    if (bytes.length) {
        bfzc_member(out, name);
        bfzc_write_bytes(out, bytes);
    }
}

void bfzc_member_number(struct bfz_buffer *out, const char *name, struct bfz_number number)
{
    if (bfz_number_is_true(number)) {
        bfzc_member(out, name);
        bfzc_write_number(out, number);
    }
}
