/* A record stores a case's id as a pattern, with %d for its last numbers and %% for a percent sign, and those numbers.
 */
#ifndef BFZ_RECORD_ID_PATTERN_H
#define BFZ_RECORD_ID_PATTERN_H

#include "core/basics/bytes.h"

enum { BFZ_PATTERN_HOLES = 3 };

/* Replaces the contents of `pattern`. */
void bfz_id_to_pattern(struct bfz_bytes id, struct bfz_buffer *pattern, int64_t numbers[BFZ_PATTERN_HOLES]);
/* Replaces the contents of `id`. A pattern may be hostile, so it never goes to a printf. */
void bfz_id_from_pattern(struct bfz_bytes pattern, const int64_t numbers[BFZ_PATTERN_HOLES], struct bfz_buffer *id);
/* The path of an id or a pattern, and the field of its one edit. That is empty if it has several edits, or none. */
void bfz_id_split(struct bfz_bytes id, struct bfz_bytes *path, struct bfz_bytes *field);

#endif
