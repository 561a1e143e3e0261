/* Which field a name means. */
#include "check/check.h"
#include "core/cases/id.h"

/* The nodes that have one name; a second makes it ambiguous from afar. */
struct bearers {
    uint32_t first, second;
};

const char *bfzc_full_name(struct bfzc_program *program, const struct bfzc_message *message, uint32_t node)
{
    program->context->text.length = 0;
    bfz_name_write(message->nodes, node, &program->context->text);
    return (const char *)bfzc_take_text(program->context).data;
}

void bfzc_declare_name(struct bfzc_program *program, struct bfzc_message *message, uint32_t node, struct bfzc_span span)
{
    struct bfzc_context *context = program->context;
    uint32_t parent = message->nodes[node].parent;
    struct bfz_bytes name = bfz_bytes_from_text(message->nodes[node].name);
    void **child = bfzc_map_slot(context, &message->children, parent, name);
    if (*child) {
        bfzc_error(context, span, "duplicate", "'%s' already has a field named '%s'", message->nodes[parent].name,
                   message->nodes[node].name);
        return;
    }
    uint32_t *index = *child = BFZC_NEW(context, uint32_t);
    *index = node;
    void **slot = bfzc_map_slot(context, &message->names, 0, name);
    if (!*slot)
        *slot = BFZC_NEW(context, struct bearers);
    struct bearers *bearers = *slot;
    if (bearers->first)
        bearers->second = node;
    else
        bearers->first = node;
}

static struct bfz_bytes take_part(struct bfz_bytes *rest)
{
    struct bfz_bytes part = bfz_bytes_slice(*rest, 0, bfz_bytes_find(*rest, bfz_bytes_from_text(".")));
    *rest = bfz_bytes_slice(*rest, part.length + 1, SIZE_MAX);
    return part;
}

static bool find_child(const struct bfzc_message *message, struct bfz_bytes name, uint32_t *node)
{
    const uint32_t *child = bfzc_map_get(&message->children, *node, name);
    *node = child ? *child : *node;
    return child != NULL;
}

static bool refuse_name(struct bfzc_program *program, const struct bfzc_message *message, const struct bfzc_expr *name,
                        struct bfz_bytes part, const char *owner)
{
    struct bfzc_context *context = program->context;
    struct bfz_guess guess = {.typed = (const char *)bfzc_copy(context, part).data};
    const char *hint = "";
    if (context->incomplete) {
        context->error_count++;
        return false;
    }
    bfzc_map_offer_keys(context, &message->names, &guess);
    if (bfzc_map_get(&program->variable_names, 0, part))
        hint = bfzc_format(context, "; did you mean '$%s'?", guess.typed);
    else if (message->sent && bfzc_map_get(&message->sent->names, 0, part))
        hint = bfzc_format(context, "; did you mean 'sent.%s'?", guess.typed);
    bfzc_error(context, name->span, "unknown-field", "'%s' has no field named '%s'%s", owner, guess.typed,
               *hint ? hint : bfzc_guess_hint(context, &guess));
    return false;
}

static bool find_start(struct bfzc_program *program, const struct bfzc_message *message, const struct bfzc_expr *name,
                       struct bfz_bytes part, uint32_t *node)
{
    for (uint32_t scope = name->scope;; scope = message->nodes[scope].parent) {
        *node = scope;
        if (find_child(message, part, node))
            return true;
        if (scope == 0)
            break;
    }
    const struct bearers *bearers = bfzc_map_get(&message->names, 0, part);
    if (!bearers || bearers->second) {
        if (bfz_bytes_equal(part, bfz_bytes_from_text(message->nodes->name)))
            return true;
        if (!bearers)
            return refuse_name(program, message, name, part, message->nodes->name);
        bfzc_error(program->context, name->span, "ambiguous-name",
                   "this could mean '%s' or '%s'; write more of the name",
                   bfzc_full_name(program, message, bearers->first), bfzc_full_name(program, message, bearers->second));
        return false;
    }
    *node = bearers->first;
    return true;
}

bool bfzc_resolve(struct bfzc_program *program, const struct bfzc_message *message, const struct bfzc_expr *name,
                  uint32_t *node)
{
    struct bfz_bytes rest = name->text;
    if (name->kind != BFZC_EXPR_NAME || !message) {
        if (name->kind != BFZC_EXPR_BROKEN)
            bfzc_error(program->context, name->span, message ? "wrong-type" : "not-constant",
                       message ? "expected the name of a field" : "this must be a constant; text takes double quotes");
        return false;
    }
    if (!find_start(program, message, name, take_part(&rest), node))
        return false;
    while (rest.length) {
        struct bfz_bytes part = take_part(&rest);
        if (!find_child(message, part, node))
            return refuse_name(program, message, name, part, message->nodes[*node].name);
    }
    return true;
}
