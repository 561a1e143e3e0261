/* Trials that look for one symptom, within a budget of time. */
#ifndef BFZ_TRIAGE_EXPERIMENT_H
#define BFZ_TRIAGE_EXPERIMENT_H

#include "supervisor/trial.h"
#include "triage/leads.h"

/* A fault that comes later than this after its case cannot be caught in the act by a probe. */
enum { BFZ_PROMPT_MS = 20 };

struct bfz_experiment_plan {
    struct bfz_harness *harness;
    struct bfz_case_table *cases;
    struct bfz_leads *leads; /* gets the other symptoms that show */
    const struct bfz_symptom *wanted;
    int64_t return_us; /* how long a target that we cannot restart is waited for */
};

struct bfz_experiment {
    struct bfz_experiment_plan plan;
    struct bfz_series series;     /* the shortest known to show it */
    struct bfz_dialogue dialogue; /* of its only case; else empty */

    /* How the next trial is run. */
    struct bfz_trial trial;
    unsigned rounds;        /* its cases are sent this often, for a symptom that does not come every time */
    int64_t least_watch_us; /* after each case; a case is also watched for as long as it once took */
    int64_t gap_us;         /* between cases */
    bool is_prompt;         /* the symptom comes at once, so nothing is watched for */

    /* Of the last trial. */
    struct bfz_trial_result result;
    struct bfz_series sent;
    struct bfz_buffer dialogues; /* struct bfz_dialogue, if the trial kept them */

    struct bfz_cases tried;
    int64_t longest_span_us; /* from the start of a trial until the symptom was seen, up to the timeout */
    bool was_delayed;        /* it has come after a single case was over */
    int64_t deadline_us;
    unsigned free_trials;
    bool is_over; /* out of time, or the target is gone */
};

/* It must not move. */
void bfz_experiment_init(struct bfz_experiment *experiment, const struct bfz_experiment_plan *plan);
void bfz_experiment_release(struct bfz_experiment *experiment);
/* Gets the target ready for a trial. False if the experiment is over. */
bool bfz_experiment_prepare(struct bfz_experiment *experiment, enum bfz_start start);
/* Whether these cases show the symptom. They may be a part of the series. */
bool bfz_experiment_try(struct bfz_experiment *experiment, struct bfz_cases cases, enum bfz_start start);
/* The same on a fresh target. If they do, the series becomes as much of them as was sent. */
bool bfz_experiment_narrow(struct bfz_experiment *experiment, struct bfz_cases cases);
/* `cases` may be a part of the series. */
void bfz_experiment_set_series(struct bfz_experiment *experiment, struct bfz_cases cases);

static inline struct bfz_cases bfz_experiment_series(const struct bfz_experiment *experiment)
{
    return bfz_series_all(&experiment->series);
}

#endif
