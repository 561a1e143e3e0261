/* The project's own mutations for `string`, `delim` and `bytes`, and malformed numbers. */
#ifndef BFZ_CORE_CASES_CATALOG_H
#define BFZ_CORE_CASES_CATALOG_H

#include "core/basics/value.h"

/* The harmless command in injection probes, and its argument. */
#define BFZ_CANARY_COMMAND "expr"
#define BFZ_CANARY_WORD "bfzcanary"

/* How many candidates `catalog` has for a normal value of that length. Some may equal each other or that value. */
uint64_t bfz_catalog_count(const struct bfz_catalog *catalog, size_t normal_length);
/* From this candidate on, all are known to differ from each other and from the rest. */
uint64_t bfz_catalog_distinct_from(const struct bfz_catalog *catalog, size_t normal_length);
/* Makes a candidate in three pieces at most. It borrows from `normal` and `arena`. */
void bfz_catalog_make(const struct bfz_catalog *catalog, struct bfz_bytes normal, uint64_t candidate,
                      struct bfz_arena *arena, struct bfz_value *out);

#endif
