/* Works out what the fields in a condition must be for it to hold. */
#include "core/basics/expr.h"
#include "core/basics/number.h"
#include "plan/plan.h"

struct solver {
    struct bfzc_context *context;
    const struct bfzc_message *message;
    const struct bfz_setting *settings;
};

static bool is_settable(const struct solver *solver, const struct bfz_expr *expr, enum bfz_node_kind kind)
{
    return expr->op == BFZ_OP_FIELD && solver->message->nodes[expr->index].kind == kind &&
           !solver->message->fields[expr->index].is_const;
}

/* The last setting of a field is the one that counts. Each nests in the generated C, so there can only be few. */
static void add_setting(struct solver *solver, struct bfz_setting setting)
{
    const struct bfz_setting **link = &solver->settings;
    int count = 0;
    for (; *link && (*link)->node != setting.node; count++)
        link = &((struct bfz_setting *)*link)->next;
    if (count == BFZC_MAX_NESTING)
        return;
    *link = *link ? (*link)->next : NULL;
    struct bfz_setting *added = BFZC_NEW(solver->context, struct bfz_setting);
    *added = setting;
    added->next = solver->settings;
    solver->settings = added;
}

/* Makes a field, or a field under a constant mask, come to `number`. */
static bool set_number(struct solver *solver, const struct bfz_expr *expr, struct bfz_number number)
{
    if (expr->op == BFZ_OP_BIT_AND && expr->b->op == BFZ_OP_LITERAL && is_settable(solver, expr->a, BFZ_INTEGER)) {
        uint64_t mask = expr->b->number.bits;
        if (number.bits & ~mask)
            return false;
        number = bfz_unsigned((solver->message->fields[expr->a->index].normal_number.bits & ~mask) | number.bits);
        expr = expr->a;
    }
    if (!is_settable(solver, expr, BFZ_INTEGER))
        return false;
    add_setting(solver, (struct bfz_setting){.node = expr->index, .number = number});
    return true;
}

/* Makes a field equal to `bytes`, or just before or after them, by the sign of `order`. */
static bool set_bytes(struct solver *solver, const struct bfz_expr *field, struct bfz_bytes bytes, int order)
{
    struct bfz_buffer *text = &solver->context->text;
    if (!is_settable(solver, field, BFZ_DATA) || (order < 0 && bytes.length == 0))
        return false;
    text->length = 0;
    bfz_buffer_add(text, bfz_bytes_slice(bytes, 0, order < 0 ? bytes.length - 1 : bytes.length));
    bfz_buffer_add_text(text, order > 0 ? "A" : "");
    add_setting(solver, (struct bfz_setting){.node = field->index, .bytes = bfzc_take_text(solver->context)});
    return true;
}

static bool solve_comparison(struct solver *solver, const struct bfz_expr *expr, bool wanted)
{
    static const int orders[] = {0, 1, -1};
    const struct bfz_expr *sides = expr->a->op == BFZ_OP_ORDER ? expr->a : expr;
    bool is_mirrored = sides->a->op == BFZ_OP_LITERAL;
    const struct bfz_expr *subject = is_mirrored ? sides->b : sides->a;
    const struct bfz_expr *literal = is_mirrored ? sides->a : sides->b;
    for (size_t i = 0; literal->op == BFZ_OP_LITERAL && i < BFZ_COUNT_OF(orders); i++) {
        if (bfz_number_is_true(bfz_number_apply(expr->op, bfz_signed(is_mirrored ? -orders[i] : orders[i]),
                                                bfz_unsigned(0))) != wanted)
            continue;
        if (sides != expr
                ? set_bytes(solver, subject, literal->bytes, orders[i])
                : set_number(solver, subject, bfz_number_apply(BFZ_OP_ADD, literal->number, bfz_signed(orders[i]))))
            return true;
    }
    return subject->op == BFZ_OP_BIT_AND && wanted && set_number(solver, subject, subject->b->number);
}

static bool solve(struct solver *solver, const struct bfz_expr *expr, bool wanted)
{
    if (expr->op == BFZ_OP_NOT)
        return solve(solver, expr->a, !wanted);
    if (expr->op == (wanted ? BFZ_OP_OR : BFZ_OP_AND))
        return solve(solver, expr->a, wanted) || solve(solver, expr->b, wanted);
    if (expr->op == BFZ_OP_AND || expr->op == BFZ_OP_OR) {
        bool has_first = solve(solver, expr->a, wanted);
        return solve(solver, expr->b, wanted) && has_first;
    }
    if (bfz_op_is_comparison(expr->op))
        return solve_comparison(solver, expr, wanted);
    return set_number(solver, expr, wanted && expr->op == BFZ_OP_BIT_AND ? expr->b->number : bfz_unsigned(wanted));
}

const struct bfz_setting *bfzc_solve_condition(struct bfzc_program *program, const struct bfzc_message *message,
                                               const struct bfz_expr *condition)
{
    struct solver solver = {program->context, message, NULL};
    solve(&solver, condition, true);
    return solver.settings;
}
