/* From a sound tree to the text of a definition. */
#ifndef BFZC_CONVERT_WRITE_WRITE_H
#define BFZC_CONVERT_WRITE_WRITE_H

#include <jansson.h>

#include "read/read.h"

enum { BFZC_LINE_COLUMNS = 120, BFZC_INDENT_COLUMNS = 4 };

/* Reports what the format cannot say. */
struct bfz_bytes bfzc_write_definition(struct bfzc_context *context, const struct bfzc_item *items,
                                       enum bfzc_format format);
/* A JSON Schema for the YAML and JSON forms. */
void bfzc_write_schema(struct bfzc_context *context, struct bfz_buffer *out);

/* The rest is for the writers. */
void bfzc_write_bfz(struct bfzc_context *context, const struct bfzc_item *items, struct bfz_buffer *out);
/* The document that YAML and JSON share, which the context owns. Comments are `comment` keys. */
json_t *bfzc_write_document(struct bfzc_context *context, const struct bfzc_item *items);
void bfzc_write_yaml(struct bfzc_context *context, json_t *document, struct bfz_buffer *out);
void bfzc_write_json(struct bfzc_context *context, const json_t *document, struct bfz_buffer *out);

/* Long strings and lists go on over lines that have this indent; with 0 all stays on one line. */
void bfzc_write_expr(struct bfz_buffer *out, const struct bfzc_expr *expr, unsigned indent);
/* Writes `(a, b)`. */
void bfzc_write_list(struct bfz_buffer *out, const struct bfzc_expr *first, unsigned indent);
/* Writes `#` lines, or nothing for NULL. */
void bfzc_write_comment(struct bfz_buffer *out, const char *comment, unsigned indent);
/* The length of the last line. */
size_t bfzc_last_line_length(const struct bfz_buffer *out);

#endif
