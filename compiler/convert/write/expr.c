/* Expressions as text, with only the brackets that they need. */
#include "convert/write/write.h"
#include "core/basics/value.h"

static bool reads_best_in_hex(struct bfz_bytes bytes)
{
    size_t odd = 0;
    for (size_t at = 0; at < bytes.length;)
        odd += !bfzc_is_legible(bfz_utf8_next(bytes, &at));
    return odd * 4 > bytes.length;
}

/* Writes one literal of about `room` columns at most, and returns how many bytes it holds. */
static size_t write_literal(struct bfz_buffer *out, struct bfz_bytes bytes, bool in_hex, size_t room)
{
    size_t start = out->length;
    size_t at = 0;
    bfz_buffer_add_text(out, in_hex ? "x\"" : "\"");
    while (at < bytes.length && out->length - start < room) {
        size_t from = at;
        if (in_hex) {
            bfz_buffer_add_text(out, at ? " " : "");
            bfz_buffer_add_hex(out, bfz_bytes_slice(bytes, at++, 1));
            continue;
        }
        uint32_t code = bfz_utf8_next(bytes, &at);
        if (code > INT8_MAX && bfzc_is_legible(code))
            bfz_buffer_add(out, bfz_bytes_slice(bytes, from, at - from));
        else
            bfz_buffer_add_escaped(out, bfz_bytes_slice(bytes, from, at - from));
    }
    bfz_buffer_add_byte(out, '"');
    return at;
}

static void write_bytes(struct bfz_buffer *out, struct bfz_bytes bytes, unsigned indent)
{
    enum { LEAST_ROOM = 40, MARGIN = 6 };
    bool in_hex = reads_best_in_hex(bytes);
    do {
        size_t used = indent ? BFZ_MIN(bfzc_last_line_length(out) + MARGIN, BFZC_LINE_COLUMNS - LEAST_ROOM) : 0;
        size_t written = write_literal(out, bytes, in_hex, indent ? BFZC_LINE_COLUMNS - used : SIZE_MAX);
        bytes = bfz_bytes_slice(bytes, written, SIZE_MAX);
        if (bytes.length)
            bfz_buffer_printf(out, "\n%*s", indent, "");
    } while (bytes.length);
}

/* A pattern from YAML may hold a bare quote or a line end. PCRE2 reads the escapes as the same bytes. */
static void write_pattern(struct bfz_buffer *out, struct bfz_bytes pattern)
{
    bool is_escaped = false;
    bfz_buffer_add_text(out, "re\"");
    for (size_t at = 0; at < pattern.length;) {
        size_t from = at;
        uint32_t code = bfz_utf8_next(pattern, &at);
        bool is_plain = code >= ' ' && bfzc_is_legible(code);
        if (code == '"' && !is_escaped)
            bfz_buffer_add_byte(out, '\\');
        if (is_plain)
            bfz_buffer_add(out, bfz_bytes_slice(pattern, from, at - from));
        for (size_t i = from; !is_plain && i < at; i++)
            bfz_buffer_printf(out, "%sx%02x", is_escaped && i == from ? "" : "\\", pattern.data[i]);
        is_escaped = code == '\\' && !is_escaped;
    }
    bfz_buffer_add_byte(out, '"');
}

void bfzc_write_list(struct bfz_buffer *out, const struct bfzc_expr *first, unsigned indent)
{
    enum { MARGIN = 8 };
    bfz_buffer_add_byte(out, '(');
    for (const struct bfzc_expr *item = first; item; item = item->next) {
        size_t start = out->length;
        bfz_buffer_add_text(out, item == first ? "" : " ");
        bfzc_write_expr(out, item, 0);
        if (indent && bfzc_last_line_length(out) + MARGIN > BFZC_LINE_COLUMNS) {
            out->length = start;
            bfz_buffer_printf(out, "\n%*s", indent, "");
            bfzc_write_expr(out, item, indent);
        }
        bfz_buffer_add_text(out, item->next ? "," : "");
    }
    bfz_buffer_add_byte(out, ')');
}

static int binding_of(const struct bfzc_expr *expr)
{
    if (expr->kind == BFZC_EXPR_OPERATOR)
        return bfzc_operators[expr->op].binding;
    return expr->kind == BFZC_EXPR_IN ? BFZC_BINDS_EQUALITY : BFZC_BINDS_TIGHTEST;
}

static void write_operand(struct bfz_buffer *out, const struct bfzc_expr *expr, int least_binding, unsigned indent)
{
    bool needs_brackets = binding_of(expr) < least_binding;
    bfz_buffer_add_text(out, needs_brackets ? "(" : "");
    bfzc_write_expr(out, expr, indent);
    bfz_buffer_add_text(out, needs_brackets ? ")" : "");
}

static void write_operator(struct bfz_buffer *out, const struct bfzc_expr *expr, unsigned indent)
{
    const struct bfzc_expr *operand = expr->operands;
    const char *spelling = expr->kind == BFZC_EXPR_IN ? "in" : bfzc_operators[expr->op].spelling;
    int binding = binding_of(expr);
    if (binding == BFZC_BINDS_PREFIX) {
        bfz_buffer_add_text(out, spelling);
        write_operand(out, operand, BFZC_BINDS_PREFIX, indent);
        return;
    }
    write_operand(out, operand, binding == BFZC_BINDS_CHOICE ? binding + 1 : binding, indent);
    bfz_buffer_printf(out, " %s ", spelling);
    write_operand(out, operand->next, binding + 1, indent);
    if (binding == BFZC_BINDS_CHOICE) {
        bfz_buffer_add_text(out, " : ");
        write_operand(out, operand->next->next, BFZC_BINDS_CHOICE, indent);
    }
}

void bfzc_write_expr(struct bfz_buffer *out, const struct bfzc_expr *expr, unsigned indent)
{
    switch (expr->kind) {
    case BFZC_EXPR_BYTES:
        write_bytes(out, expr->text, indent);
        break;
    case BFZC_EXPR_PATTERN:
        write_pattern(out, expr->text);
        break;
    case BFZC_EXPR_VARIABLE:
        bfz_buffer_printf(out, "$%s", bfzc_expr_text(expr));
        break;
    case BFZC_EXPR_CALL:
    case BFZC_EXPR_LIST:
        bfz_buffer_add_text(out, expr->kind == BFZC_EXPR_CALL ? bfzc_expr_text(expr) : "");
        bfzc_write_list(out, expr->operands, indent);
        break;
    case BFZC_EXPR_OPERATOR:
    case BFZC_EXPR_IN:
        write_operator(out, expr, indent);
        break;
    case BFZC_EXPR_BROKEN:
    case BFZC_EXPR_NUMBER:
    case BFZC_EXPR_REAL:
    case BFZC_EXPR_TIME:
    case BFZC_EXPR_NAME:
        bfz_buffer_add(out, expr->text);
        break;
    }
}
