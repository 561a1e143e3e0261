#include "triage/attribute.h"

/* If these show it, the series becomes as much of them as was sent. */
static bool narrow_to(struct bfz_experiment *experiment, const bfz_case_ref *refs, size_t count)
{
    bool shows = bfz_experiment_try(experiment, refs, count, BFZ_ON_FRESH_TARGET);
    if (shows)
        bfz_experiment_set_series(experiment, refs, experiment->result.sent);
    return shows;
}

static bool narrow_to_last(struct bfz_experiment *experiment, size_t count)
{
    return narrow_to(experiment, bfz_series_at(experiment, bfz_series_count(experiment) - count), count);
}

/* The series is candidates and then `needed` cases. Drops the candidates after the last that is needed too. */
static void find_needed(struct bfz_experiment *experiment, size_t needed)
{
    struct bfz_buffer refs = {0};
    bfz_case_ref *series = bfz_series_at(experiment, 0);
    size_t candidates = bfz_series_count(experiment) - needed;
    size_t enough = candidates;
    size_t too_few = 0;
    while (too_few + 1 < enough && !experiment->is_over) {
        size_t middle = (too_few + enough) / 2;
        refs.length = 0;
        bfz_buffer_append(&refs, series, middle * sizeof *series);
        bfz_buffer_append(&refs, series + candidates, needed * sizeof *series);
        if (refs.failed)
            bfz_fail_memory(&experiment->harness->error);
        if (bfz_experiment_try(experiment, BFZ_AT(bfz_case_ref, refs, 0), middle + needed, BFZ_ON_FRESH_TARGET))
            enough = middle;
        else
            too_few = middle;
    }
    bfz_buffer_release(&refs);
    memmove(series + enough, series + candidates, needed * sizeof *series);
    experiment->series.length = (enough + needed) * sizeof *series;
}

static void halve(struct bfz_experiment *experiment)
{
    for (size_t count = bfz_series_count(experiment); count > 1; count = bfz_series_count(experiment)) {
        if (!narrow_to_last(experiment, count - count / 2) &&
            !narrow_to(experiment, bfz_series_at(experiment, 0), count / 2))
            return;
    }
}

/* Picks the cases that are needed one by one, from the last, until they show it by themselves. */
static void pick_needed(struct bfz_experiment *experiment)
{
    enum { MOST_NEEDED = 8 };
    for (size_t needed = 1; needed < bfz_series_count(experiment) && needed <= MOST_NEEDED && !experiment->is_over;
         needed++) {
        find_needed(experiment, needed - 1);
        if (needed < bfz_series_count(experiment) && narrow_to_last(experiment, needed))
            return;
    }
}

static void reduce(struct bfz_experiment *experiment)
{
    bool is_prompt = experiment->trial.linger_ms == 0;
    if (bfz_series_count(experiment) > 1 && is_prompt && narrow_to_last(experiment, 1))
        return;
    halve(experiment);
    pick_needed(experiment);
}

static void remove_ref(struct bfz_buffer *refs, bfz_case_ref ref)
{
    size_t kept = 0;
    BFZ_EACH (bfz_case_ref, item, *refs) {
        if (*item != ref)
            *BFZ_AT(bfz_case_ref, *refs, kept++) = *item;
    }
    refs->length = kept * sizeof ref;
}

/* Tries the last `count` candidates. One that sets off some other defect is taken out, and they are tried again. */
static bool try_latest(struct bfz_experiment *experiment, struct bfz_buffer *candidates, size_t count)
{
    enum { MOST_OTHER_DEFECTS = 32 };
    const struct bfz_trial_result *result = &experiment->result;
    for (int others = 0; others < MOST_OTHER_DEFECTS; others++, count--) {
        size_t total = BFZ_LENGTH(bfz_case_ref, *candidates);
        count = BFZ_MIN(count, total);
        if (count == 0)
            break;
        const bfz_case_ref *refs = BFZ_AT(bfz_case_ref, *candidates, total - count);
        if (narrow_to(experiment, refs, count))
            return true;
        if (experiment->is_over || result->symptom.scope == BFZ_NO_SYMPTOM || result->sent == 0)
            break;
        remove_ref(candidates, refs[result->sent - 1]);
    }
    return false;
}

/* For a symptom that came late, or has a cause further back. */
static bool try_further_back(struct bfz_experiment *experiment, struct bfz_buffer *candidates)
{
    enum { FIRST_WINDOW = 4096, GROWTH = 8 };
    experiment->trial.linger_ms = 2 * experiment->harness->plan.settings->late_ms;
    for (size_t window = FIRST_WINDOW; !experiment->is_over; window *= GROWTH) {
        if (try_latest(experiment, candidates, window))
            return true;
        if (window >= BFZ_LENGTH(bfz_case_ref, *candidates))
            break;
    }
    return false;
}

bool bfz_attribute(struct bfz_experiment *experiment, const struct bfz_history *history, size_t likely)
{
    struct bfz_buffer candidates = {0};
    BFZ_EACH (const struct bfz_sent_case, sent, history->cases)
        bfz_buffer_append(&candidates, &sent->ref, sizeof sent->ref);
    if (candidates.failed)
        bfz_fail_memory(&experiment->harness->error);
    experiment->trial.is_stepwise = true;
    bool is_found = try_latest(experiment, &candidates, likely);
    experiment->trial.is_stepwise = false;
    if (!is_found && !bfz_target_is_per_case(&experiment->harness->target))
        is_found = try_further_back(experiment, &candidates);
    bfz_buffer_release(&candidates);
    if (is_found)
        reduce(experiment);
    return is_found && bfz_series_count(experiment) > 0;
}
