/* Gives expressions their types, and turns them into the runtime's. */
#include "core/basics/expr.h"

#include "check/check.h"
#include "core/basics/pattern.h"

static const struct bfzc_typed broken = {NULL, BFZC_EITHER};

static bool is_constant(const struct bfz_expr *expr)
{
    return !expr || expr->op == BFZ_OP_LITERAL;
}

static struct bfz_expr fold(struct bfzc_context *context, const struct bfz_expr *operation, struct bfzc_span span)
{
    struct bfz_expr literal = {.op = BFZ_OP_LITERAL};
    struct bfz_scope scope = {0};
    if (operation->op != BFZ_OP_JOIN && operation->op != BFZ_OP_TEXT) {
        if ((operation->op == BFZ_OP_DIVIDE || operation->op == BFZ_OP_REMAINDER) &&
            !bfz_number_is_true(operation->b->number))
            bfzc_error(context, span, "division-by-zero", "this divides by zero");
        literal.number = bfz_expr_number(&scope, operation);
        return literal;
    }
    bfzc_spend(context, span, BFZC_QUOTA_VALUE_BYTES,
               operation->b ? operation->a->bytes.length + operation->b->bytes.length : 0);
    scope.scratch = context->arena;
    literal.bytes = bfz_expr_bytes(&scope, operation);
    context->arena = scope.scratch;
    return literal;
}

/* The others are literals, or name what they read by an index. */
static bool takes_operands(enum bfz_op op)
{
    switch (op) {
    case BFZ_OP_LITERAL:
    case BFZ_OP_FIELD:
    case BFZ_OP_VARIABLE:
    case BFZ_OP_SENT:
    case BFZ_OP_SIZE:
    case BFZ_OP_OFFSET:
    case BFZ_OP_COUNT:
        return false;
    default:
        return true;
    }
}

const struct bfz_expr *bfzc_operation(struct bfzc_program *program, struct bfz_expr operation, struct bfzc_span span)
{
    bool has_operands = takes_operands(operation.op);
    if (has_operands && !operation.a)
        return NULL;
    if (has_operands && operation.op == BFZ_OP_CHOOSE && is_constant(operation.a))
        return bfz_number_is_true(operation.a->number) ? operation.b : operation.c;
    bool can_fold = has_operands && !operation.checksum && !operation.pattern;
    if (can_fold && is_constant(operation.a) && is_constant(operation.b))
        operation = fold(program->context, &operation, span);
    struct bfz_expr *copy = BFZC_NEW(program->context, struct bfz_expr);
    *copy = operation;
    return copy;
}

const struct bfz_pattern *bfzc_lower_pattern(struct bfzc_program *program, const struct bfzc_expr *expr)
{
    struct bfz_error error = {0};
    size_t offset = 0;
    if (expr->kind != BFZC_EXPR_PATTERN) {
        bfzc_error(program->context, expr->span, "wrong-type", "expected a pattern, such as re\"^200\"");
        return NULL;
    }
    void **shared = bfzc_map_slot(program->context, &program->shared_slots, 0, expr->text);
    if (*shared)
        return *shared;
    if (!bfz_pattern_check(expr->text, &offset, &error)) {
        bfzc_error(program->context, expr->span, "bad-pattern", "%s, at offset %zu of the pattern", error.text, offset);
        return NULL;
    }
    struct bfz_pattern *pattern = *shared = BFZC_NEW(program->context, struct bfz_pattern);
    *pattern = (struct bfz_pattern){expr->text, bfz_match_pcre2, program->protocol.slot_count++};
    return pattern;
}

static const struct bfz_expr *coerce(struct bfzc_program *program, struct bfzc_typed typed, enum bfzc_yield wanted,
                                     struct bfzc_span span)
{
    if (!typed.expr || typed.yields & wanted)
        return typed.expr;
    if (wanted == BFZC_BYTES && typed.expr->op == BFZ_OP_VARIABLE)
        return bfzc_operation(program, (struct bfz_expr){.op = BFZ_OP_TEXT, .a = typed.expr}, span);
    bfzc_error(program->context, span, "wrong-type",
               wanted == BFZC_BYTES ? "expected bytes, not a number; text(...) gives its decimal digits"
                                    : "expected a number, not bytes; number(...) reads digits");
    return NULL;
}

/* Both operands are needed, so an error in either spoils the result. */
static struct bfzc_typed combine(struct bfzc_program *program, enum bfz_op op, const struct bfz_expr *a,
                                 const struct bfz_expr *b, struct bfzc_span span)
{
    return (struct bfzc_typed){bfzc_operation(program, (struct bfz_expr){.op = op, .a = b ? a : NULL, .b = b}, span),
                               op == BFZ_OP_JOIN ? BFZC_BYTES : BFZC_NUMBER};
}

static struct bfzc_typed binary(struct bfzc_program *program, enum bfz_op op, struct bfzc_typed a,
                                struct bfzc_span a_span, struct bfzc_typed b, struct bfzc_span b_span)
{
    struct bfzc_span span = {a_span.source, a_span.start, b_span.source == a_span.source ? b_span.end : a_span.end};
    bool takes_bytes = op == BFZ_OP_ADD || bfz_op_is_comparison(op);
    bool on_bytes = takes_bytes && (a.yields == BFZC_BYTES || b.yields == BFZC_BYTES);
    enum bfzc_yield wanted = on_bytes ? BFZC_BYTES : BFZC_NUMBER;
    const struct bfz_expr *left = coerce(program, a, wanted, a_span);
    const struct bfz_expr *right = coerce(program, b, wanted, b_span);
    if (!on_bytes || op == BFZ_OP_ADD)
        return combine(program, on_bytes ? BFZ_OP_JOIN : op, left, right, span);
    static const struct bfz_expr zero = {.op = BFZ_OP_LITERAL};
    return combine(program, op, combine(program, BFZ_OP_ORDER, left, right, span).expr, &zero, span);
}

/* `value` against the next `count` items, as a balanced tree so that a long list is not a deep one. */
static const struct bfz_expr *any_equal(struct bfzc_program *program, struct bfzc_message *message,
                                        struct bfzc_typed value, struct bfzc_span span, const struct bfzc_expr **items,
                                        size_t count)
{
    if (count == 0)
        return bfzc_operation(program, (struct bfz_expr){.op = BFZ_OP_LITERAL}, span);
    if (count == 1) {
        const struct bfzc_expr *item = *items;
        *items = item->next;
        return binary(program, BFZ_OP_EQUAL, value, span, bfzc_lower_any(program, message, item), item->span).expr;
    }
    const struct bfz_expr *left = any_equal(program, message, value, span, items, count / 2);
    return combine(program, BFZ_OP_OR, left, any_equal(program, message, value, span, items, count - count / 2), span)
        .expr;
}

struct weight {
    uint64_t terms, bytes;
};

static void add_weight(const struct bfz_expr *expr, void *data)
{
    struct weight *weight = data;
    weight->terms++;
    weight->bytes += expr->bytes.length + (expr->pattern ? expr->pattern->source.length : 0);
}

static struct bfzc_typed lower_in(struct bfzc_program *program, struct bfzc_message *message,
                                  const struct bfzc_expr *expr)
{
    const struct bfzc_expr *items = bfzc_expr_items(expr->operands->next);
    struct bfzc_typed value = bfzc_lower_any(program, message, expr->operands);
    size_t count = bfzc_expr_count(items);
    /* The value stands in the result once for each item. */
    struct weight weight = {0};
    bfz_expr_visit(value.expr, add_weight, &weight);
    bfzc_spend(program->context, expr->span, BFZC_QUOTA_PLACED_TERMS, weight.terms * count);
    bfzc_spend(program->context, expr->span, BFZC_QUOTA_VALUE_BYTES, weight.bytes * count);
    return (struct bfzc_typed){any_equal(program, message, value, expr->operands->span, &items, count), BFZC_NUMBER};
}

static struct bfzc_typed lower_operator(struct bfzc_program *program, struct bfzc_message *message,
                                        const struct bfzc_expr *expr)
{
    const struct bfzc_expr *first = expr->operands;
    const struct bfzc_expr *second = first->next;
    struct bfzc_typed a = bfzc_lower_any(program, message, first);
    struct bfz_expr operation = {.op = expr->op};
    if (second && expr->op != BFZ_OP_CHOOSE)
        return binary(program, expr->op, a, first->span, bfzc_lower_any(program, message, second), second->span);
    operation.a = coerce(program, a, BFZC_NUMBER, first->span);
    enum bfzc_yield yields = BFZC_NUMBER;
    if (second) {
        struct bfzc_typed b = bfzc_lower_any(program, message, second);
        struct bfzc_typed c = bfzc_lower_any(program, message, second->next);
        yields = b.yields & c.yields ? b.yields & c.yields : BFZC_BYTES;
        operation.b = coerce(program, b, yields, second->span);
        operation.c = coerce(program, c, yields, second->next->span);
        if (!operation.b || !operation.c)
            return broken;
    }
    return (struct bfzc_typed){bfzc_operation(program, operation, expr->span), yields};
}

static struct bfzc_typed lower_name(struct bfzc_program *program, struct bfzc_message *message,
                                    const struct bfzc_expr *expr)
{
    struct bfzc_typed typed = broken;
    uint32_t node;
    if (bfzc_lower_sent(program, message, expr, BFZ_OP_FIELD, &typed) || !bfzc_resolve(program, message, expr, &node) ||
        !message->fields[node].kind)
        return typed;
    return (struct bfzc_typed){
        bfzc_operation(program, (struct bfz_expr){.op = BFZ_OP_FIELD, .index = node}, expr->span),
        message->nodes[node].kind == BFZ_INTEGER ? BFZC_EITHER : BFZC_BYTES};
}

static struct bfzc_typed lower_variable(struct bfzc_program *program, const struct bfzc_expr *expr)
{
    struct bfzc_variable *variable = bfzc_find_variable(program, bfzc_expr_text(expr), expr->span);
    if (!variable)
        return broken;
    variable->is_used = true;
    return (struct bfzc_typed){
        bfzc_operation(program, (struct bfz_expr){.op = BFZ_OP_VARIABLE, .index = variable->index}, expr->span),
        ((const struct bfz_variable *)program->variables.items)[variable->index].is_number ? BFZC_NUMBER : BFZC_BYTES};
}

struct bfzc_typed bfzc_lower_any(struct bfzc_program *program, struct bfzc_message *message,
                                 const struct bfzc_expr *expr)
{
    const char *problem = NULL;
    switch (expr->kind) {
    case BFZC_EXPR_BROKEN:
        return broken;
    case BFZC_EXPR_NUMBER:
        return (struct bfzc_typed){bfzc_operation(program, (struct bfz_expr){.number = expr->number}, expr->span),
                                   BFZC_NUMBER};
    case BFZC_EXPR_BYTES:
        return (struct bfzc_typed){bfzc_operation(program, (struct bfz_expr){.bytes = expr->text}, expr->span),
                                   BFZC_BYTES};
    case BFZC_EXPR_NAME:
        return lower_name(program, message, expr);
    case BFZC_EXPR_VARIABLE:
        return lower_variable(program, expr);
    case BFZC_EXPR_CALL:
        return bfzc_lower_call(program, message, expr);
    case BFZC_EXPR_OPERATOR:
        return lower_operator(program, message, expr);
    case BFZC_EXPR_IN:
        return lower_in(program, message, expr);
    case BFZC_EXPR_REAL:
        problem = "only 'float', 'f32' and 'f64' take a number with a fraction";
        break;
    case BFZC_EXPR_TIME:
        problem = "a time cannot stand here";
        break;
    case BFZC_EXPR_PATTERN:
        problem = "a pattern cannot stand here; matches(BYTES, PATTERN) is a condition";
        break;
    case BFZC_EXPR_LIST:
        problem = "expected one value, not a list; 'group' and 'values' take lists";
        break;
    }
    bfzc_error(program->context, expr->span, "wrong-type", "%s", problem);
    return broken;
}

const struct bfz_expr *bfzc_lower(struct bfzc_program *program, struct bfzc_message *message,
                                  const struct bfzc_expr *expr, enum bfzc_yield wanted)
{
    return coerce(program, bfzc_lower_any(program, message, expr), wanted, expr->span);
}
