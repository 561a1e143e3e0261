/* Arithmetic against the compiler's own 128-bit integers, and integers through each wire format and back. */
#include "core/basics/integer.h"
#include "support.h"

__extension__ typedef __int128 wide;

enum { ROUNDS = 200000 };

static wide widen(struct bfz_number number)
{
    return number.negative ? (wide)number.bits - ((wide)1 << 64) : (wide)number.bits;
}

static struct bfz_number some_number(uint64_t *state)
{
    uint64_t bits = bfz_random_next(state) >> bfz_random_next(state) % 64;
    return bfz_number_apply(bfz_random_next(state) % 2 ? BFZ_OP_ADD : BFZ_OP_SUBTRACT, bfz_unsigned(0),
                            bfz_unsigned(bits));
}

static void expect_result(enum bfz_op op, struct bfz_number a, struct bfz_number b, wide wanted)
{
    if (wanted > -((wide)1 << 64) && wanted < (wide)1 << 64)
        assert_true(widen(bfz_number_apply(op, a, b)) == wanted);
}

static void operators_agree_with_wide_integers(void **unused)
{
    uint64_t state = 1;
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        struct bfz_number a = some_number(&state);
        struct bfz_number b = some_number(&state);
        wide x = widen(a);
        wide y = widen(b);
        wide product;
        expect_result(BFZ_OP_ADD, a, b, x + y);
        expect_result(BFZ_OP_SUBTRACT, a, b, x - y);
        if (!__builtin_mul_overflow(x, y, &product))
            expect_result(BFZ_OP_MULTIPLY, a, b, product);
        expect_result(BFZ_OP_DIVIDE, a, b, y ? x / y : 0);
        expect_result(BFZ_OP_REMAINDER, a, b, y ? x % y : 0);
        expect_result(BFZ_OP_BIT_AND, a, b, x & y);
        expect_result(BFZ_OP_BIT_OR, a, b, x | y);
        expect_result(BFZ_OP_BIT_XOR, a, b, x ^ y);
        expect_result(BFZ_OP_INVERT, a, b, ~x);
        expect_result(BFZ_OP_LESS, a, b, x < y);
        expect_result(BFZ_OP_SHIFT_RIGHT, a, bfz_unsigned(b.bits % 70), x >> b.bits % 70);
    }
}

static void integers_read_back_as_written(void **unused)
{
    uint64_t state = 2;
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        struct bfz_node node = {.format = (enum bfz_format)(bfz_random_next(&state) % (BFZ_BASE128 + 1)),
                                .width_bits = 64,
                                .little = bfz_random_next(&state) % 2};
        node.is_signed = node.format != BFZ_BER_LENGTH && node.format != BFZ_BASE128 && bfz_random_next(&state) % 2;
        struct bfz_number written = bfz_number_wrap(some_number(&state).bits, 64, node.is_signed);
        struct bfz_number read = {0};
        uint8_t bytes[BFZ_INTEGER_MAX_BYTES];
        size_t length = bfz_integer_write(&node, written, bytes);
        size_t taken = 0;
        assert_int_equal(bfz_integer_read(&node, bfz_bytes_of(bytes, length), true, &read, &taken), BFZ_READ_DONE);
        assert_int_equal(taken, length);
        assert_true(widen(read) == widen(written));
        assert_int_equal(bfz_integer_read(&node, bfz_bytes_of(bytes, length - 1), false, &read, &taken), BFZ_READ_MORE);
    }
}

static void counts_saturate(void **unused)
{
    (void)unused;
    assert_int_equal(bfz_count_add(BFZ_SATURATED - 2, 1), BFZ_SATURATED - 1);
    assert_int_equal(bfz_count_add(UINT64_MAX, 1), BFZ_SATURATED);
    assert_int_equal(bfz_count_multiply(UINT64_C(1) << 32, UINT64_C(1) << 31), BFZ_SATURATED);
    assert_int_equal(bfz_count_multiply(BFZ_SATURATED, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(operators_agree_with_wide_integers),
                                       cmocka_unit_test(integers_read_back_as_written),
                                       cmocka_unit_test(counts_saturate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
