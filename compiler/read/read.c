/* Picks a file's reader, and follows includes. */
#include "read/read.h"

#include <strings.h>

#include "base/map.h"
#include "read/moon/moon.h"

const char *const bfzc_format_words[BFZC_FORMAT_COUNT] = {"bfz", "yaml", "json"};

int bfzc_format_named(const char *extension)
{
    for (int format = 0; format < BFZC_FORMAT_COUNT; format++) {
        if (strcasecmp(extension, bfzc_format_words[format]) == 0)
            return format;
    }
    return strcasecmp(extension, "yml") == 0 ? BFZC_FORMAT_YAML : -1;
}

struct reading {
    struct bfzc_map files; /* by path: a bool that is true while the file is being read */
    unsigned depth;
};

static struct bfzc_item *parse(struct bfzc_context *context, const struct bfzc_source *source, struct bfzc_span span)
{
    int format = bfzc_format_named(bfzc_extension(source->path));
    if (format == BFZC_FORMAT_BFZ)
        return bfzc_read_bfz(context, source);
    if (format < 0) {
        bfzc_error(context, span, "unknown-format", "the name '%s' must end in .bfz, .yaml, .yml or .json",
                   source->path);
        context->incomplete = true;
        return NULL;
    }
    const struct bfzc_datum *root = bfzc_document_load(context, source, format == BFZC_FORMAT_JSON);
    if (!root)
        return NULL;
    return bfzc_datum_get(root, "schema_version") ? bfzc_read_moon(context, root) : bfzc_read_mapping(context, root);
}

/* A file that is included twice counts once. */
static struct bfzc_item *read_source(struct bfzc_context *context, struct reading *reading,
                                     const struct bfzc_source *source, struct bfzc_span span)
{
    if (!source) {
        context->incomplete = true;
        return NULL;
    }
    struct bfz_bytes key = bfz_bytes_from_text(source->path);
    bool *is_open = bfzc_map_get(&reading->files, 0, key);
    if (is_open && *is_open)
        bfzc_error(context, span, "include-cycle", "'%s' includes itself", source->path);
    if (is_open)
        return NULL;
    if (++reading->depth > BFZC_MAX_NESTING)
        bfzc_over_limit(context, span, "includes are nested more than %d deep", BFZC_MAX_NESTING);
    is_open = BFZC_NEW(context, bool);
    *bfzc_map_slot(context, &reading->files, 0, key) = is_open;
    *is_open = true;
    struct bfzc_item *items = parse(context, source, span);
    for (struct bfzc_item *item = items; item; item = item->next) {
        if (item->kind == BFZC_ITEM_INCLUDE && item->value->kind == BFZC_EXPR_BYTES) {
            struct bfzc_span at = item->value->span;
            item->children = read_source(context, reading, bfzc_source_load_named(context, item->value->text, at), at);
        }
    }
    *is_open = false;
    reading->depth--;
    return items;
}

struct bfzc_item *bfzc_read_loaded(struct bfzc_context *context, const struct bfzc_source *source)
{
    struct reading reading = {0};
    return read_source(context, &reading, source, BFZC_NOWHERE);
}

struct bfzc_item *bfzc_read_definition(struct bfzc_context *context, const char *path)
{
    return bfzc_read_loaded(context, bfzc_source_load(context, path, BFZC_NOWHERE));
}
