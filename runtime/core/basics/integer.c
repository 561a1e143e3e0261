#include "core/basics/integer.h"

void bfz_put_big_endian(uint8_t *out, uint64_t bits, size_t size)
{
    for (; size > 0; bits >>= 8)
        out[--size] = (uint8_t)bits;
}

uint64_t bfz_get_big_endian(struct bfz_bytes bytes)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes.length; i++)
        bits = bits << 8 | bytes.data[i];
    return bits;
}

/* How many groups of `group_bits` hold `bits`; at least one. */
static size_t groups_in(uint64_t bits, unsigned group_bits)
{
    return (size_t)(63 - __builtin_clzll(bits | 1)) / group_bits + 1;
}

static size_t write_digits(const struct bfz_node *node, struct bfz_number value, uint8_t *out)
{
    unsigned base = node->format == BFZ_HEX ? 16 : 10;
    size_t length = 0;
    for (uint64_t rest = bfz_number_magnitude(value); rest || length == 0 || length < node->digits; rest /= base)
        out[length++] = (uint8_t) "0123456789abcdef"[rest % base];
    if (value.negative)
        out[length++] = '-';
    bfz_bytes_reverse(out, length);
    return length;
}

static size_t write_varint(struct bfz_number value, bool is_signed, uint8_t *out)
{
    if (!is_signed)
        value.negative = false;
    for (size_t length = 0;;) {
        uint8_t group = value.bits & 0x7f;
        value = bfz_number_apply(BFZ_OP_SHIFT_RIGHT, value, bfz_unsigned(7));
        bool only_sign_left = value.bits == (value.negative ? UINT64_MAX : 0);
        bool last = only_sign_left && (!is_signed || (group >> 6) == value.negative);
        out[length++] = group | (last ? 0 : 0x80);
        if (last)
            return length;
    }
}

static size_t write_ber_int(struct bfz_number value, uint8_t *out)
{
    uint64_t significant = value.negative ? ~value.bits : value.bits;
    size_t length = significant >> 63 ? 9 : groups_in(significant << 1, 8);
    bfz_put_big_endian(out, value.bits, length);
    if (length == 9 && value.negative)
        out[0] = 0xff;
    return length;
}

size_t bfz_integer_write(const struct bfz_node *node, struct bfz_number value, uint8_t out[BFZ_INTEGER_MAX_BYTES])
{
    size_t length = 0;
    switch (node->format) {
    case BFZ_BINARY:
        length = (node->width_bits + 7U) / 8;
        bfz_put_big_endian(out, bfz_number_wrap(value.bits, node->width_bits, false).bits, length);
        if (node->little)
            bfz_bytes_reverse(out, length);
        break;
    case BFZ_DECIMAL:
    case BFZ_HEX:
        return write_digits(node, value, out);
    case BFZ_VARINT:
        return write_varint(value, node->is_signed, out);
    case BFZ_BER_LENGTH:
        length = value.bits < 0x80 ? 0 : groups_in(value.bits, 8);
        out[0] = (uint8_t)(length ? 0x80 | length : value.bits);
        bfz_put_big_endian(out + 1, value.bits, length);
        return length + 1;
    case BFZ_BER_INT:
        return write_ber_int(value, out);
    case BFZ_BASE128:
        length = groups_in(value.bits, 7);
        for (size_t i = 0; i < length; i++)
            out[length - 1 - i] = (uint8_t)((value.bits >> (7 * i) & 0x7f) | (i ? 0x80 : 0));
        break;
    }
    return length;
}

static enum bfz_read_status read_digits(const struct bfz_node *node, struct bfz_bytes input, bool whole,
                                        struct bfz_number *value, size_t *length)
{
    int base = node->format == BFZ_HEX ? 16 : 10;
    size_t start = node->is_signed && bfz_bytes_start_with(input, "-");
    size_t limit = node->digits ? start + node->digits : SIZE_MAX;
    uint64_t bits = 0;
    size_t at = start;
    for (; at < input.length && at < limit; at++) {
        int digit = bfz_hex_digit(input.data[at]);
        if (digit < 0 || digit >= base)
            break;
        if (__builtin_mul_overflow(bits, (uint64_t)base, &bits) || __builtin_add_overflow(bits, (uint64_t)digit, &bits))
            return BFZ_READ_BAD;
    }
    if (at == input.length && at < limit && !whole)
        return BFZ_READ_MORE;
    *value = start ? bfz_number_apply(BFZ_OP_NEGATE, bfz_unsigned(bits), bfz_unsigned(0)) : bfz_unsigned(bits);
    *length = at;
    return at > start ? BFZ_READ_DONE : BFZ_READ_BAD;
}

static enum bfz_read_status read_groups(const struct bfz_node *node, struct bfz_bytes input, struct bfz_number *value,
                                        size_t *length)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < input.length; i++) {
        if (i == 10)
            return BFZ_READ_BAD;
        uint64_t group = input.data[i] & 0x7f;
        bits = node->format == BFZ_VARINT ? bits | group << (7 * i) : bits << 7 | group;
        if (input.data[i] < 0x80) {
            *length = i + 1;
            *value = bfz_number_wrap(bits, (unsigned)BFZ_MIN(7 * *length, 64),
                                     node->is_signed && node->format == BFZ_VARINT);
            return BFZ_READ_DONE;
        }
    }
    return BFZ_READ_MORE;
}

enum bfz_read_status bfz_integer_read(const struct bfz_node *node, struct bfz_bytes input, bool whole,
                                      struct bfz_number *value, size_t *length)
{
    uint8_t copy[8] = {0};
    switch (node->format) {
    case BFZ_BINARY:
        *length = node->width_bits / 8;
        if (input.length < *length)
            return BFZ_READ_MORE;
        bfz_bytes_put(copy, bfz_bytes_slice(input, 0, *length));
        if (node->little)
            bfz_bytes_reverse(copy, *length);
        *value = bfz_number_wrap(bfz_get_big_endian(bfz_bytes_of(copy, *length)), node->width_bits, node->is_signed);
        break;
    case BFZ_DECIMAL:
    case BFZ_HEX:
        return read_digits(node, input, whole, value, length);
    case BFZ_VARINT:
    case BFZ_BASE128:
        return read_groups(node, input, value, length);
    case BFZ_BER_LENGTH:
        *length = input.length && input.data[0] >= 0x80 ? 1U + (input.data[0] & 0x7f) : 1;
        if (*length > 9)
            return BFZ_READ_BAD;
        if (input.length < *length)
            return BFZ_READ_MORE;
        *value =
            bfz_unsigned(*length == 1 ? input.data[0] : bfz_get_big_endian(bfz_bytes_slice(input, 1, *length - 1)));
        break;
    case BFZ_BER_INT:
        if (!whole)
            return BFZ_READ_MORE;
        if (input.length == 0 || input.length > 9)
            return BFZ_READ_BAD;
        *length = input.length;
        *value = bfz_number_wrap(bfz_get_big_endian(input), (unsigned)BFZ_MIN(8 * *length, 64), input.data[0] >> 7);
        break;
    }
    return BFZ_READ_DONE;
}
