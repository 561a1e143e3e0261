/* Integer fields on the wire, in each format. */
#ifndef BFZ_CORE_BASICS_INTEGER_H
#define BFZ_CORE_BASICS_INTEGER_H

#include "core/basics/number.h"

enum { BFZ_INTEGER_MAX_BYTES = 72 };

/* Writes `value` as `node` says and returns the length. */
size_t bfz_integer_write(const struct bfz_node *node, struct bfz_number value, uint8_t out[BFZ_INTEGER_MAX_BYTES]);

enum bfz_read_status { BFZ_READ_DONE, BFZ_READ_MORE, BFZ_READ_BAD };

/* Reads an integer from the start of `input`, after which nothing follows if `whole`. */
enum bfz_read_status bfz_integer_read(const struct bfz_node *node, struct bfz_bytes input, bool whole,
                                      struct bfz_number *value, size_t *length);

/* Writes the low `size` bytes of `bits`, most significant first. */
void bfz_put_big_endian(uint8_t *out, uint64_t bits, size_t size);
/* The last 8 bytes or fewer, most significant first. */
uint64_t bfz_get_big_endian(struct bfz_bytes bytes);

#endif
