#include "campaign/instance.h"

#include "campaign/diagnosis.h"
#include "campaign/scheduler.h"
#include "harness/probe.h"
#include "oracle/oracles.h"
#include "supervisor/recovery.h"
#include "supervisor/restart.h"
#include "supervisor/trial.h"

struct instance {
    struct bfz_shared *shared;
    struct bfz_harness *harness;
    const struct bfz_settings *settings;
    enum bfz_instance_mode *mode;
    struct bfz_worklist work;
    struct bfz_scheduler *scheduler;
    struct bfz_diagnosis diagnosis;
    struct bfz_symptom symptom;
    bool has_left_first_pass;
};

static bool must_stop_on_finding(const struct instance *instance)
{
    return instance->settings->stop_on_finding && instance->shared->findings.has_news;
}

/* Restarts the target, or waits for it. It failed or was stopped at `lost_us`. False if it is lost for good. */
static bool recover(struct instance *instance, int64_t lost_us)
{
    struct bfz_harness *harness = instance->harness;
    *instance->mode = bfz_can_restart(harness) ? BFZ_RESTARTING : BFZ_AWAITING_RETURN;
    /* A fault may be noticed a tick after it has come. */
    bfz_worklist_end_history(&instance->work, lost_us - (int64_t)instance->settings->late_ms * 1000 - BFZ_TICK_US);
    bfz_scheduler_note_restart(instance->scheduler);
    return harness->target.state == BFZ_TARGET_FRESH || must_stop_on_finding(instance) || bfz_recover(harness);
}

static bool handle_failure(struct instance *instance, int64_t lost_us)
{
    bfz_diagnose_failure(&instance->diagnosis, &instance->symptom);
    return recover(instance, lost_us);
}

/* The target refused a connection and is back. If it does that after a valid exchange too, that is its way. If it
 * does it after one case when tried by itself, it died and something restarted it. */
static bool has_died_briefly(struct instance *instance)
{
    enum { PROBES = 3 };
    struct bfz_harness *harness = instance->harness;
    struct bfz_profile *profile = &harness->client.profile;
    const struct bfz_blame *blame = &instance->diagnosis.blame;
    if (!bfz_harness_is_probed(harness) || bfz_harness_is_exclusive(harness))
        return false;
    for (int i = 0; i < PROBES && !profile->relistens; i++)
        profile->relistens = !bfz_probe_passed(bfz_probe(harness, BFZ_WAIT_FULL));
    if (profile->relistens || bfz_target_is_own_server(&harness->target) || bfz_harness_must_stop(harness))
        return false;
    if (!blame->was_isolating || !bfz_blame_likeliest(blame, BFZ_FINDING_CRASH))
        return false;
    bfz_symptom_set(&instance->symptom, BFZ_OF_TARGET, BFZ_FINDING_CRASH, "stopped accepting");
    return true;
}

/* With several in flight, a case may have timed out behind another. */
static bool has_had_its_chance(const struct bfz_suspect *suspect, const void *blame)
{
    const struct bfz_exchange_result *result = &suspect->result;
    if (!suspect->is_accused)
        return true;
    return result->reached && result->end == BFZ_EXCHANGE_PLAYED_OUT &&
           (bfz_blame_was_one_by_one(blame) || !result->timed_out);
}

static bool is_unaccused(const struct bfz_suspect *suspect, const void *unused)
{
    (void)unused;
    return !suspect->is_accused;
}

/* Looks at the target, and settles every suspect. False if the target is lost for good. */
static bool examine(struct instance *instance, const struct bfz_interlude *interlude)
{
    struct bfz_harness *harness = instance->harness;
    struct bfz_blame *blame = &instance->diagnosis.blame;
    int64_t since_us = bfz_now_us();
    if (interlude->has_accused)
        *instance->mode = BFZ_EXAMINING;
    if (bfz_examine(harness, BFZ_THOROUGH, &instance->symptom) ||
        (interlude->was_refused && has_died_briefly(instance)))
        return handle_failure(instance, since_us);

    /* The target lives. What was cut short or got no chance runs again, and by itself after a refusal. */
    bool is_trusted = !interlude->was_refused && !bfz_harness_must_stop(harness);
    bfz_worklist_acquit(&instance->work, is_trusted ? has_had_its_chance : is_unaccused, blame);
    bool is_unexplained = interlude->was_refused && !harness->client.profile.relistens;
    bfz_blame_retry_suspects(blame, is_unexplained && !blame->was_isolating ? BFZ_IN_ISOLATION : BFZ_AS_BEFORE);
    return true;
}

/* Returns whether the path was answered. */
static bool calibrate(struct instance *instance, uint32_t path)
{
    struct bfz_harness *harness = instance->harness;
    uint32_t request = harness->plan.protocol->paths[path].request;
    struct bfz_case valid;
    bfz_valid_case(path, &valid);
    bfz_worklist_note_sent(&instance->work, bfz_case_table_keep(&instance->work.cases, &valid), bfz_now_us());
    bool is_answered = bfz_calibrate(harness, path)->result.answered;
    if (harness->client.profile.requests[request].keep_open)
        bfz_harness_notice(harness, "'%s' gets no reply once the sending side is closed, so it stays open",
                           harness->plan.protocol->requests[request].nodes->name);
    return is_answered;
}

/* Sees to what needs a target that is well. If it is not, those cases run again. */
static void see_to_held_cases(struct instance *instance, struct bfz_interlude *interlude)
{
    struct bfz_worklist *work = &instance->work;
    BFZ_EACH (struct bfz_suspect, guilty, work->guilty) {
        if (interlude->has_accused)
            bfz_worklist_retry(work, guilty->ticket);
        else
            bfz_diagnose_reply(&instance->diagnosis, guilty);
    }
    bfz_worklist_dismiss_all(work, &work->guilty);
    if (interlude->wants_calibration && !interlude->has_accused && !calibrate(instance, interlude->path))
        interlude->has_accused = true;
    if (bfz_target_is_faulted(&instance->harness->target))
        interlude->has_accused = true;
}

/* With a duration, its last tenth goes to the cases that were put off, and its last moments to late faults. */
static int64_t last_start_us(const struct instance *instance)
{
    const struct bfz_settings *settings = instance->settings;
    if (settings->duration_ms == BFZ_UNLIMITED)
        return BFZ_NEVER;
    int64_t tenth_us = (int64_t)settings->duration_ms * 100;
    int64_t late_us = settings->target_cmd ? (int64_t)settings->late_ms * 1000 : BFZ_TICK_US / 2;
    int64_t kept_us = instance->has_left_first_pass ? BFZ_MIN(tenth_us / 2, late_us) : tenth_us;
    return instance->harness->waiter.deadline_us - kept_us;
}

static bool has_cases_left(const struct instance *instance)
{
    return !bfz_source_has_ended(&instance->shared->source) || instance->work.retries.length > 0;
}

/* Runs cases until none are left or their time is up. BFZ_RUNNING if the run may go on. */
static enum bfz_run_state run_pass(struct instance *instance)
{
    struct bfz_harness *harness = instance->harness;
    int64_t until_us = last_start_us(instance);
    for (;;) {
        struct bfz_interlude interlude = bfz_scheduler_run(instance->scheduler, until_us);
        instance->diagnosis.blame.was_isolating = interlude.was_isolating;
        see_to_held_cases(instance, &interlude);
        bool is_time_up = bfz_now_us() >= until_us;
        bool is_over = is_time_up || !has_cases_left(instance);
        bool needs_examination = interlude.has_accused || interlude.is_restart_due || is_over ||
                                 bfz_oracles_examine_every_case(instance->settings);
        bool is_there = !needs_examination || examine(instance, &interlude);
        if (is_there && interlude.is_restart_due && !is_over)
            is_there = recover(instance, bfz_now_us());

        if (must_stop_on_finding(instance))
            return BFZ_STOPPED;
        if (bfz_harness_must_stop(harness))
            return BFZ_LIMITED;
        if (!is_there)
            return BFZ_LOST;
        if (is_time_up || (is_over && !has_cases_left(instance)))
            return BFZ_RUNNING;
    }
}

/* The last instance to leave the first pass starts the second, since only then is all of the first recorded. */
static void leave_first_pass(struct instance *instance)
{
    struct bfz_shared *shared = instance->shared;
    if (instance->has_left_first_pass)
        return;
    instance->has_left_first_pass = true;
    shared->in_first_pass--;
    if (shared->in_first_pass == 0 && !bfz_harness_must_stop(instance->harness))
        bfz_source_start_last_pass(&shared->source, shared->log.recorder);
}

static bool have_all_left_first_pass(void *shared)
{
    return ((const struct bfz_shared *)shared)->in_first_pass == 0;
}

static void unwatched_task_at(void *data, size_t index, struct bfz_task *task, struct bfz_case *room)
{
    const struct bfz_worklist *work = data;
    bfz_case_table_recall(&work->cases, bfz_history_at(&work->unwatched, index)->ref, room);
    task->test_case = room;
}

/* Moves the first `count` unwatched cases to the history. */
static void note_resent(struct bfz_worklist *work, size_t count)
{
    struct bfz_history before = work->unwatched;
    work->unwatched = (struct bfz_history){0};
    for (size_t i = 0; i < bfz_history_count(&before); i++) {
        if (i < count)
            bfz_worklist_note_sent(work, bfz_history_at(&before, i)->ref, bfz_now_us());
        else if (!bfz_history_add(&work->unwatched, *bfz_history_at(&before, i)))
            bfz_fail_memory(work->error);
    }
    bfz_history_release(&before);
}

/* Gives late faults their time: the last cases', and those of cases after which the target was restarted too soon.
 * Returns whether that has brought a new finding. */
static bool await_late_faults(struct instance *instance)
{
    struct bfz_harness *harness = instance->harness;
    struct bfz_findings *findings = &instance->shared->findings;
    int64_t left_us = BFZ_MAX(harness->waiter.deadline_us - bfz_now_us(), 0);
    bool has_duration = harness->waiter.deadline_us != BFZ_NEVER;
    struct bfz_trial trial = {.count = has_duration ? 0 : bfz_history_count(&instance->work.unwatched),
                              .task_at = unwatched_task_at,
                              .context = &instance->work,
                              .watches_target = true,
                              .linger_ms = BFZ_MIN(instance->settings->late_ms, (uint64_t)left_us / 1000)};
    struct bfz_trial_result result = {.symptom = instance->symptom};
    size_t findings_before = bfz_findings_count(findings);
    *instance->mode = BFZ_AWAITING_LATE;
    instance->diagnosis.blame.was_isolating = false;
    bool is_seen = bfz_trial_run(harness, &trial, &result);
    instance->symptom = result.symptom;
    note_resent(&instance->work, result.sent);
    /* A listed defect that these set off again has been counted. */
    if (!is_seen || (trial.count > 0 && bfz_findings_find(findings, instance->symptom.key)))
        return false;
    return handle_failure(instance, bfz_now_us()) && bfz_findings_count(findings) > findings_before;
}

static enum bfz_run_state fuzz(struct instance *instance)
{
    struct bfz_harness *harness = instance->harness;
    enum bfz_run_state state = run_pass(instance);
    if (state != BFZ_RUNNING)
        return state;
    leave_first_pass(instance);
    for (int64_t since_us = bfz_now_us();
         !have_all_left_first_pass(instance->shared) && !bfz_harness_must_stop(harness);)
        bfz_pause_until(&harness->waiter, bfz_back_off_us(since_us));
    if (has_cases_left(instance))
        state = run_pass(instance);
    if (state != BFZ_RUNNING)
        return state;
    if (bfz_target_is_own_server(&harness->target) && instance->settings->late_ms) {
        while (await_late_faults(instance) && !instance->settings->stop_on_finding)
            continue;
    }
    bool is_exhausted = !has_cases_left(instance) && instance->shared->source.progress == BFZ_SOURCE_EXHAUSTED;
    return is_exhausted ? BFZ_EXHAUSTED : BFZ_LIMITED;
}

enum bfz_run_state bfz_instance_run(struct bfz_shared *shared, struct bfz_harness *harness,
                                    enum bfz_instance_mode *mode)
{
    const struct bfz_settings *settings = harness->plan.settings;
    struct instance instance = {.shared = shared, .harness = harness, .settings = settings, .mode = mode};
    struct bfz_case_table cases = {harness->plan.protocol, bfz_source_locate, &shared->source, &harness->error, {0}};
    instance.work = (struct bfz_worklist){.log = &shared->log, .error = &harness->error, .cases = cases};
    instance.diagnosis =
        (struct bfz_diagnosis){.blame = {.harness = harness, .work = &instance.work, .source = &shared->source},
                               .findings = &shared->findings,
                               .mode = mode};
    if (settings->duration_ms != BFZ_UNLIMITED)
        harness->waiter.deadline_us = shared->started_us + (int64_t)settings->duration_ms * 1000;
    if (harness->target.state != BFZ_TARGET_DOWN)
        instance.scheduler = bfz_scheduler_new(&(struct bfz_scheduler_plan){harness, &shared->source, &shared->findings,
                                                                            &instance.work, mode, shared->is_paused});

    enum bfz_run_state state = instance.scheduler ? fuzz(&instance) : BFZ_LIMITED;
    *mode = BFZ_FUZZING;
    leave_first_pass(&instance);
    bfz_scheduler_free(instance.scheduler);
    bfz_worklist_release(&instance.work);
    bfz_symptom_release(&instance.symptom);
    return state;
}
