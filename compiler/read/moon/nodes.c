/* moon-boofuzz's nodes as fields. */
#include "core/basics/integer.h"
#include "read/moon/moon.h"

struct request {
    struct bfzc_moon *moon;
    struct bfzc_map names;
    struct bfzc_moon_paths paths;
};

/* The node in hand, and its field. */
struct node {
    struct request *request;
    struct bfzc_context *context;
    const struct bfzc_builder *builder;
    const struct bfzc_datum *datum;
    struct bfzc_item *item;
};

#define GET(key, shape) bfzc_moon_get(it->context, it->datum, key, BFZC_##shape)
#define NEED(key, shape) bfzc_moon_need(it->context, it->datum, key, BFZC_##shape)
#define NUMBER(key, otherwise) bfzc_moon_number(it->context, it->datum, key, otherwise)
#define OPTION(name, value) bfzc_add_option(it->builder, it->item, name, value)

static struct bfzc_expr *hex_value(const struct node *it, const struct bfzc_datum *scalar)
{
    return bfzc_make_bytes(it->builder, bfzc_moon_unhex(it->context, scalar));
}

/* Chains a list's values, and then `rest`. */
static struct bfzc_expr *hex_values(const struct node *it, const struct bfzc_datum *list, struct bfzc_expr *rest)
{
    struct bfzc_expr *first = NULL;
    struct bfzc_expr **end = &first;
    for (const struct bfzc_datum *value = list ? list->first : NULL; value; value = value->next, end = &(*end)->next)
        *end = hex_value(it, value);
    *end = rest;
    return first;
}

static struct bfzc_expr *fuzz_values(const struct node *it)
{
    return hex_values(it, GET("fuzz_values", SEQUENCE), NULL);
}

static void set_values(const struct node *it, struct bfzc_expr *first)
{
    if (first)
        OPTION("values", bfzc_make_list(it->builder, first));
}

static void copy_number(const struct node *it, const char *key, const char *option)
{
    if (GET(key, SCALAR))
        OPTION(option, bfzc_make_number(it->builder, NUMBER(key, 0)));
}

/* The definition is little-endian, as most of the nodes are unless they say otherwise. */
static bool set_endian(const struct node *it)
{
    static const char *const words[] = {"little", "big", NULL};
    bool is_big = bfzc_moon_word(it->context, it->datum, "endian", words, 0);
    if (is_big)
        OPTION("endian", bfzc_make_name(it->builder, "big"));
    return is_big;
}

/* `normal`, or the node's variable if it has one. That starts at the run's value for it, or else at `normal`. */
static struct bfzc_expr *bind_variable(const struct node *it, struct bfzc_expr *normal, bool is_big)
{
    struct bfzc_moon *moon = it->request->moon;
    const struct bfzc_datum *name = GET("variable", SCALAR);
    if (!name)
        return normal;
    const struct bfzc_item *variable = bfzc_map_get(&moon->declared, normal->kind, name->text);
    if (!variable) {
        const struct bfzc_datum *given =
            bfzc_moon_get(it->context, moon->variables, bfzc_datum_text(name), BFZC_SCALAR);
        if (given)
            normal =
                normal->kind == BFZC_EXPR_BYTES
                    ? hex_value(it, given)
                    : bfzc_make_number(it->builder, bfzc_moon_integer(bfzc_moon_unhex(it->context, given), is_big));
        struct bfzc_item *declared = bfzc_add_item(
            &moon->top, BFZC_ITEM_VAR, bfzc_unique_name(it->context, &moon->variable_names, 0, name->text), normal);
        bfzc_add_option(it->builder, declared, "setting", NULL);
        variable = *bfzc_map_slot(it->context, &moon->declared, normal->kind, name->text) = declared;
    }
    return bfzc_make_text(it->builder, BFZC_EXPR_VARIABLE, bfz_bytes_from_text(variable->name));
}

static void drop_key(const struct node *it, const char *key)
{
    if (bfzc_datum_get(it->datum, key))
        bfzc_mark_difference(
            it->builder, it->item,
            bfzc_format(it->context, "'%s' is left out, since a %s cannot have it", key, it->item->word));
}

static void read_simple(const struct node *it)
{
    it->item->value = bind_variable(it, hex_value(it, GET("value_hex", SCALAR)), false);
    set_values(it, hex_values(it, GET("values_hex", SEQUENCE), fuzz_values(it)));
}

static void read_static(const struct node *it)
{
    it->item->is_const = true;
    read_simple(it);
}

static void read_group(const struct node *it)
{
    it->item->value = bfzc_make_list(it->builder, hex_values(it, NEED("values_hex", SEQUENCE), NULL));
    if (GET("default_hex", SCALAR))
        OPTION("default", hex_value(it, GET("default_hex", SCALAR)));
    set_values(it, fuzz_values(it));
    drop_key(it, "variable");
}

/* Names the kind after a width in bits, and returns that in bytes. */
static size_t set_width(const struct node *it, uint64_t bits)
{
    if (bits < 1 || bits > 64)
        bfzc_error(it->context, it->datum->span, "out-of-range", "an integer has 1 to 64 bits");
    size_t size = (size_t)(BFZ_MIN(bits, 64) + 7) / 8;
    it->item->word = bfzc_format(it->context, "u%zu", size * 8);
    if (bits % 8 && bits < 64)
        OPTION("max_num", bfzc_make_number(it->builder, UINT64_C(1) << bits));
    return size;
}

static void read_integer(const struct node *it)
{
    size_t size = set_width(it, NUMBER("width", 8));
    bool is_big = set_endian(it);
    struct bfzc_expr *first = NULL;
    struct bfzc_expr **end = &first;
    bool is_whole = true;
    it->item->value = bind_variable(it, bfzc_make_number(it->builder, NUMBER("value", 0)), is_big);
    for (const struct bfzc_expr *value = fuzz_values(it); value; value = value->next) {
        if (value->text.length != size) {
            is_whole = false;
        } else {
            *end = bfzc_make_number(it->builder, bfzc_moon_integer(value->text, is_big));
            end = &(*end)->next;
        }
    }
    set_values(it, first);
    if (!is_whole)
        bfzc_mark_difference(it->builder, it->item, "fuzz_values of another width than the integer's are left out");
}

static void read_bytes(const struct node *it)
{
    struct bfz_bytes normal = bfzc_moon_unhex(it->context, GET("value_hex", SCALAR));
    read_simple(it);
    if (NUMBER("size", normal.length) != normal.length) {
        copy_number(it, "size", "max_len");
        bfzc_mark_difference(it->builder, it->item,
                             "the value does not have its 'size', so short mutations are not padded to that either");
        return;
    }
    const char *limit = GET("size", SCALAR) ? "size" : "max_len";
    copy_number(it, limit, limit);
    if (GET("size", SCALAR) && GET("padding_hex", SCALAR))
        OPTION("pad", hex_value(it, GET("padding_hex", SCALAR)));
}

static void read_text(const struct node *it)
{
    const struct bfzc_datum *value = GET("value", SCALAR);
    struct bfz_bytes otherwise = bfz_bytes_from_text(strcmp(it->item->word, "delim") == 0 ? " " : "");
    it->item->value = bind_variable(it, bfzc_make_bytes(it->builder, value ? value->text : otherwise), false);
    set_values(it, fuzz_values(it));
}

static void read_repeat(const struct node *it)
{
    it->item->value = bfzc_moon_refer(&it->request->paths, NEED("target", SCALAR), NULL);
    copy_number(it, "min", "min");
    copy_number(it, "max", "max");
    copy_number(it, "step", "step");
    if (GET("variable", SCALAR))
        OPTION("count", bind_variable(it, bfzc_make_number(it->builder, 0), false));
}

/* With a `size`, each number is given as that many bytes. */
static void set_mutations(const struct node *it, size_t size, bool is_big)
{
    const struct bfzc_datum *list = GET("mutations", SEQUENCE);
    struct bfzc_expr *first = NULL;
    struct bfzc_expr **end = &first;
    for (const struct bfzc_datum *value = list ? list->first : NULL; value; value = value->next, end = &(*end)->next) {
        uint64_t number = bfzc_moon_decimal(it->context, value);
        uint8_t bytes[sizeof number];
        if (size && number >> (8 * size))
            bfzc_error(it->context, value->span, "out-of-range", "this does not fit in %zu bytes", size);
        bfz_put_big_endian(bytes, number, size);
        if (!is_big)
            bfz_bytes_reverse(bytes, size);
        *end = size ? bfzc_make_bytes(it->builder, bfz_bytes_of(bytes, size)) : bfzc_make_number(it->builder, number);
    }
    set_values(it, first);
    if (first && !it->item->is_const)
        bfzc_mark_difference(it->builder, it->item,
                             "the listed mutations follow the built-in ones, and do not replace them");
}

static void read_size(const struct node *it)
{
    uint64_t length = NUMBER("length", 4);
    size_t size = set_width(it, BFZ_MIN(length, UINT32_MAX) * 8);
    const struct bfzc_datum *given = GET("offset", SCALAR);
    struct bfz_number offset = {0};
    if (given && !bfz_number_parse(given->text, &offset))
        bfzc_error(it->context, given->span, "wrong-type", "expected a whole number");
    if (bfzc_moon_flag(it->context, it->datum, "inclusive", false))
        offset = bfz_number_apply(BFZ_OP_ADD, offset, bfz_unsigned(size));
    it->item->value =
        bfzc_make_call(it->builder, "size", bfzc_moon_refer(&it->request->paths, NEED("target", SCALAR), NULL));
    if (bfz_number_is_true(offset))
        it->item->value =
            bfzc_make_operator(it->builder, offset.negative ? BFZ_OP_SUBTRACT : BFZ_OP_ADD, it->item->value,
                               bfzc_make_number(it->builder, bfz_number_magnitude(offset)));
    set_mutations(it, 0, set_endian(it));
}

static void read_checksum(const struct node *it)
{
    enum { FIRST_DIGEST = 3, SUM_BYTES = 4 };
    static const char *const algorithms[] = {"crc32", "crc32c", "adler32", "md5", "sha1", NULL};
    int algorithm = bfzc_moon_word(it->context, it->datum, "algorithm", algorithms, 0);
    it->item->value = bfzc_make_call(it->builder, algorithms[algorithm],
                                     bfzc_moon_refer(&it->request->paths, NEED("target", SCALAR), NULL));
    bool is_big = set_endian(it);
    if (algorithm < FIRST_DIGEST) {
        set_mutations(it, SUM_BYTES, is_big);
        return;
    }
    it->item->options = NULL;
    if (is_big)
        OPTION("swap_words", NULL);
    drop_key(it, "mutations");
}

static void read_mirror(const struct node *it)
{
    it->item->is_const = true;
    it->item->value = bfzc_moon_refer(&it->request->paths, NEED("target", SCALAR), NULL);
}

static void read_random(const struct node *it)
{
    read_simple(it);
    copy_number(it, "min_length", "min_len");
    copy_number(it, "max_length", "max_len");
    if (NUMBER("step", 0))
        copy_number(it, "step", "step");
    else
        copy_number(it, "max_mutations", "count");
}

/* A whole number gets its ".0", as Python's str() gives it. */
static struct bfzc_expr *real_value(const struct node *it, const char *key)
{
    const struct bfzc_datum *value = NEED(key, SCALAR);
    const char *text = value ? bfzc_datum_text(value) : "0";
    struct bfzc_builder there = {it->context, value ? value->span : it->datum->span, NULL};
    return bfzc_make_parsed(&there, bfzc_format(it->context, "%s%s", text, strpbrk(text, ".eE") ? "" : ".0"));
}

static void read_float(const struct node *it)
{
    const char *format = bfzc_moon_text(it->context, it->datum, "format", NULL);
    if (bfzc_moon_flag(it->context, it->datum, "ieee_754", false)) {
        it->item->word = "f32";
        set_endian(it);
    }
    it->item->value = real_value(it, "value");
    OPTION("min", real_value(it, "f_min"));
    OPTION("max", real_value(it, "f_max"));
    OPTION("count", bfzc_make_number(it->builder, NUMBER("max_mutations", 1000)));
    copy_number(it, "seed", "seed");
    if (format)
        OPTION("print", bfzc_make_bytes(it->builder, bfz_bytes_from_text(format + (format[0] == '%'))));
    drop_key(it, "fuzz_values");
    drop_key(it, "variable");
}

/* Once a line is too long, those that remain are taken once each. */
static void read_lines(const struct node *it)
{
    const struct bfzc_datum *lines = NEED("lines", SEQUENCE);
    uint64_t longest = NUMBER("max_len", 0) ? NUMBER("max_len", 0) : UINT64_MAX;
    struct bfzc_map seen = {0};
    struct bfzc_expr *first = NULL;
    struct bfzc_expr **end = &first;
    bool is_filtered = false;
    for (const struct bfzc_datum *line = lines ? lines->first : NULL; line; line = line->next) {
        if (bfzc_datum_has_shape(it->context, line, BFZC_SCALAR) && line->text.length > longest)
            is_filtered = true;
    }
    for (const struct bfzc_datum *line = lines ? lines->first : NULL; line; line = line->next) {
        if (line->text.length == 0 || line->text.length > longest ||
            (is_filtered && bfzc_map_get(&seen, 0, line->text)))
            continue;
        *bfzc_map_slot(it->context, &seen, 0, line->text) = *end = bfzc_make_bytes(it->builder, line->text);
        end = &(*end)->next;
    }
    *end = fuzz_values(it);
    it->item->value = bind_variable(it, hex_value(it, NULL), false);
    set_values(it, first);
}

/* As in boofuzz, `gt` holds when the value is greater than the field. */
static struct bfzc_expr *read_condition(const struct node *it, const struct bfzc_datum *condition)
{
    enum { IN = 2, NOT_IN, FIRST_ORDER };
    static const char *const words[] = {"eq", "ne", "in", "not_in", "gt", "ge", "lt", "le", NULL};
    static const enum bfz_op ops[] = {BFZ_OP_EQUAL, BFZ_OP_UNEQUAL,    BFZ_OP_EQUAL,   BFZ_OP_EQUAL,
                                      BFZ_OP_LESS,  BFZ_OP_LESS_EQUAL, BFZ_OP_GREATER, BFZ_OP_GREATER_EQUAL};
    struct bfzc_context *context = it->context;
    bfzc_moon_need(context, condition, "op", BFZC_SCALAR);
    int word = bfzc_moon_word(context, condition, "op", words, 0);
    bool is_set = word == IN || word == NOT_IN;
    bfzc_moon_check_keys(context, condition, is_set ? "field op values_hex" : "field op value_hex");
    struct bfzc_expr *values =
        is_set ? hex_values(it, bfzc_moon_get(context, condition, "values_hex", BFZC_SEQUENCE), NULL)
               : hex_value(it, bfzc_moon_get(context, condition, "value_hex", BFZC_SCALAR));
    struct bfzc_expr *field =
        bfzc_moon_refer(&it->request->paths, bfzc_moon_need(context, condition, "field", BFZC_SCALAR),
                        word < FIRST_ORDER ? values : NULL);
    struct bfzc_expr *test =
        bfzc_make_operator(it->builder, ops[word], field, is_set ? bfzc_make_list(it->builder, values) : values);
    test->kind = is_set ? BFZC_EXPR_IN : test->kind;
    return word == NOT_IN ? bfzc_make_operator(it->builder, BFZ_OP_NOT, test, NULL) : test;
}

static void read_block(const struct node *it)
{
    const struct bfzc_datum *alignment = GET("alignment", MAPPING);
    if (GET("condition", MAPPING))
        OPTION("if", read_condition(it, GET("condition", MAPPING)));
    if (GET("group", SCALAR))
        OPTION("for", bfzc_moon_refer(&it->request->paths, GET("group", SCALAR), NULL));
    if (!alignment)
        return;
    const struct bfzc_datum *pattern = bfzc_moon_get(it->context, alignment, "pattern_hex", BFZC_SCALAR);
    bfzc_moon_check_keys(it->context, alignment, "modulus pattern_hex");
    OPTION("align", bfzc_make_number(it->builder, bfzc_moon_number(it->context, alignment, "modulus", 1)));
    if (pattern)
        OPTION("pad", hex_value(it, pattern));
    OPTION("always_pad", NULL);
}

#define LEAF " fuzzable fuzz_values variable"
#define BLOCK_KEYS "children condition alignment group"
static const struct type {
    const char *name, *kind, *keys;
    void (*read)(const struct node *);
} types[] = {
    {"static", "bytes", "value_hex variable", read_static},
    {"simple", "simple", "value_hex values_hex" LEAF, read_simple},
    {"group", "group", "values_hex default_hex" LEAF, read_group},
    {"integer", NULL, "value width endian" LEAF, read_integer},
    {"bytes", "bytes", "value_hex size max_len padding_hex" LEAF, read_bytes},
    {"text", "string", "value" LEAF, read_text},
    {"delimiter", "delim", "value" LEAF, read_text},
    {"block", "block", BLOCK_KEYS, read_block},
    {"repeat", "repeat", "target min max step fuzzable variable", read_repeat},
    {"size", NULL, "target length endian offset inclusive mutations fuzzable", read_size},
    {"crc32", "checksum", "target endian mutations algorithm fuzzable", read_checksum},
    {"mirror", "bytes", "target", read_mirror},
    {"random", "random", "value_hex min_length max_length max_mutations step" LEAF, read_random},
    {"float", "float", "value format f_min f_max max_mutations seed ieee_754 endian" LEAF, read_float},
    {"lines", "simple", "lines max_len" LEAF, read_lines},
};

static const struct type *find_type(struct bfzc_context *context, const struct bfzc_datum *word)
{
    struct bfz_guess guess = {.typed = bfzc_datum_text(word)};
    for (const struct type *type = types; type < types + BFZ_COUNT_OF(types); type++) {
        if (strcmp(type->name, guess.typed) == 0)
            return type;
        bfz_guess_offer(&guess, type->name);
    }
    bfzc_error(context, word->span, "unknown-kind", "moon-boofuzz has no type '%s'%s", guess.typed,
               bfzc_guess_hint(context, &guess));
    return NULL;
}

static void read_children(struct request *request, const struct bfzc_datum *block, const char *their_path,
                          const struct bfzc_moon_node *parent, struct bfzc_builder builder)
{
    struct bfzc_context *context = builder.context;
    const struct bfzc_datum *children = bfzc_moon_need(context, block, "children", BFZC_SEQUENCE);
    for (const struct bfzc_datum *datum = children ? children->first : NULL; datum; datum = datum->next) {
        if (!bfzc_datum_has_shape(context, datum, BFZC_MAPPING))
            continue;
        const struct bfzc_datum *word = bfzc_moon_need(context, datum, "type", BFZC_SCALAR);
        const struct bfzc_datum *name = bfzc_moon_need(context, datum, "name", BFZC_SCALAR);
        const struct type *type = word ? find_type(context, word) : NULL;
        if (!type || !name)
            continue;
        builder.span = name->span;
        struct bfzc_item *item = bfzc_add_field(
            &builder, type->kind, bfzc_unique_name(context, &request->names, parent->scope, name->text), NULL);
        const char *their_own = bfzc_format(context, "%s.%s", their_path, bfzc_datum_text(name));
        const struct bfzc_moon_node *added = bfzc_moon_add_node(
            &request->paths, name, their_own, bfzc_format(context, "%s.%s", parent->path, item->name), item);
        bfzc_moon_check_keys(context, datum, bfzc_format(context, "type name %s", type->keys));
        item->is_const = !bfzc_moon_flag(context, datum, "fuzzable", true);
        type->read(&(struct node){request, context, &builder, datum, item});
        if (type->read == read_block)
            read_children(request, datum, their_own, added, bfzc_builder_inside(&builder, item));
    }
}

void bfzc_moon_read_nodes(struct bfzc_moon *moon, const struct bfzc_datum *datum, struct bfzc_item *request)
{
    struct bfzc_context *context = moon->context;
    struct request reading = {.moon = moon, .paths.context = context};
    struct bfzc_builder builder = {context, request->span, &request->children};
    struct bfzc_item *holder = request;
    const char *path = request->name;
    bfzc_moon_check_keys(context, datum, "name " BLOCK_KEYS);
    /* A request has no options here, so a block around its fields takes them. */
    if (bfzc_datum_get(datum, "condition") || bfzc_datum_get(datum, "alignment") || bfzc_datum_get(datum, "group")) {
        holder = bfzc_add_field(&builder, "block", "whole", NULL);
        path = bfzc_format(context, "%s.whole", path);
        read_block(&(struct node){&reading, context, &builder, datum, holder});
    }
    const char *their_name = bfzc_moon_text(context, datum, "name", "");
    read_children(&reading, datum, their_name, bfzc_moon_add_node(&reading.paths, datum, their_name, path, holder),
                  bfzc_builder_inside(&builder, holder));
    bfzc_moon_resolve(&reading.paths);
    bfzc_shorten_references(context, request);
}
