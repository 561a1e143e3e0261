#include "core/render/renderer.h"

/* An expression takes more of the stack than the other steps do. */
enum { EXPRESSION_DEPTH = 4 };

static struct bfz_datum evaluate(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr, bool bytes)
{
    struct bfz_datum result = {0};
    uint32_t outer_reader = renderer->reader;
    renderer->reader = node;
    if (bfz_renderer_descend(renderer, EXPRESSION_DEPTH) && expr) {
        if (bytes)
            result.bytes = bfz_expr_bytes(&renderer->scope, expr);
        else
            result.number = bfz_expr_number(&renderer->scope, expr);
    }
    renderer->depth -= EXPRESSION_DEPTH;
    renderer->reader = outer_reader;
    return result;
}

struct bfz_number bfz_renderer_evaluate_number(struct bfz_renderer *renderer, uint32_t node,
                                               const struct bfz_expr *expr)
{
    return evaluate(renderer, node, expr, false).number;
}

struct bfz_bytes bfz_renderer_evaluate_bytes(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr)
{
    return evaluate(renderer, node, expr, true).bytes;
}
