/* A tree as a .bfz file. */
#include "base/kinds.h"
#include "convert/write/write.h"

struct writer {
    struct bfzc_context *context;
    struct bfz_buffer *out;
};

/* Of the items that start with a fixed word. */
static const char *const keywords[BFZC_ITEM_CHAIN + 1] = {
    [BFZC_ITEM_SLOT] = "...",          [BFZC_ITEM_REPLY] = "reply",
    [BFZC_ITEM_GREETING] = "greeting", [BFZC_ITEM_EXPECT] = "expect",
    [BFZC_ITEM_FORBID] = "forbid",     [BFZC_ITEM_CAPTURE] = "capture",
    [BFZC_ITEM_PROTOCOL] = "protocol", [BFZC_ITEM_START_TLS] = "start_tls",
    [BFZC_ITEM_TARGET] = "target",     [BFZC_ITEM_ENDIAN] = "endian",
    [BFZC_ITEM_VAR] = "var",           [BFZC_ITEM_INCLUDE] = "include",
    [BFZC_ITEM_SOURCE] = "source",     [BFZC_ITEM_DICTIONARY] = "dictionary",
    [BFZC_ITEM_HOOKS] = "hooks",       [BFZC_ITEM_DEFINE] = "define",
    [BFZC_ITEM_REQUEST] = "request",   [BFZC_ITEM_PROBE] = "probe",
    [BFZC_ITEM_SESSION] = "session",
};

/* The options that are written before the brackets, in this order. */
static const char *const clauses[] = {"if", "for", NULL};

static bool has_body(const struct bfzc_item *item)
{
    const struct bfzc_kind *kind = item->kind == BFZC_ITEM_FIELD ? bfzc_kind_find(item->word) : NULL;
    return (kind && kind->value_type == BFZC_TYPE_NONE) || (item->children && item->kind != BFZC_ITEM_INCLUDE) ||
           item->kind == BFZC_ITEM_DEFINE || item->kind == BFZC_ITEM_REQUEST || item->kind == BFZC_ITEM_SESSION;
}

static void write_options(struct bfz_buffer *out, const struct bfzc_option *options, unsigned indent)
{
    bool is_open = false;
    for (const char *const *clause = clauses; *clause; clause++) {
        for (const struct bfzc_option *option = options; option; option = option->next) {
            if (option->value && strcmp(option->name, *clause) == 0) {
                bfz_buffer_printf(out, " %s ", *clause);
                bfzc_write_expr(out, option->value, indent);
            }
        }
    }
    for (const struct bfzc_option *option = options; option; option = option->next) {
        if (bfzc_word_find(clauses, option->name) >= 0)
            continue;
        bfz_buffer_printf(out, "%s%s%s", is_open ? ", " : " [", option->name, option->value ? " = " : "");
        if (option->value)
            bfzc_write_expr(out, option->value, indent);
        is_open = true;
    }
    bfz_buffer_add_text(out, is_open ? "]" : "");
}

static void write_chain(struct bfz_buffer *out, const struct bfzc_expr *steps, unsigned indent)
{
    for (const struct bfzc_expr *step = steps->operands; step; step = step->next) {
        for (const struct bfzc_expr *name = step->operands; name; name = name->next)
            bfz_buffer_printf(out, "%s%s", bfzc_expr_text(name), name->next ? ", " : "");
        if (step->next && indent && bfzc_last_line_length(out) > BFZC_LINE_COLUMNS * 3 / 4)
            bfz_buffer_printf(out, " ->\n%*s", indent, "");
        else if (step->next)
            bfz_buffer_add_text(out, " -> ");
    }
}

static void write_head(const struct writer *writer, const struct bfzc_item *item, unsigned indent)
{
    struct bfz_buffer *out = writer->out;
    bool names_variable = item->kind == BFZC_ITEM_VAR || item->kind == BFZC_ITEM_CAPTURE;
    if (item->name && !names_variable && (bfzc_word_find(clauses, item->name) >= 0 || strcmp(item->name, "in") == 0))
        bfzc_error(writer->context, item->name_span, "bad-name", "'%s' cannot be a name in a .bfz file; rename it",
                   item->name);
    bfz_buffer_printf(out, "%s%s", item->is_const ? "const " : "", keywords[item->kind] ? keywords[item->kind] : "");
    if (item->word && item->kind != BFZC_ITEM_SLOT)
        bfz_buffer_printf(out, "%s%s", keywords[item->kind] ? " " : "", item->word);
    if (item->name)
        bfz_buffer_printf(out, " %s%s", names_variable ? "$" : "", item->name);
    if (item->kind == BFZC_ITEM_DEFINE || item->kind == BFZC_ITEM_PLACEMENT) {
        bfzc_write_list(out, bfzc_expr_items(item->value), indent);
    } else if (item->value) {
        bfz_buffer_add_text(out, item->kind == BFZC_ITEM_FIELD || names_variable ? " = " : " ");
        bfzc_write_expr(out, item->value, indent);
    }
}

/* An item up to its body or semicolon. */
static void write_opening(const struct writer *writer, const struct bfzc_item *item, unsigned indent)
{
    if (bfzc_item_is_literal(item))
        bfzc_write_expr(writer->out, item->value, indent);
    else if (item->kind == BFZC_ITEM_CHAIN)
        write_chain(writer->out, item->value, indent);
    else
        write_head(writer, item, indent);
    write_options(writer->out, item->options, indent);
}

/* Writes a short body of plain members on the opening's line, or returns false and writes nothing. */
static bool write_short_body(const struct writer *writer, const struct bfzc_item *item)
{
    enum { MOST_MEMBERS = 3 };
    size_t start = writer->out->length;
    const struct bfzc_item *member = item->children;
    for (int i = 0; i < MOST_MEMBERS && member && !member->comment && !has_body(member); i++, member = member->next) {
        bfz_buffer_add_byte(writer->out, ' ');
        write_opening(writer, member, 0);
        bfz_buffer_add_byte(writer->out, ';');
    }
    bfz_buffer_add_text(writer->out, item->children ? " }" : "}");
    if (!member && bfzc_last_line_length(writer->out) <= BFZC_LINE_COLUMNS)
        return true;
    writer->out->length = start;
    return false;
}

static void write_item(const struct writer *writer, const struct bfzc_item *item, unsigned indent)
{
    struct bfz_buffer *out = writer->out;
    bfzc_write_comment(out, item->comment, indent);
    bfz_buffer_printf(out, "%*s", indent, "");
    write_opening(writer, item, indent + BFZC_INDENT_COLUMNS);
    bfz_buffer_add_text(out, has_body(item) ? " {" : ";");
    if (has_body(item) && (indent == 0 || !write_short_body(writer, item))) {
        bfz_buffer_add_byte(out, '\n');
        for (const struct bfzc_item *member = item->children; member; member = member->next)
            write_item(writer, member, indent + BFZC_INDENT_COLUMNS);
        bfz_buffer_printf(out, "%*s}", indent, "");
    }
    bfz_buffer_add_byte(out, '\n');
}

void bfzc_write_bfz(struct bfzc_context *context, const struct bfzc_item *items, struct bfz_buffer *out)
{
    const struct writer writer = {context, out};
    for (const struct bfzc_item *item = items; item; item = item->next) {
        write_item(&writer, item, 0);
        if (item->next && (has_body(item) || has_body(item->next) || item->next->comment))
            bfz_buffer_add_byte(out, '\n');
    }
}
