#include "platform/coverage.h"

#include <errno.h>
#include <sys/shm.h>

enum { LEAST_EXTENT = 64 << 10, STRIDE = 64, MEASURE_EVERY = 4096 };

bool bfz_coverage_open(struct bfz_coverage *coverage, struct bfz_error *error)
{
    int id = shmget(IPC_PRIVATE, BFZ_COVERAGE_BYTES, IPC_CREAT | 0600);
    void *counts = id >= 0 ? shmat(id, NULL, 0) : (void *)-1;
    if (counts == (void *)-1)
        bfz_fail(error, "cannot make the shared memory for coverage: %s", strerror(errno));
    else
        *coverage = (struct bfz_coverage){counts, id, LEAST_EXTENT, 0};
    /* Linux lets the target attach it all the same, and frees it however we end. */
    shmctl(id, IPC_RMID, NULL);
    return coverage->counts != NULL;
}

void bfz_coverage_close(struct bfz_coverage *coverage)
{
    if (coverage->counts)
        shmdt(coverage->counts);
    coverage->counts = NULL;
}

static bool is_blank(const uint8_t *counts)
{
    uint64_t words[STRIDE / sizeof(uint64_t)];
    uint64_t any = 0;
    memcpy(words, counts, sizeof words);
    for (size_t i = 0; i < BFZ_COUNT_OF(words); i++)
        any |= words[i];
    return any == 0;
}

bool bfz_coverage_measure(struct bfz_coverage *coverage)
{
    size_t used = BFZ_COVERAGE_BYTES;
    while (used > 0 && is_blank(coverage->counts + used - STRIDE))
        used -= STRIDE;
    coverage->extent = BFZ_MAX(coverage->extent, BFZ_MIN(2 * used, BFZ_COVERAGE_BYTES));
    return used > 0;
}

void bfz_coverage_clear(struct bfz_coverage *coverage)
{
    if (coverage->counts)
        memset(coverage->counts, 0, coverage->extent);
}

/* Once, twice, three times, and then by powers of two. */
static uint32_t class_of(uint8_t count)
{
    return count <= 3 ? count - 1U : BFZ_MIN(32U - (uint32_t)__builtin_clz(count), BFZ_COUNT_CLASSES - 1U);
}

void bfz_coverage_list(struct bfz_coverage *coverage, struct bfz_buffer *out)
{
    if (++coverage->readings % MEASURE_EVERY == 0)
        bfz_coverage_measure(coverage);
    for (uint32_t start = 0; start < coverage->extent; start += STRIDE) {
        if (is_blank(coverage->counts + start))
            continue;
        for (uint32_t edge = start; edge < start + STRIDE; edge++) {
            uint8_t count = coverage->counts[edge];
            if (count)
                bfz_buffer_append(out, &(uint32_t){edge * BFZ_COUNT_CLASSES + class_of(count)}, sizeof(uint32_t));
        }
    }
}
