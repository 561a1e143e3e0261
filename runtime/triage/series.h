/* Cases that were followed by a symptom, and how long before it each went out. */
#ifndef BFZ_TRIAGE_SERIES_H
#define BFZ_TRIAGE_SERIES_H

#include "triage/history.h"

/* A part of a series, borrowed. */
struct bfz_cases {
    const struct bfz_sent_case *first;
    size_t count;
    int64_t onset_us; /* of the symptom, on the clock of the cases' `sent_us` */
};

/* All zeros is empty. */
struct bfz_series {
    struct bfz_buffer cases; /* struct bfz_sent_case */
    int64_t onset_us;
};

static inline struct bfz_cases bfz_series_all(const struct bfz_series *series)
{
    return (struct bfz_cases){BFZ_AT(struct bfz_sent_case, series->cases, 0),
                              BFZ_LENGTH(struct bfz_sent_case, series->cases), series->onset_us};
}

/* `count` may be more than there are. */
static inline struct bfz_cases bfz_cases_first(struct bfz_cases cases, size_t count)
{
    cases.count = BFZ_MIN(count, cases.count);
    return cases;
}

static inline struct bfz_cases bfz_cases_last(struct bfz_cases cases, size_t count)
{
    if (count < cases.count) {
        cases.first += cases.count - count;
        cases.count = count;
    }
    return cases;
}

static inline int64_t bfz_case_age_us(struct bfz_cases cases, size_t index)
{
    return cases.onset_us - cases.first[index].sent_us;
}

/* Its `cases` fail when memory runs out. */
static inline void bfz_series_add(struct bfz_series *series, struct bfz_cases cases)
{
    bfz_buffer_append(&series->cases, cases.first, cases.count * sizeof *cases.first);
    series->onset_us = cases.onset_us;
}

static inline void bfz_series_release(struct bfz_series *series)
{
    bfz_buffer_release(&series->cases);
}

#endif
