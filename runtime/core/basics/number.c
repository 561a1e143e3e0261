#include "core/basics/number.h"

static struct bfz_number with_sign(uint64_t magnitude, bool negative)
{
    return (struct bfz_number){negative ? 0 - magnitude : magnitude, negative && magnitude};
}

static struct bfz_number negate(struct bfz_number a)
{
    return with_sign(bfz_number_magnitude(a), !a.negative);
}

static struct bfz_number add(struct bfz_number a, struct bfz_number b)
{
    uint64_t bits = a.bits + b.bits;
    return (struct bfz_number){bits, a.negative + b.negative > (bits < a.bits)};
}

static struct bfz_number shift_right(struct bfz_number a, uint64_t distance)
{
    uint64_t sign = a.negative ? UINT64_MAX : 0;
    return (struct bfz_number){distance < 64 ? ((a.bits ^ sign) >> distance) ^ sign : sign, a.negative};
}

int bfz_number_compare(struct bfz_number a, struct bfz_number b)
{
    if (a.negative != b.negative)
        return a.negative ? -1 : 1;
    return (a.bits > b.bits) - (a.bits < b.bits);
}

struct bfz_number bfz_number_apply(enum bfz_op op, struct bfz_number a, struct bfz_number b)
{
    uint64_t left = bfz_number_magnitude(a);
    uint64_t right = bfz_number_magnitude(b);
    switch (op) {
    case BFZ_OP_NOT:
        return bfz_unsigned(!bfz_number_is_true(a));
    case BFZ_OP_NEGATE:
        return negate(a);
    case BFZ_OP_INVERT:
        return (struct bfz_number){~a.bits, !a.negative};
    case BFZ_OP_AND:
        return bfz_unsigned(bfz_number_is_true(a) && bfz_number_is_true(b));
    case BFZ_OP_OR:
        return bfz_unsigned(bfz_number_is_true(a) || bfz_number_is_true(b));
    case BFZ_OP_ADD:
        return add(a, b);
    case BFZ_OP_SUBTRACT:
        return add(a, negate(b));
    case BFZ_OP_MULTIPLY:
        return with_sign(left * right, a.negative != b.negative);
    case BFZ_OP_DIVIDE:
        return with_sign(right ? left / right : 0, a.negative != b.negative);
    case BFZ_OP_REMAINDER:
        return with_sign(right ? left % right : 0, a.negative);
    case BFZ_OP_SHIFT_LEFT:
        return with_sign(b.bits < 64 ? left << b.bits : 0, a.negative);
    case BFZ_OP_SHIFT_RIGHT:
        return shift_right(a, b.bits);
    case BFZ_OP_BIT_AND:
        return (struct bfz_number){a.bits & b.bits, a.negative && b.negative};
    case BFZ_OP_BIT_OR:
        return (struct bfz_number){a.bits | b.bits, a.negative || b.negative};
    case BFZ_OP_BIT_XOR:
        return (struct bfz_number){a.bits ^ b.bits, a.negative != b.negative};
    case BFZ_OP_EQUAL:
        return bfz_unsigned(bfz_number_compare(a, b) == 0);
    case BFZ_OP_UNEQUAL:
        return bfz_unsigned(bfz_number_compare(a, b) != 0);
    case BFZ_OP_LESS:
        return bfz_unsigned(bfz_number_compare(a, b) < 0);
    case BFZ_OP_LESS_EQUAL:
        return bfz_unsigned(bfz_number_compare(a, b) <= 0);
    case BFZ_OP_GREATER:
        return bfz_unsigned(bfz_number_compare(a, b) > 0);
    case BFZ_OP_GREATER_EQUAL:
        return bfz_unsigned(bfz_number_compare(a, b) >= 0);
    default:
        return a;
    }
}

bool bfz_number_parse(struct bfz_bytes text, struct bfz_number *out)
{
    bool negative = bfz_bytes_start_with(text, "-");
    size_t at = negative ? 1 : 0;
    int base = 10;
    if (text.length > at + 2 && text.data[at] == '0') {
        int letter = text.data[at + 1] | 0x20;
        if (letter == 'x' || letter == 'b') {
            base = letter == 'x' ? 16 : 2;
            at += 2;
        }
    }
    if (at == text.length)
        return false;
    uint64_t value = 0;
    for (; at < text.length; at++) {
        int digit = bfz_hex_digit(text.data[at]);
        if (digit < 0 || digit >= base)
            return false;
        if (__builtin_mul_overflow(value, (uint64_t)base, &value) ||
            __builtin_add_overflow(value, (uint64_t)digit, &value))
            return false;
    }
    *out = with_sign(value, negative);
    return true;
}

bool bfz_time_parse(struct bfz_bytes text, uint64_t *out_ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}};
    double value = 0;
    double divisor = 0;
    size_t at = 0;
    for (; at < text.length && at < 12; at++) {
        uint8_t character = text.data[at];
        if (character == '.' && at > 0 && divisor == 0) {
            divisor = 1;
        } else if (character >= '0' && character <= '9') {
            value = value * 10 + (character - '0');
            divisor *= 10;
        } else {
            break;
        }
    }
    for (size_t i = 0; at > 0 && i < BFZ_COUNT_OF(units); i++) {
        if (bfz_bytes_equal(bfz_bytes_slice(text, at, SIZE_MAX), bfz_bytes_from_text(units[i].name))) {
            *out_ms = (uint64_t)(value * units[i].ms / BFZ_MAX(divisor, 1));
            return true;
        }
    }
    return false;
}

static uint64_t greatest_divisor(uint64_t a, uint64_t b)
{
    return b ? greatest_divisor(b, a % b) : a;
}

uint64_t bfz_scatter(uint64_t rank, uint64_t count)
{
    if (count > UINT32_MAX)
        return rank;
    uint64_t step = count * 618 / 1000;
    while (greatest_divisor(step, count) != 1)
        step++;
    return rank * step % count;
}
