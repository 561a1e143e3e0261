#include "report/regroup.h"

#include <stdlib.h>

#include "core/basics/arena.h"
#include "record/sql.h"

/* Enough of a finding to choose by. A reproducer may be megabytes, so only one is held at a time. */
struct candidate {
    const struct bfz_merged *input;
    uint32_t id;
    enum bfz_finding_kind kind;
    bool confirmed;
    struct bfz_bytes key;
    uint64_t sent_bytes, number, count;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static uint64_t renumbered(const struct bfz_merged *input, uint64_t number)
{
    return number ? (uint64_t)bfz_merged_number(input, (int64_t)number) : 0;
}

static uint64_t sent_bytes(const struct bfz_finding *finding)
{
    uint64_t total = 0;
    BFZ_EACH (struct bfz_dialogue, dialogue, finding->reproducer) {
        BFZ_EACH (struct bfz_message, message, dialogue->messages)
            total += message->direction == BFZ_SENT ? message->length : 0;
    }
    return total;
}

static int order_of_defects(const struct candidate *a, const struct candidate *b)
{
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : bfz_bytes_compare(a->key, b->key);
}

/* Within a defect, the one that shows it best is first. */
static int by_defect(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    const int orders[] = {order_of_defects(a, b), ORDER(b->confirmed, a->confirmed),
                          ORDER(a->sent_bytes, b->sent_bytes), ORDER(a->number, b->number), ORDER(a->input, b->input)};
    size_t i = 0;
    while (i + 1 < BFZ_COUNT_OF(orders) && orders[i] == 0)
        i++;
    return orders[i];
}

static int by_number(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->number != b->number ? ORDER(a->number, b->number) : order_of_defects(a, b);
}

/* Leaves the best of each defect at the start, in the order of their cases, and returns how many they are. */
static size_t choose(struct candidate *candidates, size_t count)
{
    size_t chosen = 0;
    qsort(candidates, count, sizeof *candidates, by_defect);
    for (size_t i = 0; i < count; i++) {
        if (chosen > 0 && order_of_defects(&candidates[chosen - 1], &candidates[i]) == 0)
            candidates[chosen - 1].count += candidates[i].count;
        else
            candidates[chosen++] = candidates[i];
    }
    qsort(candidates, chosen, sizeof *candidates, by_number);
    return chosen;
}

static void copy(struct bfz_store *into, const struct candidate *best, uint32_t id)
{
    struct bfz_finding finding = {0};
    if (bfz_store_find_finding(best->input->store, best->id, &finding)) {
        finding.id = id;
        finding.number = best->number;
        finding.times_seen = best->count;
        BFZ_EACH (struct bfz_dialogue, dialogue, finding.reproducer)
            dialogue->number = renumbered(best->input, dialogue->number);
        bfz_store_put_finding(into, &finding);
    }
    bfz_finding_release(&finding);
}

void bfz_findings_regroup(struct bfz_store *into, const struct bfz_merged *inputs, size_t count)
{
    struct bfz_buffer candidates = {0};
    struct bfz_arena keys = {0};
    for (const struct bfz_merged *input = inputs; input < inputs + count; input++) {
        for (struct bfz_finding finding = {0}; bfz_store_next_finding(input->store, &finding);) {
            struct candidate candidate = {input,
                                          finding.id,
                                          finding.kind,
                                          finding.confirmed,
                                          bfz_arena_copy(&keys, bfz_buffer_bytes(&finding.key)),
                                          sent_bytes(&finding),
                                          renumbered(input, finding.number),
                                          finding.times_seen};
            bfz_buffer_append(&candidates, &candidate, sizeof candidate);
        }
    }
    if (candidates.failed || keys.failed) {
        bfz_fail_memory(&into->error);
    } else if (candidates.length) {
        size_t chosen = choose(BFZ_AT(struct candidate, candidates, 0), BFZ_LENGTH(struct candidate, candidates));
        for (uint32_t i = 0; i < chosen; i++)
            copy(into, BFZ_AT(struct candidate, candidates, i), i + 1);
    }
    bfz_buffer_release(&candidates);
    bfz_arena_release(&keys);
}
