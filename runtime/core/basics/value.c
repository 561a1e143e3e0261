#include "core/basics/value.h"

void bfz_value_write(const struct bfz_value *value, uint8_t *out)
{
    for (unsigned i = 0; i < value->count; i++)
        out = bfz_bytes_fill(out, value->pieces[i].length, value->pieces[i].pattern);
}

struct bfz_bytes bfz_value_bytes(const struct bfz_value *value, struct bfz_arena *arena)
{
    if (value->count == 1 && value->length <= value->pieces[0].pattern.length)
        return bfz_bytes_of(value->pieces[0].pattern.data, value->length);
    uint8_t *out = bfz_arena_take(arena, value->length);
    if (out)
        bfz_value_write(value, out);
    return bfz_bytes_of(out, out ? value->length : 0);
}

void bfz_value_cut(struct bfz_value *value, size_t length)
{
    while (value->length > length) {
        struct bfz_piece *last = &value->pieces[value->count - 1];
        size_t removed = BFZ_MIN(last->length, value->length - length);
        last->length -= removed;
        value->length -= removed;
        if (last->length == 0)
            value->count--;
    }
}

void bfz_value_shorten(struct bfz_value *value, size_t length)
{
    for (unsigned i = 0; i < value->count && value->length > length; i++) {
        struct bfz_piece *piece = &value->pieces[i];
        if (piece->length > piece->pattern.length) {
            size_t removed = BFZ_MIN(piece->length, value->length - length);
            piece->length -= removed;
            value->length -= removed;
        }
    }
    bfz_value_cut(value, length);
}

/* How many bytes follow this one in a UTF-8 character; 0 if it starts no longer character. */
static size_t continuation_count(uint8_t first)
{
    if (first < 0xc0 || first >= 0xf8)
        return 0;
    if (first < 0xe0)
        return 1;
    return first < 0xf0 ? 2 : 3;
}

uint32_t bfz_utf8_next(struct bfz_bytes text, size_t *at)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint8_t first = text.data[(*at)++];
    if (first < 0x80)
        return first;
    size_t more = continuation_count(first);
    uint32_t code = first & (0x3fU >> more);
    size_t read = 0;
    for (; read < more && *at + read < text.length && (text.data[*at + read] & 0xc0) == 0x80; read++)
        code = code << 6 | (text.data[*at + read] & 0x3f);
    bool is_whole = more > 0 && read == more;
    bool is_overlong = code < least[more];
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    if (!is_whole || is_overlong || is_surrogate || code > 0x10ffff)
        return BFZ_RAW_BYTE + first;
    *at += more;
    return code;
}

static uint8_t *put_unit(uint8_t *out, uint32_t unit, size_t size, bool little)
{
    for (size_t i = 0; i < size; i++)
        out[little ? i : size - 1 - i] = (uint8_t)(unit >> 8 * i);
    return out + size;
}

/* Broken UTF-8 stays broken: raw bytes in Latin-1, and lone surrogates in the others. */
static struct bfz_bytes convert_text(struct bfz_bytes text, enum bfz_charset charset, struct bfz_arena *arena)
{
    static const uint8_t unit_bytes[] = {
        [BFZ_UTF8] = 1, [BFZ_LATIN1] = 1, [BFZ_UTF16LE] = 2, [BFZ_UTF16BE] = 2, [BFZ_UTF32LE] = 4, [BFZ_UTF32BE] = 4};
    size_t unit = unit_bytes[charset];
    bool little = charset == BFZ_UTF16LE || charset == BFZ_UTF32LE;
    uint8_t *start = bfz_arena_take(arena, text.length * unit);
    uint8_t *out = start;
    for (size_t at = 0; start && at < text.length;) {
        uint32_t code = bfz_utf8_next(text, &at);
        if (unit == 2 && code > 0xffff) {
            out = put_unit(out, 0xd800 + ((code - 0x10000) >> 10), unit, little);
            code = 0xdc00 + (code & 0x3ff);
        }
        out = put_unit(out, code, unit, little);
    }
    return bfz_bytes_of(start, (size_t)(out - start));
}

/* Converts only the patterns, so that a long value stays one. False if a character may lie across two of them. */
static bool convert_pieces(const struct bfz_value *value, enum bfz_charset charset, struct bfz_arena *arena,
                           struct bfz_value *out)
{
    bool has_lead_byte = false;
    for (const struct bfz_piece *piece = value->pieces; piece < value->pieces + value->count; piece++) {
        struct bfz_bytes whole = bfz_bytes_slice(piece->pattern, 0, piece->length);
        for (size_t i = 0; i < whole.length && !has_lead_byte; i++)
            has_lead_byte = whole.data[i] >= 0xc0;
        if (whole.length == 0 || (has_lead_byte && (whole.data[0] & 0xc0) == 0x80))
            return false;
        struct bfz_bytes pattern = convert_text(whole, charset, arena);
        if (piece->length == whole.length) {
            bfz_value_add(out, pattern);
            continue;
        }
        struct bfz_bytes rest = convert_text(bfz_bytes_slice(whole, 0, piece->length % whole.length), charset, arena);
        size_t length = piece->length / whole.length * pattern.length;
        if (bfz_bytes_equal(rest, bfz_bytes_slice(pattern, 0, rest.length))) {
            bfz_value_add_fill(out, pattern, length + rest.length);
        } else if (value->count == 1) {
            bfz_value_add_fill(out, pattern, length);
            bfz_value_add(out, rest);
        } else {
            return false;
        }
    }
    return true;
}

static void convert(struct bfz_value *value, enum bfz_charset charset, struct bfz_arena *arena)
{
    struct bfz_value converted = {0};
    if (!convert_pieces(value, charset, arena, &converted))
        bfz_value_set(&converted, convert_text(bfz_value_bytes(value, arena), charset, arena));
    converted.family = value->family;
    *value = converted;
}

void bfz_value_fit(struct bfz_value *value, const struct bfz_node *node, bool is_mutation, struct bfz_arena *arena)
{
    if (node->charset != BFZ_UTF8)
        convert(value, node->charset, arena);
    if (node->has_size) {
        bfz_value_cut(value, node->size);
        bfz_value_add_fill(value, node->pad, node->size - value->length);
    } else if (node->has_max_len && is_mutation) {
        bfz_value_cut(value, node->max_len);
    }
}
