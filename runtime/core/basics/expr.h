/* Evaluates expressions, for requests and for replies. */
#ifndef BFZ_CORE_BASICS_EXPR_H
#define BFZ_CORE_BASICS_EXPR_H

#include "core/basics/arena.h"
#include "core/basics/number.h"
#include "core/basics/workspace.h"

/* A number or bytes; whoever reads it knows which. */
struct bfz_datum {
    struct bfz_number number;
    struct bfz_bytes bytes;
};

/* Where an expression's names get their values. */
struct bfz_scope {
    /* `op` is BFZ_OP_FIELD, BFZ_OP_SIZE, BFZ_OP_OFFSET or BFZ_OP_COUNT. */
    struct bfz_number (*field_number)(struct bfz_scope *scope, enum bfz_op op, uint32_t node);
    struct bfz_bytes (*field_bytes)(struct bfz_scope *scope, uint32_t node);
    const struct bfz_variable *variables;
    const struct bfz_datum *sent;
    struct bfz_workspace *workspace;
    struct bfz_arena scratch; /* holds the bytes that evaluation makes */
};

struct bfz_number bfz_expr_number(struct bfz_scope *scope, const struct bfz_expr *expr);
struct bfz_bytes bfz_expr_bytes(struct bfz_scope *scope, const struct bfz_expr *expr);
/* Writes the result of a BFZ_OP_CHECKSUM, most significant byte first. */
void bfz_expr_checksum(struct bfz_scope *scope, const struct bfz_expr *expr, uint8_t *out);

static inline bool bfz_expr_holds(struct bfz_scope *scope, const struct bfz_expr *expr)
{
    return bfz_number_is_true(bfz_expr_number(scope, expr));
}

static inline bool bfz_op_is_comparison(enum bfz_op op)
{
    switch (op) {
    case BFZ_OP_EQUAL:
    case BFZ_OP_UNEQUAL:
    case BFZ_OP_LESS:
    case BFZ_OP_LESS_EQUAL:
    case BFZ_OP_GREATER:
    case BFZ_OP_GREATER_EQUAL:
        return true;
    default:
        return false;
    }
}

typedef void bfz_expr_visitor(const struct bfz_expr *expr, void *context);
/* Calls `visit` on `expr`, which may be NULL, and on all its parts. */
void bfz_expr_visit(const struct bfz_expr *expr, bfz_expr_visitor *visit, void *context);
/* The same for the arguments of a list of encoders. */
void bfz_encoder_visit(const struct bfz_encoder *encoder, bfz_expr_visitor *visit, void *context);

#endif
