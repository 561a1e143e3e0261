#include "record/json.h"

#include <setjmp.h>
#include <stdlib.h>

#include "core/basics/value.h"

/* jansson's allocator has no context, so these two are the thread's. */
static _Thread_local bool has_lacked_memory;
static _Thread_local jmp_buf *parser_exit;

/* jansson passes over some of its failed allocations: its writer may leave a key out, and its parser a character. */
static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory && parser_exit)
        longjmp(*parser_exit, 1);
    has_lacked_memory |= !memory;
    return memory;
}

__attribute__((constructor)) static void watch_allocations(void)
{
    json_set_alloc_funcs(allocate, free);
}

json_t *bfz_json_parse(struct bfz_bytes text, size_t flags, struct bfz_error *error)
{
    jmp_buf here;
    if (setjmp(here) != 0) {
        parser_exit = NULL;
        bfz_fail_memory(error);
        return NULL;
    }
    parser_exit = &here;
    json_t *value = json_loadb((const char *)text.data, text.length, flags, NULL);
    parser_exit = NULL;
    return value;
}

void bfz_json_release(struct bfz_buffer *buffer)
{
    has_lacked_memory |= buffer->failed;
    bfz_buffer_release(buffer);
}

static json_t *take_string(struct bfz_buffer *text)
{
    const char *data = bfz_buffer_text(text);
    json_t *string = json_stringn_nocheck(data, text->length * !text->failed);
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
        bfz_buffer_add(&text, code == 0 || code >> 8 == BFZ_RAW_BYTE >> 8 ? bfz_bytes_from_text("\xef\xbf\xbd")
                                                                          : bfz_bytes_slice(bytes, start, at - start));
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
    out->failed |=
        !value || json_dump_callback(value, append_text, out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY) != 0;
    out->failed |= has_lacked_memory;
    has_lacked_memory = false;
    json_decref(value);
}

void bfz_json_write_line(struct bfz_buffer *out, json_t *value)
{
    bfz_json_write(out, value);
    bfz_buffer_add_byte(out, '\n');
}
