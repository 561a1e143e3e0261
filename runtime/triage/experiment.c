#include "triage/experiment.h"

#include "supervisor/recovery.h"

/* One finding's trials get a sixth of the run, within bounds. */
static int64_t budget_us(const struct bfz_settings *settings)
{
    enum { LEAST_MS = 10000, MOST_MS = 60000 };
    return (int64_t)BFZ_MIN(BFZ_MAX(settings->duration_ms / 6, LEAST_MS), MOST_MS) * 1000;
}

static void task_at(void *data, size_t index, struct bfz_task *task, struct bfz_case *room)
{
    const struct bfz_experiment *experiment = data;
    bfz_case_table_recall(experiment->cases, experiment->tried[index], room);
    task->test_case = room;
}

void bfz_experiment_init(struct bfz_experiment *experiment, struct bfz_harness *harness, struct bfz_case_table *cases,
                         const struct bfz_symptom *wanted)
{
    *experiment = (struct bfz_experiment){.harness = harness,
                                          .cases = cases,
                                          .wanted = wanted,
                                          .deadline_us = bfz_now_us() + budget_us(harness->plan.settings)};
    experiment->trial = (struct bfz_trial){.task_at = task_at,
                                           .context = experiment,
                                           .watches_target = wanted->scope == BFZ_OF_TARGET,
                                           .watches_replies = wanted->scope == BFZ_IN_REPLY,
                                           .depth = BFZ_QUICK};
}

void bfz_experiment_release(struct bfz_experiment *experiment)
{
    bfz_buffer_release(&experiment->series);
    bfz_symptom_release(&experiment->result.symptom);
}

void bfz_experiment_set_series(struct bfz_experiment *experiment, const bfz_case_ref *refs, size_t count)
{
    struct bfz_buffer series = {0};
    if (!bfz_buffer_append(&series, refs, count * sizeof *refs))
        bfz_fail_memory(&experiment->harness->error);
    bfz_buffer_release(&experiment->series);
    experiment->series = series;
}

/* The first restarts are not charged, so that a device which boots slowly still has its case found. */
static bool restart(struct bfz_experiment *experiment)
{
    enum { FREE_RESTARTS = 10 };
    int64_t since_us = bfz_now_us();
    bool is_up = bfz_recover(experiment->harness);
    if (experiment->restarts < FREE_RESTARTS)
        experiment->deadline_us += bfz_now_us() - since_us;
    experiment->restarts++;
    return is_up;
}

static bool prepare_target(struct bfz_experiment *experiment, enum bfz_start start)
{
    struct bfz_target *target = &experiment->harness->target;
    /* A finding in a reply needs no restart, and a fault meanwhile is the run's to look into. */
    if (experiment->wanted->scope == BFZ_IN_REPLY)
        return !bfz_target_is_faulted(target);
    bool is_fit = start == BFZ_ON_FRESH_TARGET ? target->state == BFZ_TARGET_FRESH : bfz_target_is_up(target);
    return is_fit || restart(experiment);
}

bool bfz_experiment_try(struct bfz_experiment *experiment, const bfz_case_ref *refs, size_t count, enum bfz_start start)
{
    enum { LINGER_MARGIN_MS = 30 };
    struct bfz_trial *trial = &experiment->trial;
    struct bfz_trial_result *result = &experiment->result;
    if (experiment->is_over || !prepare_target(experiment, start) || bfz_harness_must_stop(experiment->harness)) {
        experiment->is_over = true;
        return false;
    }
    experiment->tried = refs;
    trial->count = count;
    bool shows =
        bfz_trial_run(experiment->harness, trial, result) && bfz_symptom_matches(&result->symptom, experiment->wanted);
    experiment->is_over = bfz_now_us() > experiment->deadline_us;
    /* It cannot come later after its cause than it did after the start of the series. */
    if (shows)
        trial->linger_ms = BFZ_MIN(trial->linger_ms, (uint64_t)result->span_us * 5 / 4000 + LINGER_MARGIN_MS);
    return shows;
}

bool bfz_experiment_confirm(struct bfz_experiment *experiment, struct bfz_buffer *dialogues)
{
    struct bfz_buffer seen = {0};
    bool was_over = experiment->is_over;
    experiment->is_over = false;
    experiment->trial.depth = BFZ_THOROUGH;
    experiment->trial.dialogues = &seen;
    bool shows =
        bfz_experiment_try(experiment, bfz_series_at(experiment, 0), bfz_series_count(experiment), BFZ_ON_FRESH_TARGET);
    experiment->trial.depth = BFZ_QUICK;
    experiment->trial.dialogues = NULL;
    if (was_over)
        experiment->is_over = true;
    if (!shows || seen.length == 0) {
        bfz_dialogues_release(&seen);
        return false;
    }
    bfz_dialogues_release(dialogues);
    *dialogues = seen;
    return true;
}
