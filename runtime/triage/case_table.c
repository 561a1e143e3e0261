/* A reference above 0 is a case's number. One below is minus its index among the kept cases, from 1. */
#include "triage/case_table.h"

#include "harness/probe.h"

static struct bfz_case *kept_case(const struct bfz_case_table *table, bfz_case_ref ref)
{
    return ref < 0 ? BFZ_AT(struct bfz_case, table->kept, -ref - 1) : NULL;
}

bfz_case_ref bfz_case_by_number(uint64_t number)
{
    return (bfz_case_ref)number;
}

bfz_case_ref bfz_case_table_keep(struct bfz_case_table *table, const struct bfz_case *test_case)
{
    struct bfz_case *kept = (struct bfz_case *)bfz_buffer_extend(&table->kept, sizeof *kept);
    if (!kept) {
        bfz_fail_memory(table->error);
        return 0;
    }
    bfz_case_copy(kept, test_case);
    return -(bfz_case_ref)BFZ_LENGTH(struct bfz_case, table->kept);
}

void bfz_case_table_replace(struct bfz_case_table *table, bfz_case_ref ref, const struct bfz_case *test_case)
{
    struct bfz_case *kept = kept_case(table, ref);
    if (kept)
        bfz_case_copy(kept, test_case);
}

void bfz_case_table_recall(const struct bfz_case_table *table, bfz_case_ref ref, struct bfz_case *out)
{
    const struct bfz_case *kept = kept_case(table, ref);
    if (kept)
        bfz_case_copy(out, kept);
    else if (ref == 0 || !table->locate(table->context, (uint64_t)ref, out))
        bfz_valid_case(table->protocol->probe, out);
}

void bfz_case_table_release(struct bfz_case_table *table)
{
    bfz_buffer_release(&table->kept);
}
