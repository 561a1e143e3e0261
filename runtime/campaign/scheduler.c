#include "campaign/scheduler.h"

#include <stdlib.h>

#include "harness/probe.h"
#include "oracle/oracles.h"

/* Room for one case in flight, and for its probe. */
struct slot {
    struct bfz_scheduler *scheduler;
    struct bfz_job *job, *probe;
    struct bfz_ticket ticket;
    uint64_t started;
    bool is_busy, is_woken;
    enum bfz_probe_state probe_state;
    size_t probed_step;
    bool has_trace;
    struct bfz_trace trace; /* for feedback */
};

struct bfz_scheduler {
    struct bfz_scheduler_plan plan;
    const struct bfz_settings *settings;
    struct slot *slots, **idle, **woken;
    size_t idle_count, woken_count;
    size_t usable_jobs; /* of --jobs, those for which the target has had room */
    bool needs_examination;

    uint64_t clock;      /* counts starts */
    uint64_t unanswered; /* cases in a row */
    uint64_t since_restart;
    struct bfz_thread_census threads;
    struct bfz_interlude interlude;
    struct bfz_symptom symptom;
};

static void wake(void *data)
{
    struct slot *slot = data;
    if (!slot->is_woken)
        slot->scheduler->woken[slot->scheduler->woken_count++] = slot;
    slot->is_woken = true;
}

static bool make_slots(struct bfz_scheduler *scheduler)
{
    struct bfz_harness *harness = scheduler->plan.harness;
    size_t jobs = scheduler->settings->jobs;
    scheduler->slots = calloc(jobs, sizeof *scheduler->slots);
    scheduler->idle = calloc(jobs, sizeof(struct slot *));
    scheduler->woken = calloc(jobs, sizeof(struct slot *));
    if (!scheduler->slots || !scheduler->idle || !scheduler->woken)
        return false;
    for (struct slot *slot = scheduler->slots; slot < scheduler->slots + jobs; slot++) {
        slot->scheduler = scheduler;
        slot->job = bfz_job_new(&harness->client, &harness->target, wake, slot);
        slot->probe = bfz_job_new(&harness->client, &harness->target, wake, slot);
        if (!slot->job || !slot->probe)
            return false;
        scheduler->idle[scheduler->idle_count++] = slot;
    }
    return true;
}

struct bfz_scheduler *bfz_scheduler_new(const struct bfz_scheduler_plan *plan)
{
    const struct bfz_settings *settings = plan->harness->plan.settings;
    struct bfz_scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (scheduler) {
        scheduler->plan = *plan;
        scheduler->settings = settings;
        scheduler->usable_jobs = settings->jobs;
        scheduler->needs_examination = bfz_oracles_examine_every_case(settings);
    }
    if (scheduler && make_slots(scheduler))
        return scheduler;
    bfz_fail_memory(&plan->harness->error);
    bfz_scheduler_free(scheduler);
    return NULL;
}

void bfz_scheduler_free(struct bfz_scheduler *scheduler)
{
    if (!scheduler)
        return;
    for (size_t i = 0; scheduler->slots && i < scheduler->settings->jobs; i++) {
        bfz_job_free(scheduler->slots[i].job);
        bfz_job_free(scheduler->slots[i].probe);
        bfz_buffer_release(&scheduler->slots[i].trace.features);
    }
    bfz_symptom_release(&scheduler->symptom);
    free(scheduler->slots);
    free(scheduler->idle);
    free(scheduler->woken);
    free(scheduler);
}

void bfz_scheduler_note_restart(struct bfz_scheduler *scheduler)
{
    scheduler->since_restart = 0;
    scheduler->threads = (struct bfz_thread_census){0};
}

static size_t in_flight(const struct bfz_scheduler *scheduler)
{
    return scheduler->settings->jobs - scheduler->idle_count;
}

static void drain(struct bfz_scheduler *scheduler)
{
    *scheduler->plan.mode = BFZ_DRAINING;
}

static bool is_one_by_one(const struct bfz_scheduler *scheduler)
{
    return scheduler->interlude.was_isolating || scheduler->settings->jobs == 1 ||
           bfz_harness_is_exclusive(scheduler->plan.harness);
}

static uint32_t request_of(const struct bfz_exchange *exchange)
{
    return exchange->client->protocol->paths[exchange->test_case.path].request;
}

static struct bfz_observations observe(struct bfz_scheduler *scheduler, const struct slot *slot)
{
    struct bfz_harness *harness = scheduler->plan.harness;
    const struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_profile *profile = &harness->client.profile;
    bool is_probed = bfz_harness_is_probed(harness);
    bool can_calibrate = is_probed || bfz_target_is_per_case(&harness->target);
    return (struct bfz_observations){.outcome = exchange->dialogue.outcome,
                                     .probe = slot->probe_state,
                                     .tries = slot->ticket.tries,
                                     .most_tries = (unsigned)scheduler->settings->jobs,
                                     .is_request_calibrated =
                                         !can_calibrate || profile->requests[request_of(exchange)].is_calibrated,
                                     .is_faulted = bfz_target_is_faulted(&harness->target),
                                     .is_probed = is_probed,
                                     .answers_probe = profile->answers_probe,
                                     .needs_examination = scheduler->needs_examination,
                                     .unanswered = scheduler->unanswered};
}

static void hold(struct bfz_scheduler *scheduler, struct slot *slot, struct bfz_buffer *list, bool is_accused)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    struct bfz_suspect suspect = {slot->ticket, slot->started, scheduler->clock, is_accused, exchange->result, {0}};
    bfz_worklist_hold(scheduler->plan.work, list, suspect, &exchange->dialogue);
}

static void accuse(struct bfz_scheduler *scheduler, struct slot *slot)
{
    scheduler->interlude.has_accused = true;
    if (slot->job->exchange.result.end == BFZ_EXCHANGE_REFUSED || slot->probe_state == BFZ_PROBE_REFUSED)
        scheduler->interlude.was_refused = true;
    hold(scheduler, slot, &scheduler->plan.work->suspects, true);
}

/* A finding that is new needs triage, and so a target with nothing in flight. */
static void convict(struct bfz_scheduler *scheduler, struct slot *slot)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    struct bfz_listed_finding *listed = bfz_findings_find(scheduler->plan.findings, scheduler->symptom.key);
    if (!listed) {
        hold(scheduler, slot, &scheduler->plan.work->guilty, false);
        drain(scheduler);
    } else if (!slot->ticket.is_recorded) {
        listed->finding.times_seen++;
        listed->is_unsaved = true;
        bfz_case_log_add_guilty(scheduler->plan.work->log, &exchange->test_case, &exchange->dialogue, false,
                                &listed->finding);
    }
}

static void use_fewer_jobs(struct bfz_scheduler *scheduler)
{
    if (scheduler->usable_jobs == 1)
        return;
    if (scheduler->usable_jobs == scheduler->settings->jobs)
        bfz_harness_notice(scheduler->plan.harness,
                           "the target does not take this many connections, so fewer than --jobs are used");
    scheduler->usable_jobs--;
}

static void run_again(struct bfz_scheduler *scheduler, struct slot *slot)
{
    const struct bfz_exchange *exchange = &slot->job->exchange;
    bfz_worklist_retry(scheduler->plan.work, slot->ticket);
    if (exchange->result.reached) {
        scheduler->interlude.wants_calibration = true;
        scheduler->interlude.path = exchange->test_case.path;
        drain(scheduler);
    } else {
        bfz_history_remove(&scheduler->plan.work->history, slot->ticket.ref);
        use_fewer_jobs(scheduler);
    }
}

/* A target may stall on some input, to punish it or by mistake. Such cases are put off like those that crash it. */
static void learn_duration(struct bfz_scheduler *scheduler, const struct bfz_exchange *exchange)
{
    int64_t taken_us = bfz_now_us() - exchange->started_us - exchange->result.waited_out_us;
    if (bfz_profile_note_case(&exchange->client->profile, request_of(exchange), taken_us, exchange->result.answered))
        bfz_crash_filter_learn_slow(&scheduler->plan.source->filter, &exchange->test_case);
}

static bool ended_before(const struct bfz_suspect *suspect, const void *slot)
{
    return !suspect->is_accused && suspect->ended < ((const struct slot *)slot)->started;
}

/* From a case that has had its chance, and casts no doubt on the target. */
static void learn(struct bfz_scheduler *scheduler, struct slot *slot, const struct bfz_observations *seen)
{
    struct bfz_worklist *work = scheduler->plan.work;
    struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_exchange_result *result = &exchange->result;
    bool is_repeated =
        slot->has_trace && bfz_feedback_observe(scheduler->plan.source->feedback, exchange, &slot->trace);
    if (is_repeated && !slot->ticket.is_recorded)
        bfz_worklist_retry(work, (struct bfz_ticket){slot->ticket.ref, .is_recorded = true});
    if (result->timed_out) {
        bfz_profile_note_silence(&exchange->client->profile);
        work->log->timeouts_us += result->waited_out_us / (int64_t)scheduler->settings->jobs;
    }
    if (is_one_by_one(scheduler) && (seen->is_probed || bfz_target_is_per_case(slot->job->target)))
        learn_duration(scheduler, exchange);
    if (result->answered)
        work->log->has_heard = true;
    scheduler->unanswered = bfz_has_survived(result, seen) ? 0 : scheduler->unanswered + 1;
    if (work->suspects.length && bfz_clears_earlier_cases(result, seen))
        bfz_worklist_acquit(work, ended_before, slot);
}

static void finish_case(struct bfz_scheduler *scheduler, struct slot *slot, struct bfz_observations seen)
{
    struct bfz_worklist *work = scheduler->plan.work;
    struct bfz_exchange *exchange = &slot->job->exchange;
    slot->is_busy = false;
    scheduler->idle[scheduler->idle_count++] = slot;
    bfz_throttle_note_end(&scheduler->plan.harness->throttle);
    seen.has_symptom = bfz_oracles_after_case(&exchange->result, &exchange->dialogue, &scheduler->symptom);

    enum bfz_verdict verdict = bfz_judge(&exchange->result, &seen);
    if (verdict != BFZ_ACCUSED && verdict != BFZ_RUN_AGAIN)
        learn(scheduler, slot, &seen);
    switch (verdict) {
    case BFZ_PASSED:
        bfz_case_log_add(work->log, &exchange->test_case, &exchange->dialogue, slot->ticket.is_recorded);
        break;
    case BFZ_SUSPECT:
        hold(scheduler, slot, &work->suspects, false);
        break;
    case BFZ_ACCUSED:
        accuse(scheduler, slot);
        break;
    case BFZ_GUILTY:
        convict(scheduler, slot);
        break;
    case BFZ_RUN_AGAIN:
        run_again(scheduler, slot);
        break;
    case BFZ_NOT_RUN:
        if (!slot->ticket.is_recorded)
            bfz_source_note_skipped(scheduler->plan.source);
        break;
    }
}

static void start_probe(struct bfz_scheduler *scheduler, struct slot *slot)
{
    const struct bfz_client *client = &scheduler->plan.harness->client;
    struct bfz_case valid;
    bfz_valid_case(client->protocol->probe, &valid);
    slot->probe_state = BFZ_PROBING;
    slot->probed_step = slot->job->exchange.steps.begun;
    /* A server that takes one client at a time would not get to the probe. */
    if (!client->endpoint.transport->is_datagram || client->endpoint.is_exclusive)
        bfz_job_hang_up(slot->job);
    struct bfz_task task = {.test_case = &valid, .is_probe = true, .patience = BFZ_WAIT_BRIEFLY};
    bfz_job_start(slot->probe, &task, BFZ_THOROUGH);
}

static void finish_probe(struct slot *slot)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_exchange *probe = &slot->probe->exchange;
    if (!bfz_probe_passed(probe)) {
        slot->probe_state = probe->result.end == BFZ_EXCHANGE_REFUSED ? BFZ_PROBE_REFUSED : BFZ_PROBE_FAILED;
        bfz_job_abort(slot->job);
        return;
    }
    slot->probe_state = BFZ_PROBE_PASSED;
    if (slot->probed_step == exchange->steps.begun)
        bfz_exchange_expect_silence(exchange);
}

/* Before a probe adds its own edges. */
static void take_trace(struct bfz_scheduler *scheduler, struct slot *slot)
{
    struct bfz_feedback *feedback = scheduler->plan.source->feedback;
    const struct bfz_exchange *exchange = &slot->job->exchange;
    if (!feedback || slot->has_trace || !exchange->result.reached || exchange->result.end == BFZ_EXCHANGE_SKIPPED)
        return;
    bfz_feedback_collect(feedback, scheduler->plan.harness, exchange, &scheduler->threads, &slot->trace);
    slot->has_trace = true;
}

/* Takes a slot one step on. Returns whether there may be another at once. */
static bool tend(struct bfz_scheduler *scheduler, struct slot *slot)
{
    const struct bfz_exchange *exchange = &slot->job->exchange;
    bool is_done = bfz_job_is_done(slot->job);
    if (is_done)
        take_trace(scheduler, slot);
    if (slot->probe_state == BFZ_PROBING) {
        if (!bfz_job_is_done(slot->probe))
            return false;
        finish_probe(slot);
        return true;
    }
    if (!is_done) {
        /* A probe speaks for the message that it went out behind, and not for later ones. */
        if (slot->probe_state == BFZ_PROBE_PASSED && slot->probed_step != exchange->steps.begun)
            slot->probe_state = BFZ_UNPROBED;
        if (slot->probe_state != BFZ_UNPROBED || !exchange->wants_probe)
            return false;
        start_probe(scheduler, slot);
        return true;
    }
    struct bfz_observations seen = observe(scheduler, slot);
    enum bfz_instance_mode mode = slot->ticket.is_isolated ? BFZ_ISOLATING : BFZ_FUZZING;
    bool may_probe = slot->probe_state == BFZ_UNPROBED && !scheduler->interlude.has_accused;
    if (may_probe && bfz_needs_probe(&exchange->result, &seen, mode)) {
        start_probe(scheduler, slot);
        return true;
    }
    finish_case(scheduler, slot, seen);
    return false;
}

static void tend_woken(struct bfz_scheduler *scheduler)
{
    /* In the order in which they were woken. Each stays marked meanwhile, so that none is listed twice. */
    for (size_t i = 0; i < scheduler->woken_count; i++) {
        while (scheduler->woken[i]->is_busy && tend(scheduler, scheduler->woken[i]))
            continue;
    }
    while (scheduler->woken_count)
        scheduler->woken[--scheduler->woken_count]->is_woken = false;
}

/* NULL if there is none for now. */
static const struct bfz_case *next_case(struct bfz_scheduler *scheduler, struct bfz_ticket *ticket,
                                        struct bfz_case *room)
{
    struct bfz_worklist *work = scheduler->plan.work;
    struct bfz_source *source = scheduler->plan.source;
    while (work->retries.length) {
        const struct bfz_ticket *retry = bfz_worklist_next_retry(work);
        if (retry->is_isolated && in_flight(scheduler) > 0)
            return NULL;
        bfz_worklist_take_retry(work, retry->ref, ticket);
        bfz_case_table_recall(&work->cases, ticket->ref, room);
        if (ticket->is_recorded || bfz_source_admits(source, room))
            return room;
    }
    const struct bfz_case *next = bfz_source_next(source);
    if (!next) {
        if (bfz_source_has_ended(source))
            drain(scheduler);
        return NULL;
    }
    /* A case that was given by its id may differ from the one with its number. */
    *ticket = (struct bfz_ticket){.ref = source->single ? bfz_case_table_keep(&work->cases, next)
                                                        : bfz_case_by_number(next->number)};
    return next;
}

static bool is_at_rest(void *target)
{
    return bfz_target_count_at_rest(target, 0) > 0;
}

static struct bfz_task task_for(struct bfz_scheduler *scheduler, const struct slot *slot,
                                const struct bfz_case *test_case)
{
    struct bfz_harness *harness = scheduler->plan.harness;
    const struct bfz_settings *settings = scheduler->settings;
    bool is_datagram = harness->client.endpoint.transport->is_datagram;
    struct bfz_task task = {.test_case = test_case};
    task.may_probe_behind = is_datagram && harness->client.profile.answers_probe && !bfz_harness_is_exclusive(harness);
    /* A search sends many messages that get no reply. Only coverage proves that the process is the server and no proxy,
     * so without it the last reply is still awaited. */
    if (settings->feedback && settings->jobs == 1 && bfz_target_is_own_server(&harness->target) &&
        !slot->ticket.is_isolated)
        task.rest = (struct bfz_rest_check){is_at_rest, &harness->target, settings->feedback == BFZ_BY_COVERAGE};
    return task;
}

static bool is_restart_due(const struct bfz_scheduler *scheduler)
{
    return scheduler->since_restart >= scheduler->settings->restart_interval ||
           bfz_census_is_crowded(&scheduler->threads);
}

static void launch(struct bfz_scheduler *scheduler, struct slot *slot, const struct bfz_case *test_case)
{
    struct bfz_harness *harness = scheduler->plan.harness;
    struct bfz_task task = task_for(scheduler, slot, test_case);
    struct bfz_case own;
    /* Connecting and sending are most of the work, and need nothing that is shared. */
    if (harness->waiter.lock) {
        bfz_case_copy(&own, test_case);
        task.test_case = &own;
    }
    bfz_waiter_unlock(&harness->waiter);
    bfz_coverage_clear(&harness->coverage);
    bfz_job_start(slot->job, &task, BFZ_THOROUGH);
    bfz_waiter_lock(&harness->waiter);
    bfz_worklist_note_sent(scheduler->plan.work, slot->ticket.ref, slot->job->exchange.started_us);
}

static bool start_case(struct bfz_scheduler *scheduler)
{
    struct slot *slot = scheduler->idle[scheduler->idle_count - 1];
    struct bfz_case room;
    const struct bfz_case *test_case = next_case(scheduler, &slot->ticket, &room);
    if (!test_case)
        return false;
    if (is_restart_due(scheduler)) {
        bfz_worklist_retry(scheduler->plan.work, slot->ticket);
        scheduler->interlude.is_restart_due = true;
        drain(scheduler);
        return false;
    }
    *scheduler->plan.mode = slot->ticket.is_isolated ? BFZ_ISOLATING : BFZ_FUZZING;
    scheduler->interlude.was_isolating = slot->ticket.is_isolated;
    scheduler->since_restart++;
    scheduler->idle_count--;
    slot->is_busy = true;
    slot->has_trace = false;
    slot->probe_state = BFZ_UNPROBED;
    slot->started = ++scheduler->clock;
    bfz_throttle_note_start(&scheduler->plan.harness->throttle);
    launch(scheduler, slot, test_case);
    return true;
}

static bool has_room(const struct bfz_scheduler *scheduler)
{
    if (*scheduler->plan.mode == BFZ_DRAINING)
        return false;
    return in_flight(scheduler) < (is_one_by_one(scheduler) ? 1 : scheduler->usable_jobs);
}

/* The oracles that must look do so after each set of cases in flight. */
static bool is_examination_due(const struct bfz_scheduler *scheduler)
{
    if (!scheduler->needs_examination)
        return false;
    return is_one_by_one(scheduler) ||
           in_flight(scheduler) + bfz_suspect_count(scheduler->plan.work) >= scheduler->settings->jobs;
}

/* Starts what may start now, and returns when to look again. */
static int64_t start_cases(struct bfz_scheduler *scheduler)
{
    const struct bfz_throttle *throttle = &scheduler->plan.harness->throttle;
    while (has_room(scheduler)) {
        if (scheduler->plan.is_paused && *scheduler->plan.is_paused)
            return BFZ_NEVER;
        if (throttle->next_start_us && throttle->next_start_us > bfz_now_us())
            return throttle->next_start_us;
        if (!start_case(scheduler)) {
            bool is_source_busy = *scheduler->plan.mode != BFZ_DRAINING && scheduler->plan.work->retries.length == 0;
            return is_source_busy || in_flight(scheduler) == 0 ? 0 : BFZ_NEVER;
        }
        if (is_examination_due(scheduler))
            drain(scheduler);
    }
    return in_flight(scheduler) ? BFZ_NEVER : 0;
}

static bool goes_on(struct bfz_scheduler *scheduler)
{
    struct bfz_harness *harness = scheduler->plan.harness;
    if (bfz_target_is_faulted(&harness->target))
        scheduler->interlude.has_accused = true;
    if (scheduler->interlude.has_accused || bfz_harness_must_stop(harness))
        return false;
    return *scheduler->plan.mode != BFZ_DRAINING || in_flight(scheduler) > 0;
}

static void abort_all(struct bfz_scheduler *scheduler)
{
    struct slot *end = scheduler->slots + scheduler->settings->jobs;
    for (struct slot *slot = scheduler->slots; slot < end; slot++) {
        bfz_job_abort(slot->job);
        bfz_job_abort(slot->probe);
        if (slot->is_busy)
            scheduler->interlude.has_accused = true;
    }
    tend_woken(scheduler);
    for (struct slot *slot = scheduler->slots; slot < end; slot++) {
        bfz_job_hang_up(slot->job);
        bfz_job_hang_up(slot->probe);
    }
}

struct bfz_interlude bfz_scheduler_run(struct bfz_scheduler *scheduler, int64_t last_start_us)
{
    const struct bfz_findings *findings = scheduler->plan.findings;
    *scheduler->plan.mode = BFZ_FUZZING;
    scheduler->interlude = (struct bfz_interlude){0};
    while (goes_on(scheduler)) {
        bool is_time_up = last_start_us != BFZ_NEVER && bfz_now_us() >= last_start_us;
        if (is_time_up || (findings->has_news && scheduler->settings->stop_on_finding))
            drain(scheduler);
        int64_t until_us = start_cases(scheduler);
        bfz_wait_for_event(&scheduler->plan.harness->waiter, scheduler->woken_count ? 0 : until_us);
        tend_woken(scheduler);
    }
    abort_all(scheduler);
    return scheduler->interlude;
}
