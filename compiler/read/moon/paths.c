/* moon-boofuzz's references, which may point forward, and to nodes that have other names here. */
#include <stdlib.h>

#include "read/moon/moon.h"

struct reference {
    const struct bfzc_datum *path;
    struct bfzc_expr *name, *compared;
};

const struct bfzc_moon_node *bfzc_moon_add_node(struct bfzc_moon_paths *paths, const struct bfzc_datum *datum,
                                                const char *their_path, const char *path, const struct bfzc_item *item)
{
    struct bfzc_moon_node *node = BFZC_NEW(paths->context, struct bfzc_moon_node);
    void **slot = bfzc_map_slot(paths->context, &paths->nodes, 0, bfz_bytes_from_text(their_path));
    if (*slot)
        bfzc_error(paths->context, datum->span, "duplicate", "there already is a node '%s'", their_path);
    *node = (struct bfzc_moon_node){path, item, (uint32_t)paths->nodes.count};
    *slot = node;
    return node;
}

struct bfzc_expr *bfzc_moon_refer(struct bfzc_moon_paths *paths, const struct bfzc_datum *path,
                                  struct bfzc_expr *compared)
{
    struct bfzc_expr *name = bfzc_expr_new(paths->context, BFZC_EXPR_BROKEN, path ? path->span : BFZC_NOWHERE);
    if (path)
        *BFZC_ADD(paths->context, &paths->references, struct reference) = (struct reference){path, name, compared};
    return name;
}

/* An integer is better compared with numbers: they read well, and the structure stage can make the condition true. */
static void compare_as_numbers(const struct bfzc_builder *builder, const struct bfzc_item *field,
                               struct bfzc_expr *values)
{
    size_t size = field->word && field->word[0] == 'u' ? strtoul(field->word + 1, NULL, 10) / 8 : 0;
    bool is_big = false;
    for (const struct bfzc_option *option = field->options; option && !is_big; option = option->next)
        is_big = strcmp(option->name, "endian") == 0;
    for (struct bfzc_expr *value = values; size && value; value = value->next) {
        struct bfzc_expr *next = value->next;
        if (value->text.length == size)
            *value = *bfzc_make_number(builder, bfzc_moon_integer(value->text, is_big));
        value->next = next;
    }
}

void bfzc_moon_resolve(const struct bfzc_moon_paths *paths)
{
    struct bfzc_context *context = paths->context;
    for (size_t i = 0; i < paths->references.count; i++) {
        const struct reference *reference = (const struct reference *)paths->references.items + i;
        const struct bfzc_moon_node *node = bfzc_map_get(&paths->nodes, 0, reference->path->text);
        struct bfz_guess guess = {.typed = bfzc_datum_text(reference->path)};
        if (node) {
            reference->name->kind = BFZC_EXPR_NAME;
            reference->name->text = bfz_bytes_from_text(node->path);
            compare_as_numbers(&(struct bfzc_builder){context, reference->path->span, NULL}, node->item,
                               reference->compared);
            continue;
        }
        bfzc_map_offer_keys(context, &paths->nodes, &guess);
        bfzc_error(context, reference->path->span, "unknown-field", "there is no node '%s'%s", guess.typed,
                   guess.best ? bfzc_guess_hint(context, &guess) : "; a path starts with the request's name");
    }
}
