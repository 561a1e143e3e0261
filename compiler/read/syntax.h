/* What the scanner and the parser share, and the helpers that keep their actions thin. */
#ifndef BFZC_READ_SYNTAX_H
#define BFZC_READ_SYNTAX_H

#include "read/read.h"

struct bfzc_syntax {
    struct bfzc_context *context;
    struct bfzc_span whole;    /* where the text stands; spans stay within it */
    uint32_t at;               /* the scanner's offset in the source */
    struct bfzc_span token;    /* the last token scanned */
    struct bfzc_span previous; /* the one before */
    int first_token;           /* tells the parser what to read */
    unsigned nesting;
    struct bfzc_item *items;
    struct bfzc_expr *expression;
};

/* Ends of chains that are being built. */
struct bfzc_items {
    struct bfzc_item *first, *last;
};

struct bfzc_exprs {
    struct bfzc_expr *first, *last;
};

/* These take a token as it is written. */
struct bfzc_expr *bfzc_literal_word(struct bfzc_syntax *syntax, enum bfzc_expr_kind kind, struct bfz_bytes text);
struct bfzc_expr *bfzc_literal_number(struct bfzc_syntax *syntax, struct bfz_bytes token);
struct bfzc_expr *bfzc_literal_string(struct bfzc_syntax *syntax, struct bfz_bytes token);
struct bfzc_expr *bfzc_literal_hex(struct bfzc_syntax *syntax, struct bfz_bytes token);
/* Neighbouring literals as one. */
struct bfzc_expr *bfzc_literal_join(struct bfzc_context *context, struct bfzc_expr *first, struct bfzc_span span);
/* Adds what a string literal's inside stands for; reports bad escapes, which are at `span`. */
void bfzc_unescape(struct bfzc_context *context, struct bfz_bytes text, struct bfzc_span span, struct bfz_buffer *out);

/* From the scanner: reads `text` with the parser. */
void bfzc_syntax_run(struct bfzc_syntax *syntax, struct bfz_bytes text);

#endif
