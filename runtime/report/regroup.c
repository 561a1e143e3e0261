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
    bool has_variants;
    const struct candidate *others, *others_end; /* of the same defect, once this one is chosen */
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

/* Sorts the candidates, and appends the best of each defect to `chosen`, in the order of their cases. */
static void choose(struct candidate *candidates, size_t count, struct bfz_buffer *chosen)
{
    qsort(candidates, count, sizeof *candidates, by_defect);
    for (const struct candidate *next = candidates; next < candidates + count;) {
        struct candidate best = *next++;
        best.others = next;
        for (; next < candidates + count && order_of_defects(&best, next) == 0; next++)
            best.count += next->count;
        best.others_end = next;
        bfz_buffer_append(chosen, &best, sizeof best);
    }
    if (chosen->length)
        qsort(chosen->data, BFZ_LENGTH(struct candidate, *chosen), sizeof *candidates, by_number);
}

static void renumber_reproducer(const struct bfz_merged *input, struct bfz_buffer *reproducer)
{
    BFZ_EACH (struct bfz_dialogue, dialogue, *reproducer)
        dialogue->number = renumbered(input, dialogue->number);
}

/* Reads it into an empty finding, with the merge's numbers. */
static bool load(const struct candidate *candidate, struct bfz_finding *out)
{
    if (!bfz_store_find_finding(candidate->input->store, candidate->id, out))
        return false;
    out->number = candidate->number;
    renumber_reproducer(candidate->input, &out->reproducer);
    BFZ_EACH (struct bfz_variant, variant, out->variants) {
        variant->number = renumbered(candidate->input, variant->number);
        renumber_reproducer(candidate->input, &variant->reproducer);
    }
    return true;
}

/* One that the finding has already only adds to its count. Else `variant` is left empty. */
static void take_variant(struct bfz_finding *finding, struct bfz_variant *variant)
{
    BFZ_EACH (struct bfz_variant, own, finding->variants) {
        if (bfz_bytes_equal(bfz_buffer_bytes(&own->key), bfz_buffer_bytes(&variant->key))) {
            own->times_seen += variant->times_seen;
            return;
        }
    }
    if (bfz_buffer_append(&finding->variants, variant, sizeof *variant))
        *variant = (struct bfz_variant){0};
}

static void copy(struct bfz_store *into, const struct candidate *best, uint32_t id)
{
    struct bfz_finding finding = {0};
    bool is_loaded = load(best, &finding);
    for (const struct candidate *other = best->others; is_loaded && other < best->others_end; other++) {
        struct bfz_finding same = {0};
        if (other->has_variants && load(other, &same)) {
            BFZ_EACH (struct bfz_variant, variant, same.variants)
                take_variant(&finding, variant);
        }
        bfz_finding_release(&same);
    }
    finding.id = id;
    finding.times_seen = best->count;
    if (bfz_finding_failed(&finding))
        bfz_fail_memory(&into->error);
    else if (is_loaded)
        bfz_store_put_finding(into, &finding);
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
                                          finding.times_seen,
                                          .has_variants = finding.variants.length > 0};
            bfz_buffer_append(&candidates, &candidate, sizeof candidate);
        }
    }
    struct bfz_buffer chosen = {0};
    if (candidates.length && !keys.failed)
        choose(BFZ_AT(struct candidate, candidates, 0), BFZ_LENGTH(struct candidate, candidates), &chosen);
    if (candidates.failed || keys.failed || chosen.failed)
        bfz_fail_memory(&into->error);
    uint32_t id = 0;
    BFZ_EACH (const struct candidate, best, chosen)
        copy(into, best, ++id);
    bfz_buffer_release(&chosen);
    bfz_buffer_release(&candidates);
    bfz_arena_release(&keys);
}
