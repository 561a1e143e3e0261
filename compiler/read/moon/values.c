/* The values of moon-boofuzz's keys, each checked for its type. */
#include "base/kinds.h"
#include "core/basics/integer.h"
#include "read/moon/moon.h"

const struct bfzc_datum *bfzc_moon_get(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                                       unsigned shape)
{
    const struct bfzc_datum *datum = mapping ? bfzc_datum_get(mapping, key) : NULL;
    return datum && bfzc_datum_has_shape(context, datum, shape) ? datum : NULL;
}

const struct bfzc_datum *bfzc_moon_need(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                                        unsigned shape)
{
    if (!bfzc_datum_get(mapping, key))
        bfzc_error(context, mapping->span, "missing-key", "this needs the key '%s'", key);
    return bfzc_moon_get(context, mapping, key, shape);
}

const char *bfzc_moon_text(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                           const char *otherwise)
{
    const struct bfzc_datum *datum = bfzc_moon_get(context, mapping, key, BFZC_SCALAR);
    return datum ? bfzc_datum_text(datum) : otherwise;
}

uint64_t bfzc_moon_decimal(struct bfzc_context *context, const struct bfzc_datum *scalar)
{
    struct bfz_number number = {0};
    if (!bfz_number_parse(scalar->text, &number) || number.negative)
        bfzc_error(context, scalar->span, "wrong-type", "expected a whole number from 0 to 2^64 - 1");
    return bfz_number_count(number);
}

uint64_t bfzc_moon_number(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                          uint64_t otherwise)
{
    const struct bfzc_datum *datum = bfzc_moon_get(context, mapping, key, BFZC_SCALAR);
    return datum ? bfzc_moon_decimal(context, datum) : otherwise;
}

int bfzc_moon_word(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                   const char *const *words, int otherwise)
{
    const struct bfzc_datum *datum = bfzc_moon_get(context, mapping, key, BFZC_SCALAR);
    int index = datum ? bfzc_word_find(words, bfzc_datum_text(datum)) : otherwise;
    if (!datum || index >= 0)
        return index;
    bfzc_error(context, datum->span, "bad-option", "'%s' must be %s", key, bfzc_words_text(context, words));
    return otherwise;
}

bool bfzc_moon_flag(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key, bool otherwise)
{
    static const char *const words[] = {"false", "true", NULL};
    return bfzc_moon_word(context, mapping, key, words, otherwise);
}

bool bfzc_moon_check_keys(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *allowed)
{
    if (!bfzc_datum_has_shape(context, mapping, BFZC_MAPPING))
        return false;
    for (const struct bfzc_datum *entry = mapping->first; entry; entry = entry->next) {
        const char *key = bfzc_datum_text(entry->key);
        const char *word = allowed;
        while (*word && !bfz_bytes_equal(bfz_bytes_of(word, strcspn(word, " ")), entry->key->text)) {
            word += strcspn(word, " ");
            word += strspn(word, " ");
        }
        if (!*word)
            bfzc_error(context, entry->key->span, "unknown-key", "unknown key '%s'; moon-boofuzz has these here: %s",
                       key, allowed);
    }
    return true;
}

struct bfz_bytes bfzc_moon_unhex(struct bfzc_context *context, const struct bfzc_datum *scalar)
{
    context->text.length = 0;
    bool is_hex = !scalar || (scalar->shape == BFZC_SCALAR && bfz_buffer_add_unhexed(&context->text, scalar->text));
    struct bfz_bytes bytes = bfzc_take_text(context);
    if (!is_hex)
        bfzc_error(context, scalar->span, "bad-hex", "hex bytes are pairs of digits, as in \"00ff\"");
    return bytes;
}

uint64_t bfzc_moon_integer(struct bfz_bytes bytes, bool is_big)
{
    uint8_t copy[sizeof(uint64_t)] = {0};
    bytes.length = BFZ_MIN(bytes.length, sizeof copy);
    bfz_bytes_put(copy, bytes);
    if (!is_big)
        bfz_bytes_reverse(copy, bytes.length);
    return bfz_get_big_endian(bfz_bytes_of(copy, bytes.length));
}
