#include "record/json.h"

#include <stdlib.h>

#include "core/basics/value.h"

/* jansson's parser stands every failed allocation but one: if its buffer for a token cannot grow, it drops a character
 * and may then read past the buffer. So the first allocation that fails gets a spare block, which is large enough for
 * that buffer, and the text is cut off there, so that the buffer need not grow again. */
struct parse {
    struct bfz_bytes rest;
    void *spare; /* NULL once it is jansson's */
    size_t spare_bytes;
    bool has_lacked_memory;
};

/* jansson's allocator has no context, so these two are the thread's. */
static _Thread_local struct parse *present_parse;
static _Thread_local bool has_lacked_memory; /* since the last write, which may then have left a key out */

static void *take_spare(struct parse *parse, size_t size)
{
    void *spare = parse->spare;
    parse->has_lacked_memory = true;
    if (size > parse->spare_bytes)
        return NULL;
    parse->spare = NULL;
    return spare;
}

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (memory)
        return memory;
    if (present_parse)
        return take_spare(present_parse, size);
    has_lacked_memory = true;
    return NULL;
}

__attribute__((constructor)) static void watch_allocations(void)
{
    json_set_alloc_funcs(allocate, free);
}

/* One byte at a time, so that jansson has nothing in hand when the text is cut off. */
static size_t give_byte(void *out, size_t room, void *data)
{
    struct parse *parse = data;
    if (parse->has_lacked_memory || parse->rest.length == 0 || room == 0)
        return 0;
    *(uint8_t *)out = *parse->rest.data;
    parse->rest.data++;
    parse->rest.length--;
    return 1;
}

json_t *bfz_json_parse(struct bfz_bytes text, size_t flags, struct bfz_error *error)
{
    enum { SLACK_BYTES = 64 };
    /* The buffer doubles, and no token is longer than the text. */
    struct parse parse = {.rest = text, .spare_bytes = 2 * text.length + SLACK_BYTES};
    parse.spare = malloc(parse.spare_bytes);
    if (!parse.spare) {
        bfz_fail_memory(error);
        return NULL;
    }
    present_parse = &parse;
    json_t *value = json_load_callback(give_byte, &parse, flags, NULL);
    present_parse = NULL;
    free(parse.spare);
    if (!parse.has_lacked_memory)
        return value;
    json_decref(value);
    bfz_fail_memory(error);
    return NULL;
}

void bfz_json_release(struct bfz_buffer *buffer)
{
    if (buffer->failed)
        has_lacked_memory = true;
    bfz_buffer_release(buffer);
}

static json_t *take_string(struct bfz_buffer *text)
{
    const char *data = bfz_buffer_text(text);
    json_t *string = json_stringn_nocheck(data, text->failed ? 0 : text->length);
    bfz_json_release(text);
    return string;
}

json_t *bfz_json_text(struct bfz_bytes bytes)
{
    struct bfz_buffer text = {0};
    size_t plain = 0;
    while (plain < bytes.length && bytes.data[plain] > 0 && bytes.data[plain] < 0x80)
        plain++;
    if (plain == bytes.length)
        return json_stringn_nocheck(plain ? (const char *)bytes.data : "", plain);
    for (size_t at = 0; at < bytes.length;) {
        size_t start = at;
        uint32_t code = bfz_utf8_next(bytes, &at);
        if (code == 0 || code >> 8 == BFZ_RAW_BYTE >> 8)
            bfz_buffer_add_text(&text, "\xef\xbf\xbd");
        else
            bfz_buffer_add(&text, bfz_bytes_slice(bytes, start, at - start));
    }
    return take_string(&text);
}

json_t *bfz_json_take(struct bfz_buffer *text)
{
    json_t *string = bfz_json_text(bfz_buffer_bytes(text));
    bfz_json_release(text);
    return string;
}

json_t *bfz_json_hex(struct bfz_bytes bytes)
{
    struct bfz_buffer text = {0};
    bfz_buffer_add_hex(&text, bytes);
    return take_string(&text);
}

json_t *bfz_json_push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static int append_text(const char *text, size_t length, void *out)
{
    return bfz_buffer_append(out, text, length) ? 0 : -1;
}

void bfz_json_write(struct bfz_buffer *out, json_t *value)
{
    /* Only ASCII, so that no C1 control from a target reaches a terminal. */
    size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY;
    bool is_written = value && json_dump_callback(value, append_text, out, flags) == 0;
    if (!is_written || has_lacked_memory)
        out->failed = true;
    has_lacked_memory = false;
    json_decref(value);
}

void bfz_json_write_line(struct bfz_buffer *out, json_t *value)
{
    bfz_json_write(out, value);
    bfz_buffer_add_byte(out, '\n');
}
