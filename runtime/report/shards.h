/* Shards as "I/N", and whether some of them make a whole. */
#ifndef BFZ_REPORT_SHARDS_H
#define BFZ_REPORT_SHARDS_H

#include "core/basics/bytes.h"

/* The cases whose number, less one, leaves `index` when divided by `count`. */
struct bfz_shard {
    uint64_t index, count;
    const char *record; /* that holds it, for messages */
};

BFZ_MUST_USE bool bfz_shard_parse(struct bfz_bytes text, struct bfz_shard *shard);
/* These take a list of struct bfz_shard, whose counts may differ, and add lines to `warnings`. */
void bfz_shards_name_overlaps(struct bfz_buffer shards, struct bfz_buffer *warnings);
/* Returns whether any is missing. */
bool bfz_shards_name_missing(struct bfz_buffer shards, struct bfz_buffer *warnings);

#endif
