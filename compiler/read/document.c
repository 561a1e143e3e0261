#include "read/document.h"

#include <jansson.h>
#include <yaml.h>

#include "base/map.h"

/* Each level of blocks is a mapping and a sequence. */
enum { MAX_HEIGHT = 2 * BFZC_MAX_NESTING + 8 };

struct loader {
    struct bfzc_context *context;
    const struct bfzc_source *source;
    struct bfz_bytes text; /* what libyaml reads: as long as the source, with everything at the same offset */
    bool is_json;
    size_t comment; /* the offset of the first comment in JSON, or BFZ_NOT_FOUND */
    yaml_parser_t parser;
    yaml_event_t event;
    struct bfzc_map anchors;
    struct bfzc_map keys; /* the last mapping that had each */
    /* libyaml counts characters; this follows it through the text to find the bytes. */
    yaml_mark_t mark;
    size_t offset;
    bool failed;
};

static void loader_release(void *data)
{
    struct loader *loader = data;
    yaml_event_delete(&loader->event);
    yaml_parser_delete(&loader->parser);
}

/* The bytes of the line break that `text` starts with, or 0. libyaml follows YAML 1.1, which has six. */
static size_t break_length(const char *text)
{
    static const char *const breaks[] = {"\r\n", "\n", "\r", "\xc2\x85", "\xe2\x80\xa8", "\xe2\x80\xa9"};
    for (size_t i = 0; (*text < ' ' || *text > '~') && i < BFZ_COUNT_OF(breaks); i++) {
        if (strncmp(text, breaks[i], strlen(breaks[i])) == 0)
            return strlen(breaks[i]);
    }
    return 0;
}

static uint32_t offset_of(struct loader *loader, yaml_mark_t mark)
{
    struct bfz_bytes text = loader->text;
    yaml_mark_t *at = &loader->mark;
    if (mark.line < at->line || (mark.line == at->line && mark.column < at->column)) {
        *at = (yaml_mark_t){0};
        loader->offset = 0;
    }
    while (loader->offset < text.length &&
           (at->line < mark.line || (at->line == mark.line && at->column < mark.column))) {
        size_t line_end = break_length((const char *)text.data + loader->offset);
        loader->offset += BFZ_MAX(line_end, 1);
        while (loader->offset < text.length && (text.data[loader->offset] & 0xc0) == 0x80)
            loader->offset++;
        if (line_end) {
            at->line++;
            at->column = 0;
        } else {
            at->column++;
        }
    }
    return (uint32_t)loader->offset;
}

static void report(struct loader *loader, uint32_t at, const char *message)
{
    bfzc_error(loader->context, (struct bfzc_span){loader->source, at, at}, "syntax", "%s", message);
    loader->context->incomplete = loader->failed = true;
}

static const char no_comments[] = "JSON has no comments; put the text in a \"comment\" key";

/* Reports the first thing that is not JSON. False if there is none. */
static bool report_as_json(struct loader *loader)
{
    struct bfz_bytes text = loader->source->text;
    json_error_t error;
    json_t *document = json_loadb((const char *)text.data, text.length,
                                  JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    bool is_sound = document != NULL;
    json_decref(document);
    bfzc_check_memory(loader->context);
    if (is_sound)
        return false;
    /* jansson's position is just past what it has read. */
    uint32_t at = (uint32_t)BFZ_MAX(error.position - 1, 0);
    if (json_error_code(&error) == json_error_premature_end_of_input)
        at = (uint32_t)text.length;
    if (loader->comment <= at)
        report(loader, (uint32_t)loader->comment, no_comments);
    else
        report(loader, at, error.text);
    return true;
}

/* `message` is in YAML's words, so for JSON it is the last resort. */
static void refuse(struct loader *loader, uint32_t at, const char *message)
{
    if (!loader->is_json || !report_as_json(loader))
        report(loader, at, message);
}

static bool advance(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (loader->failed || yaml_parser_parse(&loader->parser, &loader->event))
        return !loader->failed;
    /* A few of its failed allocations leave no error at all. */
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        bfzc_out_of_memory(loader->context);
    uint32_t at =
        parser->error == YAML_READER_ERROR ? (uint32_t)parser->problem_offset : offset_of(loader, parser->problem_mark);
    bool is_tab = at < loader->source->text.length && loader->source->text.data[at] == '\t';
    refuse(loader, at,
           is_tab ? "YAML is indented with spaces, not tabs"
                  : bfzc_format(loader->context, "%s%s%s", parser->problem, parser->context ? " " : "",
                                parser->context ? parser->context : ""));
    return false;
}

const struct bfzc_datum *bfzc_datum_get(const struct bfzc_datum *mapping, const char *key)
{
    const struct bfzc_datum *entry = mapping->shape == BFZC_MAPPING ? mapping->first : NULL;
    while (entry && strcmp(bfzc_datum_text(entry->key), key) != 0)
        entry = entry->next;
    return entry;
}

bool bfzc_datum_has_shape(struct bfzc_context *context, const struct bfzc_datum *datum, unsigned shape)
{
    static const char *const shapes[] = {"a single value", "a list", "a mapping"};
    if (datum->shape != shape) {
        bfzc_error(context, datum->span, "wrong-type", "expected %s, not %s", shapes[shape], shapes[datum->shape]);
        context->incomplete = true;
    }
    return datum->shape == shape;
}

static struct bfzc_datum *load_datum(struct loader *loader, unsigned depth);

/* Notes that the mapping has the key, and returns whether it had before. */
static bool is_repeated(struct loader *loader, struct bfzc_datum *mapping, const struct bfzc_datum *key)
{
    void **last = bfzc_map_slot(loader->context, &loader->keys, 0, key->text);
    bool had_it = *last == mapping;
    *last = mapping;
    return had_it;
}

/* `<<: *other` adds the keys of another mapping that this one lacks. */
static void merge(struct loader *loader, struct bfzc_datum *mapping, const struct bfzc_datum *other)
{
    if (other->shape == BFZC_SCALAR)
        refuse(loader, other->span.start, "'<<' takes a mapping");
    for (const struct bfzc_datum *entry = other->first; entry; entry = entry->next) {
        if (other->shape == BFZC_SEQUENCE) {
            merge(loader, mapping, entry);
        } else if (!is_repeated(loader, mapping, entry->key)) {
            struct bfzc_datum *copy = BFZC_NEW(loader->context, struct bfzc_datum);
            bfzc_spend(loader->context, other->span, BFZC_QUOTA_DATA, 1);
            *copy = *entry;
            copy->next = mapping->first;
            mapping->first = copy;
        }
    }
}

/* Once a mapping is whole, no other comes between its keys. */
static void resolve_keys(struct loader *loader, struct bfzc_datum *mapping)
{
    const struct bfzc_datum *merged = NULL;
    for (const struct bfzc_datum **link = &mapping->first; *link;) {
        const struct bfzc_datum *key = (*link)->key;
        if (is_repeated(loader, mapping, key)) {
            bfzc_error(loader->context, key->span, "duplicate", "the key '%s' is given twice", bfzc_datum_text(key));
        } else if (key->is_plain && strcmp(bfzc_datum_text(key), "<<") == 0) {
            merged = *link;
        } else {
            link = &((struct bfzc_datum *)*link)->next;
            continue;
        }
        *link = (*link)->next;
    }
    if (merged)
        merge(loader, mapping, merged);
}

/* In .bfz `\xff` is one byte. In YAML it is a character, which takes two. `scalar` must be the event in hand. */
static void warn_of_wide_escape(struct loader *loader, const struct bfzc_datum *scalar)
{
    enum { ESCAPE_LENGTH = 4 };
    const yaml_event_t *event = &loader->event;
    if (loader->is_json || event->type != YAML_SCALAR_EVENT ||
        event->data.scalar.style != YAML_DOUBLE_QUOTED_SCALAR_STYLE)
        return;
    const char *text = (const char *)loader->text.data;
    for (uint32_t at = scalar->span.start; at + ESCAPE_LENGTH < scalar->span.end; at++) {
        if (text[at] != '\\')
            continue;
        if (text[at + 1] == 'x' && bfz_hex_digit(text[at + 2]) >= 8) {
            const char *digits = text + at + 2;
            bfzc_warning(
                loader->context, (struct bfzc_span){loader->source, at, at + ESCAPE_LENGTH}, "yaml-escape",
                "in YAML '\\x%.2s' is a character, which is two bytes in UTF-8; for one byte use a _hex key, or "
                "single quotes around a pattern; for the character write '\\u00%.2s'",
                digits, digits);
            return;
        }
        /* An escaped backslash starts no escape. */
        at++;
    }
}

static void load_members(struct loader *loader, struct bfzc_datum *datum, unsigned depth)
{
    const struct bfzc_datum **end = &datum->first;
    while (advance(loader) && loader->event.type != YAML_SEQUENCE_END_EVENT &&
           loader->event.type != YAML_MAPPING_END_EVENT) {
        struct bfzc_datum *key = datum->shape == BFZC_MAPPING ? load_datum(loader, depth + 1) : NULL;
        if (key && key->shape != BFZC_SCALAR)
            refuse(loader, key->span.start, "a key must be a word");
        if (key && loader->comment >= key->span.start && loader->comment < key->span.end)
            report(loader, (uint32_t)loader->comment, no_comments);
        if (key && !advance(loader))
            return;
        struct bfzc_datum *member = load_datum(loader, depth + 1);
        if (!key || strcmp(bfzc_datum_text(key), "comment") != 0)
            warn_of_wide_escape(loader, member);
        member->key = key;
        datum->weight += member->weight + (key ? key->weight : 0);
        datum->bytes += member->bytes + (key ? key->bytes : 0);
        datum->height = BFZ_MAX(datum->height, member->height + 1);
        *end = member;
        end = &member->next;
    }
    if (datum->shape == BFZC_MAPPING)
        resolve_keys(loader, datum);
}

/* jansson reads a string that libyaml was only shown the outline of. */
static struct bfz_bytes json_string_at(struct loader *loader, struct bfzc_span span)
{
    struct bfzc_context *context = loader->context;
    json_error_t error;
    json_t *string = json_loadb((const char *)loader->source->text.data + span.start, span.end - span.start,
                                JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    bool is_read = string != NULL;
    struct bfz_bytes text =
        bfz_arena_copy(&context->arena, bfz_bytes_of(json_string_value(string), json_string_length(string)));
    json_decref(string);
    if (context->arena.failed)
        bfzc_out_of_memory(context);
    if (!is_read)
        report(loader, span.start + (uint32_t)BFZ_MAX(error.position - 1, 0), error.text);
    return text;
}

static struct bfz_bytes scalar_text(struct loader *loader, struct bfzc_span span)
{
    const yaml_event_t *event = &loader->event;
    if (loader->is_json && event->data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE &&
        memcmp(loader->text.data + span.start, loader->source->text.data + span.start, span.end - span.start) != 0)
        return json_string_at(loader, span);
    return bfzc_copy(loader->context, bfz_bytes_of(event->data.scalar.value, event->data.scalar.length));
}

static struct bfzc_datum *load_datum(struct loader *loader, unsigned depth)
{
    struct bfzc_context *context = loader->context;
    const yaml_event_t *event = &loader->event;
    struct bfzc_datum *datum = BFZC_NEW(context, struct bfzc_datum);
    uint32_t start = offset_of(loader, event->start_mark);
    struct bfzc_span span = {loader->source, start, offset_of(loader, event->end_mark)};
    *datum = (struct bfzc_datum){.span = span, .text = bfz_bytes_from_text(""), .weight = 1};
    const yaml_char_t *anchor = NULL;
    if (event->type == YAML_ALIAS_EVENT) {
        const struct bfzc_datum *named =
            bfzc_map_get(&loader->anchors, 0, bfz_bytes_from_text((const char *)event->data.alias.anchor));
        if (named)
            *datum = *named;
        else
            refuse(loader, start, "this alias names no finished anchor; quote a value that starts with '*'");
        datum->next = NULL;
    } else if (event->type == YAML_SCALAR_EVENT) {
        anchor = event->data.scalar.anchor;
        datum->text = scalar_text(loader, span);
        datum->bytes = (uint32_t)datum->text.length;
        datum->is_plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        if (event->data.scalar.tag && strcmp((const char *)event->data.scalar.tag, YAML_STR_TAG) != 0)
            refuse(loader, start,
                   "tags are not read; quote a value that starts with '!', and give binary data in a _hex key");
    } else {
        datum->shape = event->type == YAML_MAPPING_START_EVENT ? BFZC_MAPPING : BFZC_SEQUENCE;
        anchor = datum->shape == BFZC_MAPPING ? event->data.mapping_start.anchor : event->data.sequence_start.anchor;
    }
    bfzc_spend(context, span, BFZC_QUOTA_DATA, datum->weight);
    if (event->type == YAML_ALIAS_EVENT)
        bfzc_spend(context, span, BFZC_QUOTA_VALUE_BYTES, datum->bytes);
    if (depth + datum->height > MAX_HEIGHT)
        bfzc_over_limit(context, span, "blocks are nested more than %d deep", BFZC_MAX_NESTING);
    struct bfz_bytes name =
        anchor ? bfzc_copy(context, bfz_bytes_from_text((const char *)anchor)) : bfz_bytes_of(NULL, 0);
    if (event->type == YAML_MAPPING_START_EVENT || event->type == YAML_SEQUENCE_START_EVENT)
        load_members(loader, datum, depth);
    if (name.length)
        *bfzc_map_slot(context, &loader->anchors, 0, name) = datum;
    return datum;
}

/* libyaml reads JSON, and gives locations, but it is YAML 1.1: it refuses tabs, surrogate pairs, some characters and a
 * colon on the line after its key, and folds line breaks that JSON does not have. This hides all those from it. */
static struct bfz_bytes json_as_yaml(struct bfzc_context *context, struct bfz_bytes json)
{
    char *text = (char *)bfzc_copy(context, json).data;
    bool in_string = false;
    for (size_t at = 0; at < json.length; at++) {
        if (in_string && text[at] == '\\' && at + 1 < json.length) {
            memset(text + at++, '_', 2);
        } else if (text[at] == '"') {
            char *next = text + at + 1 + strspn(text + at + 1, " \t\r\n");
            in_string = !in_string;
            if (!in_string && *next == ':') {
                *next = ' ';
                text[at + 1] = ':';
            }
        } else if (in_string && (text[at] < ' ' || text[at] > '~')) {
            text[at] = '_';
        } else if (text[at] == '\t') {
            text[at] = ' ';
        }
    }
    return bfz_bytes_of(text, json.length);
}

/* The first line or block comment outside a string, or BFZ_NOT_FOUND. `outline` is from json_as_yaml, which leaves no
 * escaped quotes. */
static size_t find_comment(struct bfz_bytes outline)
{
    const char *text = (const char *)outline.data;
    bool in_string = false;
    for (size_t at = 0; at + 1 < outline.length; at++) {
        if (text[at] == '"')
            in_string = !in_string;
        bool opens = !in_string && text[at] == '/' && (text[at + 1] == '/' || text[at + 1] == '*');
        bool follows_scheme = at > 1 && text[at - 1] == ':' && text[at - 2] != '"';
        if (opens && !follows_scheme)
            return at;
    }
    return BFZ_NOT_FOUND;
}

const struct bfzc_datum *bfzc_document_load(struct bfzc_context *context, const struct bfzc_source *source,
                                            bool is_json)
{
    struct loader *loader = BFZC_NEW(context, struct loader);
    struct bfz_bytes text = is_json ? json_as_yaml(context, source->text) : source->text;
    loader->context = context;
    loader->source = source;
    loader->text = text;
    loader->is_json = is_json;
    loader->comment = is_json ? find_comment(text) : BFZ_NOT_FOUND;
    if (!yaml_parser_initialize(&loader->parser))
        bfzc_out_of_memory(context);
    bfzc_on_release(context, loader_release, loader);
    yaml_parser_set_input_string(&loader->parser, text.data, text.length);

    const struct bfzc_datum *root = NULL;
    while (advance(loader) && loader->event.type != YAML_STREAM_END_EVENT) {
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (root)
            refuse(loader, offset_of(loader, loader->event.start_mark),
                   "a definition is one document, and this starts another");
        else if (advance(loader))
            root = load_datum(loader, 0);
    }
    if (!root && !loader->failed)
        report(loader, 0, "the file is empty");
    if (loader->failed)
        return NULL;
    if (loader->comment != BFZ_NOT_FOUND) {
        uint32_t at = (uint32_t)loader->comment;
        bfzc_warning(context, (struct bfzc_span){source, at, at + 2}, "json-comment",
                     "JSON has no comments, so this is read as part of a value; put the text in a \"comment\" key");
    }
    return root;
}
