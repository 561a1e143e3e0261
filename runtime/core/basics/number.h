/* Arithmetic on the numbers of expressions, and on counts of cases. */
#ifndef BFZ_CORE_BASICS_NUMBER_H
#define BFZ_CORE_BASICS_NUMBER_H

#include "core/basics/bytes.h"

/* Counts of cases stop here. */
#define BFZ_SATURATED ((uint64_t)INT64_MAX)

static inline uint64_t bfz_count_add(uint64_t a, uint64_t b)
{
    return a >= BFZ_SATURATED || b >= BFZ_SATURATED - a ? BFZ_SATURATED : a + b;
}

static inline uint64_t bfz_count_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) || product > BFZ_SATURATED ? BFZ_SATURATED : product;
}

static inline struct bfz_number bfz_unsigned(uint64_t value)
{
    return (struct bfz_number){value, false};
}

static inline struct bfz_number bfz_signed(int64_t value)
{
    return (struct bfz_number){(uint64_t)value, value < 0};
}

static inline bool bfz_number_is_true(struct bfz_number number)
{
    return number.bits || number.negative;
}

static inline uint64_t bfz_number_magnitude(struct bfz_number number)
{
    return number.negative ? 0 - number.bits : number.bits;
}

/* As a count or a size: what is negative is 0. */
static inline uint64_t bfz_number_count(struct bfz_number number)
{
    return number.negative ? 0 : number.bits;
}

/* The low `width_bits` of `bits`, read with or without a sign. */
static inline struct bfz_number bfz_number_wrap(uint64_t bits, unsigned width_bits, bool is_signed)
{
    uint64_t mask = UINT64_MAX >> (64 - width_bits);
    bool negative = is_signed && (bits >> (width_bits - 1) & 1);
    return (struct bfz_number){negative ? bits | ~mask : bits & mask, negative};
}

/* Visits all of [0, count) in steps of the golden ratio, so that any beginning is spread evenly. */
uint64_t bfz_scatter(uint64_t rank, uint64_t count);

int bfz_number_compare(struct bfz_number a, struct bfz_number b);
/* Any operator from BFZ_OP_NOT on; those with one operand ignore `b`. Dividing by zero gives zero. */
struct bfz_number bfz_number_apply(enum bfz_op op, struct bfz_number a, struct bfz_number b);
/* Reads all of `text` as an optional minus and a decimal, 0x or 0b number. */
bool bfz_number_parse(struct bfz_bytes text, struct bfz_number *out);
/* Reads all of `text` as a time such as 250ms, 1.5s, 2m or 1h. */
bool bfz_time_parse(struct bfz_bytes text, uint64_t *out_ms);

#endif
