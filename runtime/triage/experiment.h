/* Trials that look for one symptom, within a budget of time. */
#ifndef BFZ_TRIAGE_EXPERIMENT_H
#define BFZ_TRIAGE_EXPERIMENT_H

#include "supervisor/trial.h"
#include "triage/case_table.h"

enum bfz_start { BFZ_ON_ANY_TARGET, BFZ_ON_FRESH_TARGET };

struct bfz_experiment {
    struct bfz_harness *harness;
    struct bfz_case_table *cases;
    const struct bfz_symptom *wanted;
    struct bfz_buffer series;       /* bfz_case_ref: the shortest known to show it */
    struct bfz_trial trial;         /* how the next is run */
    struct bfz_trial_result result; /* of the last */
    const bfz_case_ref *tried;
    int64_t deadline_us;
    unsigned restarts;
    bool is_over; /* out of time, or the target is gone */
};

/* It must not move. */
void bfz_experiment_init(struct bfz_experiment *experiment, struct bfz_harness *harness, struct bfz_case_table *cases,
                         const struct bfz_symptom *wanted);
void bfz_experiment_release(struct bfz_experiment *experiment);
/* `refs` may point into the series. */
void bfz_experiment_set_series(struct bfz_experiment *experiment, const bfz_case_ref *refs, size_t count);
/* Whether these cases show the symptom. */
bool bfz_experiment_try(struct bfz_experiment *experiment, const bfz_case_ref *refs, size_t count,
                        enum bfz_start start);
/* Runs the series as `replay` would, even with the time used up. On success its dialogues replace `dialogues`. */
bool bfz_experiment_confirm(struct bfz_experiment *experiment, struct bfz_buffer *dialogues);

static inline size_t bfz_series_count(const struct bfz_experiment *experiment)
{
    return BFZ_LENGTH(bfz_case_ref, experiment->series);
}

static inline bfz_case_ref *bfz_series_at(const struct bfz_experiment *experiment, size_t index)
{
    return BFZ_AT(bfz_case_ref, experiment->series, index);
}

#endif
