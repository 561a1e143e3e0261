#include "triage/attribute.h"

#include "triage/reduce.h"

static void remove_case(struct bfz_series *series, bfz_case_ref ref)
{
    size_t kept = 0;
    BFZ_EACH (struct bfz_sent_case, sent, series->cases) {
        if (sent->ref != ref)
            *BFZ_AT(struct bfz_sent_case, series->cases, kept++) = *sent;
    }
    series->cases.length = kept * sizeof(struct bfz_sent_case);
}

/* A case that sets off some other defect is taken out, and the rest are tried again. */
static bool try_cases(struct bfz_experiment *experiment, struct bfz_cases cases)
{
    enum { MOST_OTHER_DEFECTS = 32 };
    const struct bfz_trial_result *result = &experiment->result;
    struct bfz_series rest = {0};
    bool is_found = false;
    bfz_series_add(&rest, cases);
    if (rest.cases.failed)
        bfz_fail_memory(&experiment->plan.harness->error);
    for (int others = 0; others < MOST_OTHER_DEFECTS && rest.cases.length > 0; others++) {
        cases = bfz_series_all(&rest);
        is_found = bfz_experiment_narrow(experiment, cases);
        if (is_found || experiment->is_over || result->symptom.scope == BFZ_NO_SYMPTOM || result->sent == 0)
            break;
        remove_case(&rest, cases.first[(result->sent - 1) % cases.count].ref);
    }
    bfz_series_release(&rest);
    return is_found;
}

bool bfz_attribute_to_likely(struct bfz_experiment *experiment, struct bfz_cases history, size_t likely)
{
    experiment->trial.is_stepwise = true;
    bool is_found = try_cases(experiment, bfz_cases_last(history, likely));
    experiment->trial.is_stepwise = false;
    return is_found;
}

/* The last cases: at least `count`, and all that are no older than `age_us`. */
static struct bfz_cases window_of(struct bfz_cases history, size_t count, int64_t age_us)
{
    while (count < history.count && bfz_case_age_us(history, history.count - 1 - count) <= age_us)
        count++;
    return bfz_cases_last(history, count);
}

static bool try_windows(struct bfz_experiment *experiment, struct bfz_cases history)
{
    enum { FIRST_COUNT = 256, GROWTH = 8, AGE_GROWTH = 4 };
    int64_t age_us = (int64_t)experiment->plan.harness->plan.settings->late_ms * 1500;
    struct bfz_cases window = {0};
    for (size_t count = FIRST_COUNT; window.count < history.count && !experiment->is_over; count *= GROWTH) {
        window = window_of(history, BFZ_MAX(count, 2 * window.count), age_us);
        if (try_cases(experiment, window))
            return true;
        age_us *= AGE_GROWTH;
    }
    return false;
}

bool bfz_attribute_further(struct bfz_experiment *experiment, struct bfz_cases history, size_t likely)
{
    enum { MOST_REPEATED = 256 };
    struct bfz_harness *harness = experiment->plan.harness;
    int64_t late_us = bfz_settings_late_us(harness->plan.settings);
    bool has_state = !bfz_target_is_per_case(&harness->target);
    experiment->least_watch_us = 2 * late_us;
    bool is_found = has_state && try_windows(experiment, history);
    if (!is_found && experiment->trial.trusts_settling) {
        experiment->trial.trusts_settling = false;
        is_found = try_windows(experiment, history);
    }
    experiment->least_watch_us = 0;
    /* An outage that is over by itself may be chance, and then enough rounds would meet another. */
    if (is_found || experiment->plan.wanted->is_transient)
        return is_found;

    experiment->rounds = BFZ_FLAKY_ROUNDS;
    if (try_cases(experiment, bfz_cases_last(history, likely)))
        return true;
    struct bfz_cases recent = bfz_cases_last(window_of(history, likely, late_us * 3 / 2), MOST_REPEATED);
    return has_state && recent.count > likely && try_cases(experiment, recent);
}
