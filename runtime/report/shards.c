#include "report/shards.h"

#include "core/basics/number.h"

enum { MOST_NAMED = 20, MOST_COMPARED = 1 << 24 };

bool bfz_shard_parse(struct bfz_bytes text, struct bfz_shard *shard)
{
    size_t slash = bfz_bytes_find(text, bfz_bytes_from_text("/"));
    struct bfz_number index;
    struct bfz_number count;
    if (slash == BFZ_NOT_FOUND || !bfz_number_parse(bfz_bytes_slice(text, 0, slash), &index) ||
        !bfz_number_parse(bfz_bytes_slice(text, slash + 1, SIZE_MAX), &count) || count.bits > UINT32_MAX ||
        index.bits >= count.bits)
        return false;
    shard->index = index.bits;
    shard->count = count.bits;
    return true;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : BFZ_MAX(a, 1);
}

static void add_holder(struct bfz_buffer *out, const struct bfz_shard *shard)
{
    if (shard->count == 1)
        bfz_buffer_printf(out, "'%s' (no shard)", shard->record);
    else
        bfz_buffer_printf(out, "'%s' (shard %llu/%llu)", shard->record, (unsigned long long)shard->index,
                          (unsigned long long)shard->count);
}

void bfz_shards_name_overlaps(struct bfz_buffer shards, struct bfz_buffer *warnings)
{
    size_t found = 0;
    BFZ_EACH (struct bfz_shard, shard, shards) {
        for (const struct bfz_shard *earlier = BFZ_AT(struct bfz_shard, shards, 0); earlier < shard; earlier++) {
            uint64_t divisor = common_divisor(earlier->count, shard->count);
            /* Two runs without shards may well have taken different ranges or fields. */
            if (earlier->index % divisor != shard->index % divisor || BFZ_MAX(earlier->count, shard->count) == 1)
                continue;
            if (++found <= MOST_NAMED) {
                add_holder(warnings, shard);
                bfz_buffer_add_text(warnings, " overlaps ");
                add_holder(warnings, earlier);
                bfz_buffer_add_byte(warnings, '\n');
            }
            break;
        }
    }
    if (found > MOST_NAMED)
        bfz_buffer_printf(warnings, "%zu more shards overlap\n", found - MOST_NAMED);
}

bool bfz_shards_name_missing(struct bfz_buffer shards, struct bfz_buffer *warnings)
{
    uint64_t count = 1;
    BFZ_EACH (struct bfz_shard, shard, shards) {
        count = count / common_divisor(count, shard->count) * shard->count;
        if (count > MOST_COMPARED) {
            bfz_buffer_add_text(warnings, "the shards are too fine to tell which are missing\n");
            return true;
        }
    }
    struct bfz_buffer present = {0};
    uint8_t *is_present = bfz_buffer_extend(&present, count);
    if (!is_present) {
        warnings->failed = true;
        return true;
    }
    memset(is_present, 0, count);
    BFZ_EACH (struct bfz_shard, shard, shards) {
        for (uint64_t index = shard->index; index < count; index += shard->count)
            is_present[index] = true;
    }
    size_t missing = 0;
    for (uint64_t index = 0; index < count; index++) {
        if (!is_present[index] && ++missing <= MOST_NAMED)
            bfz_buffer_printf(warnings, "%s%llu/%llu", missing == 1 ? "missing shards: " : ", ",
                              (unsigned long long)index, (unsigned long long)count);
    }
    if (missing > MOST_NAMED)
        bfz_buffer_printf(warnings, " and %zu more", missing - MOST_NAMED);
    bfz_buffer_add_text(warnings, missing ? "\n" : "");
    bfz_buffer_release(&present);
    return missing > 0;
}
