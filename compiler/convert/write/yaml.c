/* A document as YAML. libyaml writes each value; the lines are laid out here, since it cannot write comments. */
#include <ctype.h>
#include <strings.h>
#include <yaml.h>

#include "convert/write/write.h"

enum { STEP = 2 };

struct writer {
    struct bfzc_context *context;
    struct bfz_buffer *out;
};

static const char *comment_of(const json_t *value)
{
    return json_string_value(json_object_get(value, "comment"));
}

/* Whether YAML's own rules, and so an editor's, take it for a string when it has no quotes. */
static bool may_be_plain(const char *text)
{
    static const char *const others[] = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"};
    for (size_t i = 0; i < BFZ_COUNT_OF(others); i++) {
        if (strcasecmp(text, others[i]) == 0)
            return false;
    }
    return isalpha((unsigned char)text[0]) && !strpbrk(text, "\r\n\t") && text[strlen(text) - 1] != ' ';
}

static bool emit_scalar(yaml_emitter_t *emitter, const char *text, bool is_plain)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1,
                                        is_plain ? YAML_ANY_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE) &&
           yaml_emitter_emit(emitter, &event);
}

/* In a mapping of variables `comment` is a variable's name. */
static bool is_comment(const char *key, bool holds_names)
{
    return !holds_names && strcmp(key, "comment") == 0;
}

static bool key_holds_names(const char *key)
{
    return strcmp(key, "vars") == 0 || strncmp(key, "capture", strlen("capture")) == 0;
}

static bool emit_value(yaml_emitter_t *emitter, json_t *value, bool holds_names)
{
    yaml_event_t event;
    const char *key;
    json_t *member;
    char digits[24];
    bool ok = true;
    if (json_is_array(value)) {
        ok = yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_FLOW_SEQUENCE_STYLE) &&
             yaml_emitter_emit(emitter, &event);
        for (size_t i = 0; i < json_array_size(value); i++)
            ok = ok && emit_value(emitter, json_array_get(value, i), false);
        return ok && yaml_sequence_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
    }
    if (json_is_object(value)) {
        ok = yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_FLOW_MAPPING_STYLE) &&
             yaml_emitter_emit(emitter, &event);
        json_object_foreach(value, key, member)
        {
            if (!is_comment(key, holds_names))
                ok = ok && emit_scalar(emitter, key, true) && emit_value(emitter, member, key_holds_names(key));
        }
        return ok && yaml_mapping_end_event_initialize(&event) && yaml_emitter_emit(emitter, &event);
    }
    if (json_is_string(value))
        return emit_scalar(emitter, json_string_value(value), may_be_plain(json_string_value(value)));
    if (!json_is_integer(value))
        return emit_scalar(emitter, json_is_true(value) ? "true" : "false", true);
    snprintf(digits, sizeof digits, "%lld", (long long)json_integer_value(value));
    return emit_scalar(emitter, digits, true);
}

static int append_output(void *out, unsigned char *text, size_t length)
{
    return bfz_buffer_append(out, text, length);
}

/* Writes a value on one line, and ends the line. */
static void write_flow(const struct writer *writer, json_t *value, bool holds_names)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        bfzc_out_of_memory(writer->context);
    yaml_emitter_set_output(&emitter, append_output, writer->out);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_set_unicode(&emitter, 1);
    bool ok = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) && yaml_emitter_emit(&emitter, &event) &&
              yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
              yaml_emitter_emit(&emitter, &event) && emit_value(&emitter, value, holds_names) &&
              yaml_document_end_event_initialize(&event, 1) && yaml_emitter_emit(&emitter, &event) &&
              yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    if (!ok)
        bfzc_out_of_memory(writer->context);
}

static void write_mapping(const struct writer *writer, json_t *mapping, unsigned indent, bool is_list_item);

static void write_list(const struct writer *writer, const json_t *list, unsigned indent, bool has_named_bodies)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *item = json_array_get(list, i);
        bfz_buffer_add_text(writer->out, has_named_bodies && i ? "\n" : "");
        bfzc_write_comment(writer->out, comment_of(item), indent);
        bfz_buffer_printf(writer->out, "%*s- ", indent, "");
        if (has_named_bodies || json_object_get(item, "fields"))
            write_mapping(writer, item, indent + STEP, true);
        else
            write_flow(writer, item, false);
    }
}

/* A list item's first key is on the line of its dash. */
static void write_mapping(const struct writer *writer, json_t *mapping, unsigned indent, bool is_list_item)
{
    const char *key;
    json_t *value;
    json_object_foreach(mapping, key, value)
    {
        if (is_comment(key, false))
            continue;
        bool has_named_bodies = strcmp(key, "requests") == 0 || strcmp(key, "defines") == 0;
        bool is_long_list = has_named_bodies || strcmp(key, "fields") == 0 || strcmp(key, "session") == 0;
        bool is_long = is_long_list || (!key_holds_names(key) && json_object_get(value, "fields"));
        bfz_buffer_add_text(writer->out, indent == 0 && is_long && writer->out->length ? "\n" : "");
        bfzc_write_comment(writer->out, key_holds_names(key) ? NULL : comment_of(value), indent);
        bfz_buffer_printf(writer->out, "%*s%s:%c", is_list_item ? 0 : indent, "", key, is_long ? '\n' : ' ');
        if (is_long_list)
            write_list(writer, value, indent + STEP, has_named_bodies);
        else if (is_long)
            write_mapping(writer, value, indent + STEP, false);
        else
            write_flow(writer, value, key_holds_names(key));
        is_list_item = false;
    }
}

void bfzc_write_yaml(struct bfzc_context *context, json_t *document, struct bfz_buffer *out)
{
    const struct writer writer = {context, out};
    bfzc_write_comment(out, comment_of(document), 0);
    write_mapping(&writer, document, 0, false);
}
