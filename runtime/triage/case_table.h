/* Cases in eight bytes each, so that many can be remembered. */
#ifndef BFZ_TRIAGE_CASE_TABLE_H
#define BFZ_TRIAGE_CASE_TABLE_H

#include "core/cases/case.h"

/* Only its table can tell which case it is. Equal ones are the same case. */
typedef int64_t bfz_case_ref;

/* All zeros but for the first four members is empty. */
struct bfz_case_table {
    const struct bfz_protocol *protocol;
    /* Makes a case again from its number. False if it no longer can. */
    bool (*locate)(void *context, uint64_t number, struct bfz_case *out);
    void *context;
    struct bfz_error *error;
    struct bfz_buffer kept; /* struct bfz_case */
};

/* For a case that `locate` can make. */
bfz_case_ref bfz_case_by_number(uint64_t number);
/* For any case. */
bfz_case_ref bfz_case_table_keep(struct bfz_case_table *table, const struct bfz_case *test_case);
/* Changes one that was kept. */
void bfz_case_table_replace(struct bfz_case_table *table, bfz_case_ref ref, const struct bfz_case *test_case);
/* A case that is lost, to time or to a lack of memory, is recalled as the probe. */
void bfz_case_table_recall(const struct bfz_case_table *table, bfz_case_ref ref, struct bfz_case *out);
void bfz_case_table_release(struct bfz_case_table *table);

#endif
