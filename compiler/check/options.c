/* Options and other constants, checked against the table of kinds. */
#include <stdlib.h>

#include "check/check.h"
#include "core/basics/number.h"

static bool constant_real(struct bfzc_program *program, const struct bfzc_expr *expr, struct bfzc_constant *out)
{
    bool negative = expr->kind == BFZC_EXPR_OPERATOR && expr->op == BFZ_OP_NEGATE;
    const struct bfzc_expr *digits = negative ? expr->operands : expr;
    const char *text = bfzc_format(program->context, "%s%s", negative ? "-" : "", bfzc_expr_text(digits));
    char *end;
    out->bytes = bfz_bytes_from_text(text);
    out->real = strtod(text, &end);
    if (digits->kind == BFZC_EXPR_BROKEN)
        return false;
    if (*end == 0 && end != text && bfzc_expr_is_literal(digits))
        return true;
    bfzc_error(program->context, expr->span, "wrong-type", "expected a number such as 1.5");
    return false;
}

bool bfzc_constant(struct bfzc_program *program, const struct bfzc_expr *expr, enum bfzc_type type,
                   struct bfzc_constant *out)
{
    if (type == BFZC_TYPE_REAL)
        return constant_real(program, expr, out);
    if (type == BFZC_TYPE_TIME) {
        if (expr->kind != BFZC_EXPR_TIME && expr->kind != BFZC_EXPR_BROKEN)
            bfzc_error(program->context, expr->span, "wrong-type",
                       "expected a time with its unit, such as 250ms or 5s");
        out->number = expr->number;
        return expr->kind == BFZC_EXPR_TIME;
    }
    const struct bfz_expr *value = bfzc_lower(program, NULL, expr, type == BFZC_TYPE_BYTES ? BFZC_BYTES : BFZC_NUMBER);
    if (value && value->op != BFZ_OP_LITERAL)
        bfzc_error(program->context, expr->span, "not-constant", "this must be a constant");
    if (!value || value->op != BFZ_OP_LITERAL)
        return false;
    out->number = value->number;
    out->bytes = value->bytes;
    return true;
}

/* `utf-8` and `"UTF-8"` are both the word utf8. */
static bool check_word(struct bfzc_program *program, const struct bfzc_option_spec *spec, const struct bfzc_expr *expr,
                       struct bfzc_constant *out)
{
    struct bfzc_context *context = program->context;
    context->text.length = 0;
    for (const char *at = bfzc_expr_text(expr); *at; at++) {
        if (*at != '-')
            bfz_buffer_add_byte(&context->text, (uint8_t)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at));
    }
    int index = bfzc_word_find(spec->words, (const char *)bfzc_take_text(context).data);
    out->number = bfz_signed(index);
    if (index >= 0 || expr->kind == BFZC_EXPR_BROKEN)
        return index >= 0;
    bfzc_error(context, expr->span, "bad-option", "'%s' must be %s", spec->name, bfzc_words_text(context, spec->words));
    return false;
}

static bool check_value(struct bfzc_program *program, const struct bfzc_option_spec *spec, const struct bfzc_expr *expr,
                        struct bfzc_constant *out)
{
    if (spec->type == BFZC_TYPE_WORD)
        return check_word(program, spec, expr, out);
    if (spec->type == BFZC_TYPE_NAME || spec->type == BFZC_TYPE_EXPRESSION)
        return spec->type == BFZC_TYPE_EXPRESSION || expr->kind == BFZC_EXPR_NAME;
    if (!bfzc_constant(program, expr, spec->type, out))
        return false;
    if (spec->most == 0 || (!out->number.negative && out->number.bits >= spec->least && out->number.bits <= spec->most))
        return true;
    bfzc_error(program->context, expr->span, "bad-option", "'%s' must be from %llu to %llu%s", spec->name,
               (unsigned long long)spec->least, (unsigned long long)spec->most,
               spec->type == BFZC_TYPE_TIME ? " ms" : "");
    return false;
}

static bool check_values(struct bfzc_program *program, const struct bfzc_option *option, struct bfzc_given *given)
{
    const struct bfzc_option_spec *spec = &bfzc_option_specs[given->id];
    const struct bfzc_expr *item = spec->is_list ? bfzc_expr_items(option->value) : option->value;
    bool valid = true;
    given->span = option->value->span;
    given->count = spec->is_list ? bfzc_expr_count(item) : 1;
    given->values = bfzc_new(program->context, given->count, sizeof *given->values);
    for (size_t i = 0; i < given->count; i++, item = item->next) {
        if (!check_value(program, spec, item, &given->values[i]))
            valid = false;
    }
    return valid;
}

static void refuse_option(struct bfzc_program *program, const struct bfzc_option *option, uint64_t allowed,
                          const char *owner)
{
    struct bfzc_context *context = program->context;
    struct bfz_guess guess = {.typed = option->name};
    const char *names = "";
    for (int id = 0; id < BFZC_OPTION_ID_COUNT; id++) {
        if (allowed >> id & 1) {
            bfz_guess_offer(&guess, bfzc_option_specs[id].name);
            names = bfzc_format(context, "%s%s%s", names, *names ? ", " : "; it has ", bfzc_option_specs[id].name);
        }
    }
    bfzc_error(context, option->span, "unknown-option", "%s has no option '%s'%s", owner, option->name,
               guess.best ? bfzc_guess_hint(context, &guess) : names);
}

/* The option's id, or BFZC_OPTION_ID_COUNT if it is refused. `seen` has those before it. */
static enum bfzc_option_id check_form(struct bfzc_program *program, const struct bfzc_option *option, uint64_t allowed,
                                      const char *owner, uint64_t *seen)
{
    struct bfzc_context *context = program->context;
    enum bfzc_option_id id = bfzc_option_find(allowed, option->name);
    if (id == BFZC_OPTION_ID_COUNT) {
        refuse_option(program, option, allowed, owner);
        return id;
    }
    enum bfzc_type type = bfzc_option_specs[id].type;
    const struct bfzc_expr *value = option->value;
    const char *word = value && value->kind == BFZC_EXPR_NAME ? bfzc_expr_text(value) : "";
    if (*seen >> id & 1)
        bfzc_error(context, option->span, "duplicate", "'%s' is given twice", option->name);
    *seen |= UINT64_C(1) << id;
    if (type != BFZC_TYPE_FLAG && !value)
        bfzc_error(context, option->span, "bad-option", "'%s' needs a value: %s = ...", option->name, option->name);
    else if (type == BFZC_TYPE_NAME && !*word && value->kind != BFZC_EXPR_BROKEN)
        bfzc_error(context, value->span, "wrong-type", "'%s' takes a name, without quotes", option->name);
    else if (type == BFZC_TYPE_FLAG && value && !*word)
        bfzc_error(context, value->span, "bad-option", "'%s' takes no value", option->name);
    else
        return id;
    return BFZC_OPTION_ID_COUNT;
}

void bfzc_check_option_forms(struct bfzc_program *program, const struct bfzc_option *options, uint64_t allowed,
                             const char *owner)
{
    uint64_t seen = 0;
    for (const struct bfzc_option *option = options; option; option = option->next)
        check_form(program, option, allowed, owner, &seen);
}

/* A flag can be given as `= true` or `= false`. */
static bool is_set(struct bfzc_program *program, const struct bfzc_option *flag)
{
    const char *word = flag->value ? bfzc_expr_text(flag->value) : "true";
    if (strcmp(word, "true") != 0 && strcmp(word, "false") != 0)
        bfzc_error(program->context, flag->value->span, "bad-option", "'%s' takes no value", flag->name);
    return strcmp(word, "false") != 0;
}

const struct bfzc_given *bfzc_check_options(struct bfzc_program *program, const struct bfzc_option *options,
                                            uint64_t allowed, const char *owner)
{
    struct bfzc_given *first = NULL;
    uint64_t seen = 0;
    for (const struct bfzc_option *option = options; option; option = option->next) {
        enum bfzc_option_id id = check_form(program, option, allowed, owner, &seen);
        if (id == BFZC_OPTION_ID_COUNT)
            continue;
        struct bfzc_given *given = BFZC_NEW(program->context, struct bfzc_given);
        *given = (struct bfzc_given){.id = id, .span = option->span, .expr = option->value, .next = first};
        if (bfzc_option_specs[id].type == BFZC_TYPE_FLAG ? is_set(program, option)
                                                         : check_values(program, option, given))
            first = given;
    }
    return first;
}

const struct bfzc_given *bfzc_option(const struct bfzc_given *options, enum bfzc_option_id id)
{
    while (options && options->id != id)
        options = options->next;
    return options;
}

uint64_t bfzc_option_number(const struct bfzc_given *options, enum bfzc_option_id id, uint64_t otherwise)
{
    const struct bfzc_given *given = bfzc_option(options, id);
    return given ? given->values->number.bits : otherwise;
}

struct bfz_bytes bfzc_option_bytes(const struct bfzc_given *options, enum bfzc_option_id id)
{
    const struct bfzc_given *given = bfzc_option(options, id);
    return given ? given->values->bytes : bfz_bytes_of(NULL, 0);
}
