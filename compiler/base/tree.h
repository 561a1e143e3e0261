/* A definition as written. Every input format builds this tree, and nothing in it is checked yet. */
#ifndef BFZC_TREE_H
#define BFZC_TREE_H

#include "base/context.h"

enum bfzc_expr_kind {
    BFZC_EXPR_BROKEN, /* an error is already reported */
    BFZC_EXPR_NUMBER,
    BFZC_EXPR_REAL,
    BFZC_EXPR_TIME, /* `number` is in milliseconds */
    BFZC_EXPR_BYTES,
    BFZC_EXPR_PATTERN,
    BFZC_EXPR_NAME, /* `text` may have dots */
    BFZC_EXPR_VARIABLE,
    BFZC_EXPR_CALL,
    BFZC_EXPR_LIST,
    BFZC_EXPR_OPERATOR,
    BFZC_EXPR_IN,
};

struct bfzc_expr {
    enum bfzc_expr_kind kind;
    enum bfz_op op;
    struct bfzc_span span;
    struct bfz_bytes text; /* the bytes, the name, or a number as written; always followed by a NUL */
    struct bfz_number number;
    struct bfzc_expr *operands;
    struct bfzc_expr *next;
    unsigned depth;
    uint32_t scope; /* for a name, once defines are placed: the node from which it is looked up */
};

enum { BFZC_BINDS_CHOICE = 1, BFZC_BINDS_EQUALITY = 7, BFZC_BINDS_PREFIX = 12, BFZC_BINDS_TIGHTEST };

struct bfzc_operator {
    const char *spelling;
    int binding;
};

/* By the `op` of a BFZC_EXPR_OPERATOR. */
extern const struct bfzc_operator bfzc_operators[];

/* `if` and `for` are options too. */
struct bfzc_option {
    const char *name;
    struct bfzc_span span;
    struct bfzc_expr *value; /* NULL for a flag */
    struct bfzc_option *next;
};

enum bfzc_item_kind {
    BFZC_ITEM_FIELD,     /* word = its kind; a block has children */
    BFZC_ITEM_PLACEMENT, /* word = the define, value = a list of arguments, children = wrapped fields */
    BFZC_ITEM_SLOT,      /* `...;` */
    BFZC_ITEM_REPLY,     /* word = the policy or NULL, value = its argument, children = fields and rules */
    BFZC_ITEM_GREETING,
    BFZC_ITEM_EXPECT,
    BFZC_ITEM_FORBID,
    BFZC_ITEM_CAPTURE, /* name = the variable */
    BFZC_ITEM_START_TLS,
    BFZC_ITEM_PROTOCOL,
    BFZC_ITEM_TARGET,
    BFZC_ITEM_ENDIAN,
    BFZC_ITEM_VAR,
    BFZC_ITEM_INCLUDE, /* children = the file's items, once it is read */
    BFZC_ITEM_SOURCE,
    BFZC_ITEM_DICTIONARY,
    BFZC_ITEM_HOOKS,
    BFZC_ITEM_DEFINE, /* value = a list of parameter names */
    BFZC_ITEM_REQUEST,
    BFZC_ITEM_PROBE,
    BFZC_ITEM_SESSION, /* children = chains */
    BFZC_ITEM_CHAIN,   /* value = a list of steps, each a list of names */
};

struct bfzc_item {
    enum bfzc_item_kind kind;
    struct bfzc_span span; /* of its first word */
    const char *word;
    const char *name;
    struct bfzc_span name_span;
    bool is_const;
    const char *comment; /* for converters: legible lines, or NULL */
    struct bfzc_expr *value;
    struct bfzc_option *options;
    struct bfzc_item *children;
    struct bfzc_item *next;
};

struct bfzc_expr *bfzc_expr_new(struct bfzc_context *context, enum bfzc_expr_kind kind, struct bfzc_span span);
/* Gives `expr` its chained operands, and checks how deep that makes it. */
struct bfzc_expr *bfzc_expr_adopt(struct bfzc_context *context, struct bfzc_expr *expr, struct bfzc_expr *operands);
/* The first of a list's items. A single value is a list of one, and NULL a list of none. */
const struct bfzc_expr *bfzc_expr_items(const struct bfzc_expr *expr);
size_t bfzc_expr_count(const struct bfzc_expr *first);
struct bfzc_item *bfzc_item_new(struct bfzc_context *context, enum bfzc_item_kind kind, struct bfzc_span span);
/* After those that it has. */
void bfzc_item_add_option(struct bfzc_context *context, struct bfzc_item *item, const char *name, struct bfzc_span span,
                          struct bfzc_expr *value);
/* `const bytes = VALUE;`, which a bare literal is short for. */
struct bfzc_item *bfzc_item_literal(struct bfzc_context *context, struct bfzc_expr *value);
bool bfzc_item_is_literal(const struct bfzc_item *item);
/* Adds lines to the item's comment. What is not legible in them becomes `?`. */
void bfzc_item_comment(struct bfzc_context *context, struct bfzc_item *item, const char *text);
bool bfzc_is_name(struct bfz_bytes text);
void bfzc_check_name_length(struct bfzc_context *context, struct bfz_bytes name, struct bfzc_span span);
/* Whether a character from bfz_utf8_next can stand in a text file without hiding or disturbing anything. */
bool bfzc_is_legible(uint32_t code);
/* Whether every character is. */
bool bfzc_is_text(struct bfz_bytes bytes);

/* Whether it is a number, a time or bytes, written out. A broken one counts, so that it draws no second error. */
static inline bool bfzc_expr_is_literal(const struct bfzc_expr *expr)
{
    switch (expr->kind) {
    case BFZC_EXPR_BROKEN:
    case BFZC_EXPR_NUMBER:
    case BFZC_EXPR_REAL:
    case BFZC_EXPR_TIME:
    case BFZC_EXPR_BYTES:
        return true;
    default:
        return false;
    }
}

/* Whether it stands for bytes of a message. */
static inline bool bfzc_item_is_field(const struct bfzc_item *item)
{
    return item->kind == BFZC_ITEM_FIELD || item->kind == BFZC_ITEM_PLACEMENT || item->kind == BFZC_ITEM_SLOT;
}

static inline bool bfzc_item_is_rule(const struct bfzc_item *item)
{
    return item->kind == BFZC_ITEM_EXPECT || item->kind == BFZC_ITEM_FORBID || item->kind == BFZC_ITEM_CAPTURE;
}

static inline const char *bfzc_expr_text(const struct bfzc_expr *expr)
{
    return (const char *)expr->text.data;
}

#endif
