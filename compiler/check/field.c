/* Each field's value and options, as the runtime's node has them. */
#include <stdlib.h>

#include "check/check.h"
#include "core/basics/expr.h"
#include "core/basics/integer.h"
#include "core/basics/value.h"
#include "core/cases/case.h"
#include "read/read.h"

/* The field in hand. */
struct subject {
    struct bfzc_program *program;
    struct bfzc_context *context;
    struct bfzc_message *message;
    uint32_t index;
    struct bfz_node *node;
    struct bfzc_field *field;
};

#define OPTION(id) bfzc_option(it->field->options, BFZC_OPTION_##id)
#define NUMBER(id, otherwise) bfzc_option_number(it->field->options, BFZC_OPTION_##id, otherwise)

static const struct bfz_expr *lower_option(const struct subject *it, const struct bfzc_given *given)
{
    return given ? bfzc_lower(it->program, it->message, given->expr, BFZC_NUMBER) : NULL;
}

/* In a layout a value is what must come, so it stays an expression. */
static void set_value(const struct subject *it, const struct bfz_expr *value)
{
    if (value && value->op == BFZ_OP_LITERAL && !it->message->is_layout) {
        it->node->number = value->number;
        it->node->value = value->bytes;
    } else {
        it->node->expr = value;
    }
}

static void check_fits(const struct subject *it, struct bfz_number number, struct bfzc_span span)
{
    unsigned width = it->node->width_bits;
    if (it->node->format == BFZ_BINARY &&
        bfz_number_compare(bfz_number_wrap(number.bits, width, number.negative), number) != 0)
        bfzc_error(it->context, span, "out-of-range", "%s%llu does not fit in %u bit%s", number.negative ? "-" : "",
                   (unsigned long long)bfz_number_magnitude(number), width, width == 1 ? "" : "s");
}

static void check_integer(const struct subject *it)
{
    struct bfz_node *node = it->node;
    bool in_bits = it->message->nodes[node->parent].kind == BFZ_BITS;
    node->is_signed = node->type[0] == 'i';
    node->width_bits = (uint8_t)strtoul(node->type + 1, NULL, 10);
    node->format = (enum bfz_format)NUMBER(FORMAT, BFZ_BINARY);
    node->digits = (uint8_t)NUMBER(DIGITS, 0);
    if (node->format == BFZ_BINARY && node->width_bits % 8 && !in_bits)
        bfzc_error(it->context, it->field->span, "partial-byte", "a %s is not whole bytes; pack it in 'bits { ... }'",
                   node->type);
    if (node->format != BFZ_BINARY && in_bits)
        bfzc_error(it->context, OPTION(FORMAT)->span, "bad-option", "integers in 'bits' are binary");
    if (node->digits && node->format != BFZ_DECIMAL && node->format != BFZ_HEX)
        bfzc_error(it->context, OPTION(DIGITS)->span, "bad-option", "'digits' needs format = decimal or hex");
    if (node->format == BFZ_BER_INT && it->message->is_layout && !node->read_size)
        bfzc_error(it->context, it->field->span, "missing-option", "a ber_int in a reply needs its 'size'");
    if (node->format == BFZ_BINARY && NUMBER(MAX_NUM, 0))
        check_fits(it, bfz_unsigned(NUMBER(MAX_NUM, 0) - 1), OPTION(MAX_NUM)->span);
    for (size_t i = 0; OPTION(NUMBERS) && i < OPTION(NUMBERS)->count; i++)
        check_fits(it, OPTION(NUMBERS)->values[i].number, OPTION(NUMBERS)->span);
    if (!it->field->value)
        return;
    const struct bfz_expr *value = bfzc_lower(it->program, it->message, it->field->value, BFZC_NUMBER);
    if (value && value->op == BFZ_OP_LITERAL) {
        check_fits(it, value->number, it->field->value->span);
        if (node->format == BFZ_BINARY)
            value = bfzc_operation(
                it->program,
                (struct bfz_expr){.number = bfz_number_wrap(value->number.bits, node->width_bits, node->is_signed)},
                it->field->span);
    }
    set_value(it, value);
}

static void check_group(const struct subject *it)
{
    const struct bfzc_expr *item = bfzc_expr_items(it->field->value);
    if (!item)
        bfzc_error(it->context, it->field->span, "missing-value",
                   "a group needs its items, as in = (\"GET\", \"POST\")");
    for (struct bfzc_constant value; item; item = item->next) {
        if (bfzc_constant(it->program, item, BFZC_TYPE_BYTES, &value))
            *BFZC_ADD(it->context, &it->field->listed, struct bfz_bytes) = value.bytes;
    }
    if (OPTION(DEFAULT))
        it->node->value = OPTION(DEFAULT)->values->bytes;
    else if (it->field->listed.count)
        it->node->value = *(const struct bfz_bytes *)it->field->listed.items;
}

struct bfz_bytes bfzc_real_bytes(struct bfzc_program *program, const struct bfzc_field *field,
                                 const struct bfz_node *node, double real, struct bfz_bytes text)
{
    float single = (float)real;
    uint32_t single_bits;
    uint64_t bits;
    uint8_t bytes[sizeof bits];
    size_t size = field->kind->id == BFZC_KIND_F32 ? sizeof single_bits : sizeof bits;
    if (field->kind->id == BFZC_KIND_FLOAT)
        return text;
    memcpy(&single_bits, &single, sizeof single_bits);
    memcpy(&bits, &real, sizeof bits);
    bfz_put_big_endian(bytes, size == sizeof bits ? bits : single_bits, size);
    if (node->little)
        bfz_bytes_reverse(bytes, size);
    return bfzc_copy(program->context, bfz_bytes_of(bytes, size));
}

/* printf's format for the `print` option, which is flags, a width, a precision and one of "eEfFgG". */
static const char *format_of(struct bfzc_context *context, const struct bfzc_field *field)
{
    enum { MOST_DIGITS = 3 };
    const struct bfzc_given *given = bfzc_option(field->options, BFZC_OPTION_PRINT);
    const char *text = given ? (const char *)bfzc_copy(context, given->values->bytes).data : ".1f";
    const char *at = text + strspn(text, "+- #0");
    at += BFZ_MIN(strspn(at, "0123456789"), MOST_DIGITS);
    if (*at == '.')
        at += 1 + BFZ_MIN(strspn(at + 1, "0123456789"), MOST_DIGITS);
    if (given && (!*at || !strchr("eEfFgG", *at) || at[1])) {
        bfzc_error(context, given->span, "bad-option",
                   "'print' is a precision and a conversion, such as \".3f\" or \".2e\"");
        return "%f";
    }
    return bfzc_format(context, "%%%s", text);
}

/* Counting them here refuses a definition before any time goes into drawing. */
static void set_draws(const struct subject *it, struct bfzc_draws draws, uint64_t bytes_each)
{
    if (!it->field->is_const) {
        bfzc_spend(it->context, it->field->span, BFZC_QUOTA_LISTED, draws.count);
        bfzc_spend(it->context, it->field->span, BFZC_QUOTA_VALUE_BYTES, draws.count * bytes_each);
    }
    it->field->draws = memcpy(BFZC_NEW(it->context, struct bfzc_draws), &draws, sizeof draws);
}

static void check_random(const struct subject *it)
{
    uint64_t longest = NUMBER(MAX_LEN, 1);
    struct bfzc_draws draws = {.shortest = NUMBER(MIN_LEN, 0), .step = NUMBER(STEP, 0)};
    if (draws.shortest > longest) {
        bfzc_error(it->context, OPTION(MIN_LEN)->span, "bad-option", "'min_len' is more than 'max_len', which is %llu",
                   (unsigned long long)longest);
        return;
    }
    draws.range = longest - draws.shortest;
    draws.count = draws.step ? draws.range / draws.step + 1 : NUMBER(COUNT, 25);
    set_draws(it, draws, draws.shortest + draws.range / 2);
}

static void check_lines(const struct subject *it)
{
    const struct bfzc_given *file = OPTION(FILE);
    const struct bfzc_source *source =
        file && !it->field->is_const ? bfzc_source_load_named(it->context, file->values->bytes, file->span) : NULL;
    if (!file)
        bfzc_error(it->context, it->field->span, "missing-option", "'lines' needs its word list: [file = \"NAME\"]");
    if (source)
        bfzc_read_lines(it->context, source, file->span, NUMBER(MAX_LEN, UINT64_MAX), &it->field->listed);
}

static void check_real(const struct subject *it)
{
    struct bfzc_constant value = {.bytes = bfz_bytes_from_text("0.0")};
    if (it->field->value)
        bfzc_constant(it->program, it->field->value, BFZC_TYPE_REAL, &value);
    it->field->real = value.real;
    it->node->value = bfzc_real_bytes(it->program, it->field, it->node, value.real, value.bytes);
    it->node->format = it->field->kind->id == BFZC_KIND_FLOAT ? BFZ_DECIMAL : BFZ_BINARY;
    struct bfzc_draws draws = {.count = NUMBER(COUNT, 0),
                               .low = OPTION(MIN_REAL) ? OPTION(MIN_REAL)->values->real : 0,
                               .high = OPTION(MAX_REAL) ? OPTION(MAX_REAL)->values->real : 100,
                               .format = format_of(it->context, it->field)};
    size_t low_length = strlen(bfzc_format(it->context, draws.format, draws.low));
    size_t high_length = strlen(bfzc_format(it->context, draws.format, draws.high));
    set_draws(it, draws, BFZ_MAX(low_length, high_length));
}

static void check_lengths(const struct subject *it)
{
    struct bfz_node *node = it->node;
    struct bfz_node unsized = {.charset = node->charset};
    struct bfz_value normal;
    bfz_value_set(&normal, node->value);
    bfz_arena_reset(&it->context->scratch);
    bfz_value_fit(&normal, &unsized, false, &it->context->scratch);
    if (node->has_size && normal.length > node->size)
        bfzc_error(it->context, OPTION(SIZE)->span, "too-long", "the normal value is %zu bytes, more than its 'size'",
                   normal.length);
    if (node->has_size && node->has_max_len && node->size > node->max_len)
        bfzc_error(it->context, OPTION(SIZE)->span, "bad-option", "'size' is more than 'max_len'");
    if (node->has_max_len && normal.length > node->max_len)
        bfzc_warning(it->context, OPTION(MAX_LEN)->span, "short-max-len",
                     "'max_len' is below the normal value's %zu bytes", normal.length);
    for (size_t at = 0; it->field->value && node->charset == BFZ_LATIN1 && at < node->value.length;) {
        uint32_t code = bfz_utf8_next(node->value, &at);
        if (code > UINT8_MAX && code >> 8 != BFZ_RAW_BYTE >> 8)
            bfzc_error(it->context, it->field->value->span, "bad-string", "Latin-1 has no character U+%04X", code);
    }
}

static void check_data(const struct subject *it)
{
    struct bfz_node *node = it->node;
    enum bfzc_kind_id id = it->field->kind->id;
    if (id == BFZC_KIND_GROUP) {
        check_group(it);
    } else if (it->field->kind->value_type == BFZC_TYPE_REAL) {
        check_real(it);
    } else if (it->field->value) {
        set_value(it, bfzc_lower(it->program, it->message, it->field->value, BFZC_BYTES));
    }
    if (id == BFZC_KIND_STRING || id == BFZC_KIND_BYTES) {
        node->has_size = OPTION(SIZE) != NULL;
        node->has_max_len = OPTION(MAX_LEN) != NULL;
        node->size = (uint32_t)NUMBER(SIZE, 0);
        node->max_len = (uint32_t)NUMBER(MAX_LEN, 0);
        /* The last word, ascii, is a part of UTF-8. */
        node->charset = (enum bfz_charset)(NUMBER(CHARSET, BFZ_UTF8) % (BFZ_UTF32BE + 1));
        check_lengths(it);
    }
    if (id == BFZC_KIND_LINES)
        check_lines(it);
    if (id == BFZC_KIND_RANDOM)
        check_random(it);
    if ((id == BFZC_KIND_STRING || id == BFZC_KIND_BYTES) && !it->field->is_const && !it->message->is_layout)
        bfzc_spend(it->context, it->field->span, BFZC_QUOTA_WORD_CASES, it->program->protocol.dictionary_count);
    it->field->mutator = bfzc_option_function(it->program, it->field->options, BFZC_OPTION_MUTATOR, "bfz_mutator_fn");
    if (id == BFZC_KIND_SIMPLE && !OPTION(MUTATOR) != !OPTION(COUNT))
        bfzc_error(it->context, it->field->span, "missing-option", "'mutator' and 'count' go together");
}

static void check_checksum(const struct subject *it)
{
    const struct bfzc_expr *call = it->field->value;
    struct bfz_node *node = it->node;
    if (!call || call->kind != BFZC_EXPR_CALL) {
        if (!call || call->kind != BFZC_EXPR_BROKEN)
            bfzc_error(it->context, call ? call->span : it->field->span, "missing-value",
                       "a checksum needs its algorithm and data, as in = crc32(body)");
        return;
    }
    node->expr = bfzc_lower_checksum(it->program, it->message, call, NUMBER(SUM_SIZE, 0));
    if (!node->expr)
        return;
    const struct bfz_checksum *checksum = node->expr->checksum;
    const char *name = bfzc_expr_text(call);
    bool has_own_order = checksum->size > 8 || ((const struct bfzc_checksum *)checksum)->has_own_order;
    node->size = checksum->size;
    node->little = NUMBER(ENDIAN, has_own_order ? checksum->little : it->program->little);
    node->swap_words = OPTION(SWAP_WORDS) != NULL;
    if (NUMBER(SUM_SIZE, node->size) != node->size)
        bfzc_error(it->context, OPTION(SUM_SIZE)->span, "bad-option", "%s is %u bytes", name, node->size);
    for (size_t i = 0; OPTION(VALUES) && i < OPTION(VALUES)->count; i++) {
        if (OPTION(VALUES)->values[i].bytes.length != node->size)
            bfzc_error(it->context, OPTION(VALUES)->span, "bad-option",
                       "each value must be %u bytes, as the checksum is", node->size);
    }
}

static void check_repeat(const struct subject *it)
{
    struct bfz_node *node = it->node;
    if (!it->field->value)
        bfzc_error(it->context, it->field->span, "missing-value", "a repeat needs what it repeats, as in = item");
    else if (bfzc_resolve(it->program, it->message, it->field->value, &node->target) &&
             it->message->nodes[node->target].end > it->index)
        bfzc_error(it->context, it->field->value->span, "bad-repeat", "a repeat must come after what it repeats");
    if (NUMBER(MIN_COPIES, 0) > NUMBER(MAX_COPIES, 25))
        bfzc_error(it->context, OPTION(MIN_COPIES)->span, "bad-option", "'min' is more than 'max', which is %llu",
                   (unsigned long long)NUMBER(MAX_COPIES, 25));
    set_value(it, lower_option(it, OPTION(COPIES)));
}

static void check_bits(const struct subject *it)
{
    uint64_t width = 0;
    for (uint32_t child = it->index + 1; child < it->node->end; child = it->message->nodes[child].end) {
        if (it->message->nodes[child].kind != BFZ_INTEGER) {
            if (it->message->fields[child].kind)
                bfzc_error(it->context, it->message->fields[child].span, "misplaced", "'bits' holds only integers");
            return;
        }
        width += strtoul(it->message->nodes[child].type + 1, NULL, 10);
    }
    it->node->size = (uint32_t)(width / 8);
    if (width % 8)
        bfzc_error(it->context, it->field->span, "partial-byte",
                   "these fields are %llu bits, which is %u short of whole bytes", (unsigned long long)width,
                   (unsigned)(8 - width % 8));
}

static void check_for(const struct subject *it, const struct bfzc_expr *name)
{
    enum { MOST_NESTED = 32 };
    unsigned nested = 0;
    for (uint32_t outer = it->node->parent; outer > 0; outer = it->message->nodes[outer].parent) {
        if (it->message->fields[outer].group > 0)
            nested++;
    }
    if (nested >= MOST_NESTED)
        bfzc_over_limit(it->context, name->span, "'for' is nested more than %d deep", MOST_NESTED);
    uint32_t group;
    if (!bfzc_resolve(it->program, it->message, name, &group) || !it->message->fields[group].kind)
        return;
    enum bfz_node_kind kind = it->message->nodes[group].kind;
    if (kind == BFZ_BLOCK || kind == BFZ_BITS || bfz_node_within(it->message->nodes, group, it->index))
        bfzc_error(it->context, name->span, "bad-group", "'for' takes a field outside the block, such as a group");
    else if (it->message->fields[group].is_const && !it->field->is_const)
        bfzc_warning(it->context, name->span, "const-group", "this field is const, so 'for' adds no cases");
    it->field->group = group;
}

static void note_inside(const struct bfz_expr *expr, void *data)
{
    const struct subject *it = data;
    bool reads_node = expr->op == BFZ_OP_FIELD || (expr->op == BFZ_OP_SIZE && expr->index != it->index);
    if (reads_node && bfz_node_within(it->message->nodes, expr->index, it->index))
        it->node->read_once = true;
}

static void check_block(struct subject *it)
{
    struct bfz_node *node = it->node;
    node->off_wire = it->field->kind->id == BFZC_KIND_LET;
    node->align = (uint32_t)NUMBER(ALIGN, 0);
    node->always_pad = OPTION(ALWAYS_PAD) != NULL;
    node->condition = lower_option(it, OPTION(IF));
    node->read_while = lower_option(it, OPTION(WHILE));
    bfz_expr_visit(node->read_while, note_inside, it);
    if (OPTION(ENCODE))
        node->encoder = bfzc_lower_encoders(it->program, it->message, OPTION(ENCODE)->expr);
    if (OPTION(FOR))
        check_for(it, OPTION(FOR)->expr);
    if (!node->align && (node->always_pad || OPTION(PAD)))
        bfzc_error(it->context, it->field->span, "missing-option", "'pad' and 'always_pad' need 'align'");
    if (node->kind == BFZ_CHOICE && node->end == it->index + 1)
        bfzc_error(it->context, it->field->span, "missing-value", "a choice needs an alternative");
    if (node->kind == BFZ_BITS)
        check_bits(it);
}

static void check_field(struct subject *it)
{
    struct bfz_node *node = it->node;
    if (it->field->kind->options & BFZC_HAS(ENDIAN))
        node->little = NUMBER(ENDIAN, it->program->little);
    node->pad = bfzc_option_bytes(it->field->options, BFZC_OPTION_PAD);
    node->until = bfzc_option_bytes(it->field->options, BFZC_OPTION_UNTIL);
    node->read_size = lower_option(it, OPTION(READ_SIZE));
    if (OPTION(UNTIL) && (node->until.length == 0 || node->read_size))
        bfzc_error(it->context, OPTION(UNTIL)->span, "bad-option",
                   "'until' takes one byte or more, and does not go with 'size'");
    if (node->kind == BFZ_INTEGER)
        check_integer(it);
    else if (node->kind == BFZ_DATA)
        check_data(it);
    else if (node->kind == BFZ_CHECKSUM)
        check_checksum(it);
    else if (node->kind == BFZ_REPEAT)
        check_repeat(it);
    else
        check_block(it);
}

/* Marks each `let` whose bytes `expr` passes on as they are. */
static void mark_copied(struct bfz_node *nodes, uint32_t copied)
{
    for (; copied > 0; copied = nodes[copied].parent)
        nodes[copied].copied = nodes[copied].off_wire;
}

static void find_copies(struct bfz_node *nodes, const struct bfz_expr *expr)
{
    if (expr && expr->op == BFZ_OP_FIELD)
        mark_copied(nodes, expr->index);
    if (expr && (expr->op == BFZ_OP_JOIN || expr->op == BFZ_OP_CHOOSE)) {
        find_copies(nodes, expr->op == BFZ_OP_JOIN ? expr->a : expr->c);
        find_copies(nodes, expr->b);
    }
}

void bfzc_check_fields(struct bfzc_program *program, struct bfzc_message *message)
{
    for (uint32_t index = 1; index < message->count; index++) {
        struct subject it = {program, program->context,       message,
                             index,   &message->nodes[index], &message->fields[index]};
        if (it.field->kind)
            check_field(&it);
        find_copies(message->nodes, it.node->expr);
        mark_copied(message->nodes, it.node->target);
    }
}
