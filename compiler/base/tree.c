#include "base/tree.h"

#include <ctype.h>

#include "core/basics/value.h"

const struct bfzc_operator bfzc_operators[] = {
    [BFZ_OP_CHOOSE] = {"?", BFZC_BINDS_CHOICE},
    [BFZ_OP_OR] = {"||", 2},
    [BFZ_OP_AND] = {"&&", 3},
    [BFZ_OP_BIT_OR] = {"|", 4},
    [BFZ_OP_BIT_XOR] = {"^", 5},
    [BFZ_OP_BIT_AND] = {"&", 6},
    [BFZ_OP_EQUAL] = {"==", BFZC_BINDS_EQUALITY},
    [BFZ_OP_UNEQUAL] = {"!=", BFZC_BINDS_EQUALITY},
    [BFZ_OP_LESS] = {"<", 8},
    [BFZ_OP_LESS_EQUAL] = {"<=", 8},
    [BFZ_OP_GREATER] = {">", 8},
    [BFZ_OP_GREATER_EQUAL] = {">=", 8},
    [BFZ_OP_SHIFT_LEFT] = {"<<", 9},
    [BFZ_OP_SHIFT_RIGHT] = {">>", 9},
    [BFZ_OP_ADD] = {"+", 10},
    [BFZ_OP_SUBTRACT] = {"-", 10},
    [BFZ_OP_MULTIPLY] = {"*", 11},
    [BFZ_OP_DIVIDE] = {"/", 11},
    [BFZ_OP_REMAINDER] = {"%", 11},
    [BFZ_OP_NOT] = {"!", BFZC_BINDS_PREFIX},
    [BFZ_OP_NEGATE] = {"-", BFZC_BINDS_PREFIX},
    [BFZ_OP_INVERT] = {"~", BFZC_BINDS_PREFIX},
};

struct bfzc_expr *bfzc_expr_new(struct bfzc_context *context, enum bfzc_expr_kind kind, struct bfzc_span span)
{
    bfzc_spend(context, span, BFZC_QUOTA_WRITTEN_TERMS, 1);
    struct bfzc_expr *expr = BFZC_NEW(context, struct bfzc_expr);
    *expr = (struct bfzc_expr){.kind = kind, .span = span, .text = bfz_bytes_from_text("")};
    return expr;
}

struct bfzc_expr *bfzc_expr_adopt(struct bfzc_context *context, struct bfzc_expr *expr, struct bfzc_expr *operands)
{
    expr->operands = operands;
    for (; operands; operands = operands->next)
        expr->depth = BFZ_MAX(expr->depth, operands->depth + 1);
    if (expr->depth > BFZC_MAX_EXPRESSION_DEPTH)
        bfzc_over_limit(context, expr->span, "this expression is more than %d operators deep",
                        BFZC_MAX_EXPRESSION_DEPTH);
    return expr;
}

const struct bfzc_expr *bfzc_expr_items(const struct bfzc_expr *expr)
{
    return expr && expr->kind == BFZC_EXPR_LIST ? expr->operands : expr;
}

size_t bfzc_expr_count(const struct bfzc_expr *first)
{
    size_t count = 0;
    for (; first; first = first->next)
        count++;
    return count;
}

struct bfzc_item *bfzc_item_new(struct bfzc_context *context, enum bfzc_item_kind kind, struct bfzc_span span)
{
    bfzc_spend(context, span, BFZC_QUOTA_WRITTEN_TERMS, 1);
    struct bfzc_item *item = BFZC_NEW(context, struct bfzc_item);
    *item = (struct bfzc_item){.kind = kind, .span = span, .name_span = span};
    return item;
}

void bfzc_item_add_option(struct bfzc_context *context, struct bfzc_item *item, const char *name, struct bfzc_span span,
                          struct bfzc_expr *value)
{
    struct bfzc_option **end = &item->options;
    for (int count = 1; *end; end = &(*end)->next) {
        if (++count > BFZC_MAX_OPTIONS)
            bfzc_over_limit(context, span, "this has more than %d options", BFZC_MAX_OPTIONS);
    }
    *end = BFZC_NEW(context, struct bfzc_option);
    **end = (struct bfzc_option){name, span, value, NULL};
}

struct bfzc_item *bfzc_item_literal(struct bfzc_context *context, struct bfzc_expr *value)
{
    struct bfzc_item *item = bfzc_item_new(context, BFZC_ITEM_FIELD, value->span);
    item->word = "bytes";
    item->is_const = true;
    item->value = value;
    return item;
}

bool bfzc_item_is_literal(const struct bfzc_item *item)
{
    return item->kind == BFZC_ITEM_FIELD && item->is_const && !item->name && !item->options && item->value &&
           item->value->kind == BFZC_EXPR_BYTES && strcmp(item->word, "bytes") == 0;
}

void bfzc_item_comment(struct bfzc_context *context, struct bfzc_item *item, const char *text)
{
    struct bfz_bytes bytes = bfz_bytes_from_text(text);
    context->text.length = 0;
    if (item->comment)
        bfz_buffer_printf(&context->text, "%s\n", item->comment);
    for (size_t at = 0, start = 0; at < bytes.length; start = at) {
        bool is_legible = bfzc_is_legible(bfz_utf8_next(bytes, &at));
        bfz_buffer_add(&context->text, is_legible ? bfz_bytes_slice(bytes, start, at - start) : bfz_bytes_of("?", 1));
    }
    item->comment = (const char *)bfzc_take_text(context).data;
}

bool bfzc_is_legible(uint32_t code)
{
    /* Controls, YAML's further line ends, changes of direction, bytes that are not UTF-8, and non-characters. */
    static const uint32_t others[][2] = {{0, 8},           {0x0b, 0x0c},     {0x0e, 0x1f},
                                         {0x7f, 0x9f},     {0x2028, 0x202e}, {0x2066, 0x2069},
                                         {0xd800, 0xdfff}, {0xfeff, 0xfeff}, {0xfffe, 0xffff}};
    for (size_t i = 0; i < BFZ_COUNT_OF(others); i++) {
        if (code >= others[i][0] && code <= others[i][1])
            return false;
    }
    return true;
}

bool bfzc_is_text(struct bfz_bytes bytes)
{
    for (size_t at = 0; at < bytes.length;) {
        if (!bfzc_is_legible(bfz_utf8_next(bytes, &at)))
            return false;
    }
    return true;
}

bool bfzc_is_name(struct bfz_bytes text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] != '_' && (text.data[i] >= 0x80 || !(i ? isalnum(text.data[i]) : isalpha(text.data[i]))))
            return false;
    }
    return text.length > 0;
}

void bfzc_check_name_length(struct bfzc_context *context, struct bfz_bytes name, struct bfzc_span span)
{
    if (name.length > BFZC_MAX_NAME_BYTES)
        bfzc_over_limit(context, span, "this name has more than %d characters", BFZC_MAX_NAME_BYTES);
}
