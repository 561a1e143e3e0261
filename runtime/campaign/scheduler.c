#include "campaign/scheduler.h"

#include <stdlib.h>

#include "campaign/reply_findings.h"
#include "campaign/slot.h"
#include "harness/probe.h"
#include "oracle/oracles.h"

enum { NO_PATH = INT32_MAX, MOST_CROWDINGS = 3 };

struct bfz_scheduler {
    struct bfz_scheduler_plan plan;
    struct bfz_harness *harness;
    struct bfz_source *source;
    struct bfz_worklist *work;
    const struct bfz_settings *settings;
    bool needs_examination;

    struct bfz_pool pool;
    struct bfz_flight flight;
    size_t usable_jobs; /* of --jobs, those for which the target has had room */
    bool is_blocked;    /* by a case that runs alone */
    int64_t last_start_us;
    unsigned crowdings; /* doubts of the target while cases were held, since it last had room for more than that */
    size_t crowded_at;

    unsigned unanswered, hang_ups; /* cases in a row, and in all */
    uint64_t since_restart;
    uint32_t broken_path; /* that was last found so, or NO_PATH */
    struct bfz_thread_census threads;
    struct bfz_interlude interlude;
    struct bfz_symptom symptom;
};

struct bfz_scheduler *bfz_scheduler_new(const struct bfz_scheduler_plan *plan)
{
    struct bfz_harness *harness = plan->agenda->harness;
    struct bfz_scheduler *scheduler = malloc(sizeof *scheduler);
    if (!scheduler) {
        bfz_fail_memory(&harness->error);
        return NULL;
    }
    *scheduler = (struct bfz_scheduler){.plan = *plan,
                                        .harness = harness,
                                        .source = plan->agenda->source,
                                        .work = plan->agenda->work,
                                        .settings = harness->plan.settings,
                                        .needs_examination = bfz_oracles_examine_every_case(harness->plan.settings),
                                        .pool = {.harness = harness},
                                        .broken_path = NO_PATH,
                                        .usable_jobs = harness->plan.settings->jobs};
    return scheduler;
}

void bfz_scheduler_free(struct bfz_scheduler *scheduler)
{
    if (!scheduler)
        return;
    bfz_pool_release(&scheduler->pool);
    bfz_symptom_release(&scheduler->symptom);
    free(scheduler);
}

void bfz_scheduler_note_restart(struct bfz_scheduler *scheduler)
{
    scheduler->since_restart = 0;
    scheduler->threads = (struct bfz_thread_census){0};
}

static void use_fewer_jobs(struct bfz_scheduler *scheduler, size_t jobs)
{
    if (jobs == 0 || jobs >= scheduler->usable_jobs)
        return;
    if (scheduler->usable_jobs == scheduler->settings->jobs)
        bfz_harness_notice(scheduler->harness,
                           "the target does not take this many connections, so fewer than --jobs are used");
    scheduler->usable_jobs = jobs;
}

void bfz_scheduler_ease_off(struct bfz_scheduler *scheduler, const struct bfz_interlude *interlude)
{
    struct bfz_profile *profile = &scheduler->harness->client.profile;
    size_t held = interlude->flight.held;
    if (held == 0 && (interlude->was_turned_away || interlude->was_refused))
        use_fewer_jobs(scheduler, interlude->flight.running / 2);
    if (held == 0)
        return;
    /* Waiting one by one costs so much that one doubt does not decide it. */
    profile->proven_held = BFZ_MIN(profile->proven_held, held / 2);
    scheduler->crowded_at = held;
    if (++scheduler->crowdings >= MOST_CROWDINGS) {
        profile->most_held = BFZ_MIN(profile->most_held, held / 2);
        scheduler->crowdings = 0;
    }
}

static void drain(struct bfz_scheduler *scheduler)
{
    *scheduler->plan.mode = BFZ_DRAINING;
}

static size_t most_running(const struct bfz_scheduler *scheduler)
{
    bool is_one_by_one = bfz_harness_is_exclusive(scheduler->harness) || scheduler->harness->client.profile.cooldown_us;
    return is_one_by_one ? 1 : scheduler->usable_jobs;
}

static uint32_t request_of(const struct bfz_exchange *exchange)
{
    return exchange->client->protocol->paths[exchange->test_case.path].request;
}

static struct bfz_observations observe(struct bfz_scheduler *scheduler, const struct bfz_slot *slot)
{
    enum { LEAST_TRIES = 8 };
    struct bfz_harness *harness = scheduler->harness;
    const struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_profile *profile = &harness->client.profile;
    unsigned most_tries = (unsigned)BFZ_MIN(LEAST_TRIES + scheduler->settings->jobs, UINT8_MAX);
    return (struct bfz_observations){.outcome = exchange->dialogue.outcome,
                                     .probe = slot->probe_state,
                                     .was_half_closed = exchange->dialogue.half_closed,
                                     .is_isolated = slot->ticket.is_isolated,
                                     .is_patient = slot->ticket.is_patient,
                                     .tries_left = most_tries - BFZ_MIN(slot->ticket.tries, most_tries),
                                     .repeats = slot->ticket.repeats,
                                     .silences = slot->ticket.silences,
                                     .is_request_answered = profile->requests[request_of(exchange)].is_answered,
                                     .is_faulted = bfz_target_is_faulted(&harness->target),
                                     .is_probed = bfz_harness_is_probed(harness),
                                     .has_connections = bfz_harness_has_connections(harness),
                                     .answers_probe = profile->answers_probe,
                                     .needs_examination = scheduler->needs_examination,
                                     .is_probe_due = slot->is_probe_due};
}

static void hold(struct bfz_scheduler *scheduler, struct bfz_slot *slot, bool is_accused, enum bfz_follow_up follow_up)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    struct bfz_suspect suspect = {.ticket = slot->ticket,
                                  .serial = slot->serial,
                                  .ended = bfz_history_next_serial(&scheduler->work->history),
                                  .is_accused = is_accused,
                                  .follow_up = follow_up,
                                  .result = exchange->result};
    bfz_worklist_hold(scheduler->work, suspect, &exchange->dialogue);
}

static void note_accusation(struct bfz_scheduler *scheduler)
{
    if (!scheduler->interlude.has_accused)
        scheduler->interlude.flight = scheduler->flight;
    scheduler->interlude.has_accused = true;
}

static void convict(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    struct bfz_reply_findings plan = {scheduler->plan.findings, scheduler->plan.leads, scheduler->work->log};
    bfz_convict_by_reply(&plan, &scheduler->symptom, slot);
    if (plan.leads->list.length > 0)
        drain(scheduler);
}

static void run_again(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    enum { TRIES_TOGETHER = 4 };
    const struct bfz_exchange_result *result = &slot->job->exchange.result;
    if (slot->ticket.tries >= TRIES_TOGETHER)
        slot->ticket.is_isolated = true;
    bool is_queue_full = !result->reached && result->timed_out;
    bfz_history_settle(&scheduler->work->history, slot->serial);
    bfz_worklist_retry(scheduler->work, slot->ticket);
    if (is_queue_full)
        use_fewer_jobs(scheduler, scheduler->usable_jobs - 1);
    else
        scheduler->harness->client.profile.loses_cases = true;
}

static void leave_not_run(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    bool is_skipped = exchange->result.end == BFZ_EXCHANGE_SKIPPED;
    enum bfz_shortfall_reason reason =
        exchange->dialogue.outcome == BFZ_OUTCOME_ERROR ? BFZ_SHORT_HOOK_FAILED : BFZ_SHORT_TURNED_AWAY;
    bfz_history_settle(&scheduler->work->history, slot->serial);
    if (is_skipped && slot->ticket.standing == BFZ_UNRECORDED)
        bfz_source_note_skipped(scheduler->source, &exchange->test_case);
    else if (!is_skipped && slot->ticket.standing == BFZ_RECORDED)
        bfz_worklist_give_up(scheduler->work, slot->ticket, false);
    else if (!is_skipped)
        bfz_case_log_add_not_run(scheduler->work->log, &exchange->test_case, &exchange->dialogue, slot->ticket.standing,
                                 reason);
}

/* A target may stall on some input, to punish it or by mistake. Such cases are put off like those that crash it. */
static void learn_duration(struct bfz_scheduler *scheduler, const struct bfz_exchange *exchange)
{
    struct bfz_profile *profile = &exchange->client->profile;
    int64_t taken_us = bfz_now_us() - exchange->started_us - exchange->result.waited_out_us - profile->cooldown_us;
    if (bfz_profile_note_case(profile, request_of(exchange), taken_us, exchange->result.answered))
        bfz_crash_filter_learn_slow(&scheduler->source->filter, &exchange->test_case);
}

/* From the first run of a case that has got to the target, and casts no doubt on it. */
static void learn(struct bfz_scheduler *scheduler, struct bfz_slot *slot, const struct bfz_observations *seen)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    struct bfz_profile *profile = &exchange->client->profile;
    struct bfz_case_log *log = scheduler->work->log;
    bool is_first_run = slot->ticket.purpose == BFZ_FIRST_RUN;
    if (slot->has_trace && bfz_feedback_observe(scheduler->source->feedback, exchange, &slot->trace) && is_first_run)
        bfz_worklist_retry(scheduler->work,
                           (struct bfz_ticket){slot->ticket.ref, BFZ_FOR_WATCH, BFZ_RECORDED, .tries = 0});
    if (exchange->result.timed_out && !slot->ticket.is_patient) {
        bfz_profile_note_silence(profile);
        log->timeouts_us += exchange->result.waited_out_us / (int64_t)scheduler->settings->jobs;
    }
    bool is_timed = seen->is_probed || bfz_target_is_per_case(slot->job->target);
    if (is_first_run && is_timed && (most_running(scheduler) == 1 || slot->ticket.is_isolated))
        learn_duration(scheduler, exchange);
    if (exchange->result.answered)
        log->has_heard = true;
    if (slot->ticket.purpose == BFZ_FOR_REPLY && !seen->has_connections && !exchange->result.unanswered)
        profile->loses_cases = true;
}

static bool ended_before(const struct bfz_suspect *suspect, const void *slot)
{
    return !suspect->is_accused && suspect->ended <= ((const struct bfz_slot *)slot)->serial;
}

static void land(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    if (slot->ticket.is_patient)
        scheduler->flight.held--;
    else
        scheduler->flight.running--;
    if (slot->is_unproven)
        scheduler->flight.has_unproven = false;
    if (slot->is_alone && slot->ticket.is_patient)
        bfz_agenda_note_alone(scheduler->plan.agenda, bfz_now_us() - slot->job->exchange.started_us);
    if (slot->is_alone)
        scheduler->is_blocked = false;
    bfz_throttle_note_end(&scheduler->harness->throttle);
    bfz_pool_give_back(slot);
}

static void finish_case(struct bfz_scheduler *scheduler, struct bfz_slot *slot, struct bfz_observations seen)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_exchange_result *result = &exchange->result;
    seen.has_symptom = bfz_oracles_after_case(result, &exchange->dialogue, &scheduler->symptom);
    if (bfz_is_sure_silence(result, &seen))
        seen.silences = ++slot->ticket.silences;
    enum bfz_verdict verdict = bfz_judge(result, &seen);
    if (verdict == BFZ_PASSED || verdict == BFZ_SUSPECT || verdict == BFZ_GUILTY)
        learn(scheduler, slot, &seen);
    if (verdict != BFZ_ACCUSED && scheduler->work->suspects.length && bfz_clears_earlier_cases(result, &seen))
        bfz_worklist_acquit(scheduler->work, ended_before, slot);
    switch (verdict) {
    case BFZ_PASSED:
        bfz_worklist_pass(scheduler->work, slot->ticket, slot->serial, &exchange->test_case, &exchange->dialogue,
                          bfz_follow_up(result, &seen));
        break;
    case BFZ_SUSPECT:
        hold(scheduler, slot, false, bfz_follow_up(result, &seen));
        break;
    case BFZ_ACCUSED:
        note_accusation(scheduler);
        if (result->end == BFZ_EXCHANGE_REFUSED)
            scheduler->interlude.was_refused = true;
        if (seen.has_symptom)
            convict(scheduler, slot);
        hold(scheduler, slot, true, bfz_follow_up(result, &seen));
        break;
    case BFZ_GUILTY:
        convict(scheduler, slot);
        break;
    case BFZ_RUN_AGAIN:
        run_again(scheduler, slot);
        break;
    case BFZ_NOT_RUN:
        leave_not_run(scheduler, slot);
        break;
    }
    land(scheduler, slot);
}

static void note_failed_probe(struct bfz_scheduler *scheduler, struct bfz_slot *slot, enum bfz_probe_purpose purpose)
{
    struct bfz_interlude *interlude = &scheduler->interlude;
    const struct bfz_exchange *probe = &slot->probe->exchange;
    note_accusation(scheduler);
    slot->probe_state = BFZ_PROBE_FAILED;
    if (purpose == BFZ_PROBING_ROOM)
        interlude->lacked_room = true;
    if (probe->result.end == BFZ_EXCHANGE_REFUSED)
        interlude->was_refused = true;
    if (bfz_was_hung_up_on(&probe->result) || probe->result.status == BFZ_STATUS_BUSY)
        interlude->was_turned_away = true;
    if (purpose == BFZ_PROBING_PATH && probe->result.end == BFZ_EXCHANGE_PLAYED_OUT && !interlude->doubts_path) {
        interlude->doubts_path = true;
        interlude->was_misanswered = probe->result.answered;
        interlude->expects_lock = slot->ticket.checks_path && probe->result.answered;
        interlude->path = scheduler->broken_path = probe->test_case.path;
    }
    bfz_job_abort(slot->job);
}

static void note_room(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    struct bfz_profile *profile = &scheduler->harness->client.profile;
    if (bfz_job_is_done(slot->job))
        return;
    profile->proven_held = BFZ_MAX(profile->proven_held, scheduler->flight.held);
    if (scheduler->flight.held > scheduler->crowded_at)
        scheduler->crowdings = 0;
    scheduler->flight.has_unproven = false;
    slot->is_unproven = false;
    if (slot->is_alone)
        scheduler->is_blocked = false;
    slot->is_alone = false;
}

static void finish_probe(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    const struct bfz_exchange *probe = &slot->probe->exchange;
    enum bfz_probe_purpose purpose = slot->probing;
    slot->probing = BFZ_NOT_PROBING;
    if (!(purpose == BFZ_PROBING_PATH ? bfz_path_works(probe) : bfz_probe_passed(probe))) {
        note_failed_probe(scheduler, slot, purpose);
        return;
    }
    if (probe->result.answered)
        scheduler->interlude.answered_us = BFZ_MAX(scheduler->interlude.answered_us, probe->started_us);
    if (purpose == BFZ_PROBING_PATH) {
        bfz_path_watch_note_verified(scheduler->plan.paths, probe->test_case.path, probe->started_us);
    } else if (purpose == BFZ_PROBING_ROOM) {
        note_room(scheduler, slot);
    } else {
        slot->probe_state = BFZ_PROBE_PASSED;
        if (slot->probed_step == slot->job->exchange.steps.begun)
            bfz_exchange_note_probe_passed(&slot->job->exchange);
        if (!slot->job->exchange.wants_probe && !bfz_job_is_done(slot->job))
            slot->probe_state = BFZ_UNPROBED;
    }
}

static enum bfz_fate fate_of(const struct bfz_exchange_result *result)
{
    if (result->end != BFZ_EXCHANGE_PLAYED_OUT)
        return BFZ_FATE_OPEN;
    if (result->unanswered || !result->answered)
        return BFZ_FATE_UNANSWERED;
    return bfz_got_through(result) ? BFZ_FATE_GOT_THROUGH : BFZ_FATE_REJECTED;
}

/* After many cases in a row without a reply, a probe tells whether the target or only a proxy is there. After a
 * hang-up it tells whether the case or the client was unwelcome; once that has always been the case, less often. */
static bool is_probe_due(struct bfz_scheduler *scheduler, const struct bfz_exchange_result *result)
{
    enum { MOST_UNANSWERED = 32, FIRST_HANG_UPS = 16, HANG_UPS_BETWEEN = 16 };
    if (result->answered && !result->unanswered) {
        scheduler->unanswered = 0;
        return false;
    }
    if (++scheduler->unanswered % MOST_UNANSWERED == 0)
        return true;
    if (!bfz_was_hung_up_on(result))
        return false;
    scheduler->hang_ups++;
    return scheduler->harness->client.profile.loses_cases || scheduler->hang_ups <= FIRST_HANG_UPS ||
           scheduler->hang_ups % HANG_UPS_BETWEEN == 0;
}

static void plan_path_check(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    const struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_exchange_result *result = &exchange->result;
    uint32_t path = exchange->test_case.path;
    if (!bfz_harness_is_probed(scheduler->harness) || result->end != BFZ_EXCHANGE_PLAYED_OUT)
        return;
    slot->wants_path_check = bfz_path_watch_note_case(scheduler->plan.paths, path, bfz_got_through(result),
                                                      exchange->started_us, &slot->checked_path);
    bool is_blocked = !result->delivered && result->reached && exchange->dialogue.outcome != BFZ_OUTCOME_ERROR;
    if (is_blocked || result->status == BFZ_STATUS_BUSY || slot->ticket.checks_path) {
        scheduler->plan.paths->paths[slot->checked_path].is_being_checked = false;
        slot->wants_path_check = true;
        slot->checked_path =
            slot->ticket.checks_path && scheduler->broken_path != NO_PATH ? scheduler->broken_path : path;
    }
}

/* The case's job is done. Nothing has gone out behind it yet that could add to its trace. */
static void note_end(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    const struct bfz_exchange *exchange = &slot->job->exchange;
    const struct bfz_exchange_result *result = &exchange->result;
    struct bfz_feedback *feedback = scheduler->source->feedback;
    struct bfz_sent_case *sent = bfz_history_find(&scheduler->work->history, slot->serial);
    slot->is_over = true;
    if (sent) {
        sent->fate = fate_of(result);
        sent->took_ms = exchange->dialogue.duration_us / 1000;
    }
    if (result->answered && !result->unanswered && !slot->ticket.is_patient)
        scheduler->interlude.answered_us = BFZ_MAX(scheduler->interlude.answered_us, exchange->started_us);
    slot->has_trace =
        feedback && slot->ticket.purpose != BFZ_FOR_REPLY && result->reached && result->end != BFZ_EXCHANGE_SKIPPED;
    if (slot->has_trace)
        bfz_feedback_collect(feedback, scheduler->harness, exchange, &scheduler->threads, &slot->trace);
    slot->is_probe_due = is_probe_due(scheduler, result) || (slot->ticket.is_patient && bfz_was_hung_up_on(result));
    plan_path_check(scheduler, slot);
}

static bool probe_behind(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    const struct bfz_exchange *exchange = &slot->job->exchange;
    /* A probe speaks for the message that it went out behind, and not for later ones. */
    if (slot->probe_state == BFZ_PROBE_PASSED && slot->probed_step != exchange->steps.begun)
        slot->probe_state = BFZ_UNPROBED;
    if (!exchange->wants_probe || slot->probe_state != BFZ_UNPROBED || (slot->ticket.is_patient && !slot->is_unproven))
        return false;
    bfz_slot_start_probe(slot, slot->ticket.is_patient ? BFZ_PROBING_ROOM : BFZ_PROBING_LIFE,
                         scheduler->harness->plan.protocol->probe);
    return true;
}

/* Takes a slot one step on. Returns whether there may be another at once. */
static bool tend(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    bool is_done = bfz_job_is_done(slot->job);
    if (is_done && !slot->is_over)
        note_end(scheduler, slot);
    if (slot->probing != BFZ_NOT_PROBING) {
        if (!bfz_job_is_done(slot->probe))
            return false;
        if (scheduler->interlude.has_accused || !scheduler->harness->client.profile.answers_probe ||
            !bfz_slot_retry_probe(slot))
            finish_probe(scheduler, slot);
        return true;
    }
    if (!is_done)
        return probe_behind(scheduler, slot);

    struct bfz_observations seen = observe(scheduler, slot);
    if (slot->is_recalled && !seen.is_faulted) {
        slot->ticket.tries = 0;
        bfz_worklist_retry(scheduler->work, slot->ticket);
        bfz_history_settle(&scheduler->work->history, slot->serial);
        land(scheduler, slot);
        return false;
    }
    bool may_probe =
        !scheduler->interlude.has_accused && !seen.is_faulted && !bfz_harness_must_stop(scheduler->harness);
    if (may_probe && slot->probe_state == BFZ_UNPROBED && bfz_needs_probe(&slot->job->exchange.result, &seen)) {
        bfz_slot_start_probe(slot, BFZ_PROBING_LIFE, scheduler->harness->plan.protocol->probe);
        return true;
    }
    if (may_probe && slot->wants_path_check) {
        slot->wants_path_check = false;
        bfz_slot_start_probe(slot, BFZ_PROBING_PATH, slot->checked_path);
        return true;
    }
    finish_case(scheduler, slot, seen);
    return false;
}

static void tend_woken(struct bfz_scheduler *scheduler)
{
    for (struct bfz_slot *slot = bfz_pool_next_woken(&scheduler->pool); slot;
         slot = bfz_pool_next_woken(&scheduler->pool)) {
        while (slot->is_busy && tend(scheduler, slot))
            continue;
    }
}

static bool is_at_rest(void *target)
{
    return bfz_target_count_at_rest(target, 0) > 0;
}

static struct bfz_task task_for(struct bfz_scheduler *scheduler, const struct bfz_slot *slot,
                                const struct bfz_case *test_case)
{
    struct bfz_harness *harness = scheduler->harness;
    const struct bfz_settings *settings = scheduler->settings;
    enum { PROBED_TRIES = 2 };
    struct bfz_task task = {.test_case = test_case};
    if (slot->ticket.is_patient) {
        task.keep_open = true;
        task.patience = BFZ_WAIT_FULL;
        task.probing = slot->is_unproven ? BFZ_PROBE_FOR_ROOM : BFZ_NO_PROBE_BEHIND;
        return task;
    }
    /* A probe that fails ends the wait, so a case that is slow by nature gets its time in its last tries. */
    bool may_come_back = !settings->target_cmd && !(slot->ticket.is_isolated && slot->ticket.tries > PROBED_TRIES);
    if (harness->client.endpoint.transport->is_datagram && harness->client.profile.answers_probe &&
        !bfz_harness_is_exclusive(harness))
        task.probing = may_come_back ? BFZ_PROBE_FOR_OUTAGE : BFZ_PROBE_FOR_SILENCE;
    /* A search sends many messages that get no reply. Only coverage proves that the process is the server and no proxy,
     * so without it the last reply is still awaited. */
    if (settings->feedback && settings->jobs == 1 && bfz_target_is_own_server(&harness->target) &&
        !slot->ticket.is_isolated)
        task.rest = (struct bfz_rest_check){is_at_rest, &harness->target, settings->feedback == BFZ_BY_COVERAGE};
    return task;
}

static void take_off(struct bfz_scheduler *scheduler, struct bfz_slot *slot)
{
    const struct bfz_profile *profile = &scheduler->harness->client.profile;
    const struct bfz_ticket *ticket = &slot->ticket;
    *scheduler->plan.mode = ticket->is_isolated ? BFZ_ISOLATING : BFZ_FUZZING;
    if (ticket->is_patient && bfz_source_has_ended(scheduler->source))
        *scheduler->plan.mode = BFZ_REPEATING;
    scheduler->interlude.was_isolating = ticket->is_isolated;
    slot->is_alone = ticket->is_isolated || (ticket->is_patient && bfz_agenda_holds_alone(scheduler->plan.agenda));
    scheduler->is_blocked = slot->is_alone;
    if (ticket->is_patient) {
        scheduler->flight.held++;
        slot->is_unproven =
            !ticket->is_isolated && profile->most_held > 0 && scheduler->flight.held > profile->proven_held;
        scheduler->flight.has_unproven = slot->is_unproven;
    } else {
        scheduler->flight.running++;
    }
    if (ticket->purpose == BFZ_FIRST_RUN)
        scheduler->since_restart++;
    bfz_throttle_note_start(&scheduler->harness->throttle);
}

static void launch(struct bfz_scheduler *scheduler, struct bfz_ticket ticket, const struct bfz_case *test_case)
{
    struct bfz_harness *harness = scheduler->harness;
    struct bfz_slot *slot = bfz_pool_take(&scheduler->pool, ticket);
    struct bfz_case own;
    if (!slot)
        return;
    take_off(scheduler, slot);
    struct bfz_task task = task_for(scheduler, slot, test_case);
    /* Connecting and sending are most of the work, and need nothing that is shared. */
    if (harness->waiter.lock) {
        bfz_case_copy(&own, test_case);
        task.test_case = &own;
    }
    bfz_waiter_unlock(&harness->waiter);
    bfz_coverage_clear(&harness->coverage);
    bfz_job_start(slot->job, &task, BFZ_THOROUGH);
    bfz_waiter_lock(&harness->waiter);
    scheduler->last_start_us = slot->job->exchange.started_us;
    slot->serial = bfz_worklist_note_sent(
        scheduler->work, (struct bfz_sent_case){ticket.ref, scheduler->last_start_us, .is_patient = ticket.is_patient,
                                                .is_checked = ticket.checks_path, .resends = ticket.resends});
}

static bool is_restart_due(const struct bfz_scheduler *scheduler)
{
    return scheduler->since_restart >= scheduler->settings->restart_interval ||
           bfz_census_is_crowded(&scheduler->threads);
}

static enum bfz_pick start_case(struct bfz_scheduler *scheduler)
{
    struct bfz_ticket ticket;
    struct bfz_case room;
    const struct bfz_case *test_case;
    enum bfz_pick pick = bfz_agenda_pick(scheduler->plan.agenda, scheduler->flight, &ticket, &room, &test_case);
    if (pick != BFZ_PICKED)
        return pick;
    if (ticket.purpose == BFZ_FIRST_RUN && is_restart_due(scheduler)) {
        bfz_worklist_retry(scheduler->work, ticket);
        scheduler->interlude.is_restart_due = true;
        drain(scheduler);
        return BFZ_PICKED;
    }
    launch(scheduler, ticket, test_case);
    /* The oracles that must look do so after each set of cases in flight. */
    size_t unexamined = scheduler->flight.running + bfz_suspect_count(scheduler->work);
    if (scheduler->needs_examination && !ticket.is_patient &&
        (ticket.is_isolated || unexamined >= most_running(scheduler)))
        drain(scheduler);
    return bfz_failed(&scheduler->harness->error) ? BFZ_PICK_SOON : BFZ_PICKED;
}

/* Starts what may start now, and returns when to look again. */
static int64_t start_cases(struct bfz_scheduler *scheduler)
{
    const struct bfz_throttle *throttle = &scheduler->harness->throttle;
    while (*scheduler->plan.mode != BFZ_DRAINING && !scheduler->is_blocked &&
           scheduler->flight.running < most_running(scheduler)) {
        if (scheduler->plan.is_paused && *scheduler->plan.is_paused)
            return BFZ_NEVER;
        if (throttle->next_start_us && throttle->next_start_us > bfz_now_us())
            return throttle->next_start_us;
        enum bfz_pick pick = start_case(scheduler);
        if (pick == BFZ_NOTHING_LEFT)
            drain(scheduler);
        if (pick != BFZ_PICKED)
            return pick == BFZ_PICK_LATER ? BFZ_NEVER : 0;
    }
    return bfz_flight_is_empty(scheduler->flight) ? 0 : BFZ_NEVER;
}

static bool is_only_holding(const struct bfz_scheduler *scheduler)
{
    return scheduler->flight.held > 0 && scheduler->flight.running == 0;
}

static bool have_all_waited(const struct bfz_scheduler *scheduler)
{
    BFZ_EACH (struct bfz_slot *, slot, scheduler->pool.slots) {
        if ((*slot)->is_busy && !bfz_exchange_has_waited(&(*slot)->job->exchange))
            return false;
    }
    return true;
}

/* Patient cases need not wait for a target that has settled. Returns when to look again. */
static int64_t release_if_settled(struct bfz_scheduler *scheduler)
{
    if (!is_only_holding(scheduler) || !scheduler->settings->target_cmd)
        return BFZ_NEVER;
    if (have_all_waited(scheduler) && bfz_harness_has_settled(scheduler->harness)) {
        BFZ_EACH (struct bfz_slot *, slot, scheduler->pool.slots) {
            if ((*slot)->is_busy)
                bfz_exchange_note_rest(&(*slot)->job->exchange);
        }
    }
    return bfz_back_off_us(scheduler->last_start_us);
}

static bool goes_on(struct bfz_scheduler *scheduler)
{
    if (bfz_target_is_faulted(&scheduler->harness->target))
        note_accusation(scheduler);
    if (scheduler->interlude.has_accused || bfz_harness_must_stop(scheduler->harness))
        return false;
    return *scheduler->plan.mode != BFZ_DRAINING || scheduler->flight.running > 0;
}

static void abort_all(struct bfz_scheduler *scheduler)
{
    bool is_calm = !scheduler->interlude.has_accused;
    BFZ_EACH (struct bfz_slot *, item, scheduler->pool.slots) {
        struct bfz_slot *slot = *item;
        if (!slot->is_busy)
            continue;
        slot->is_recalled = is_calm && slot->ticket.is_patient;
        if (!slot->is_recalled)
            note_accusation(scheduler);
        bfz_job_abort(slot->job);
        bfz_job_abort(slot->probe);
        if (slot->is_recalled)
            slot->probing = BFZ_NOT_PROBING;
    }
    tend_woken(scheduler);
    BFZ_EACH (struct bfz_slot *, slot, scheduler->pool.slots) {
        bfz_job_hang_up((*slot)->job);
        bfz_job_hang_up((*slot)->probe);
    }
    for (uint32_t path = 0; path < scheduler->plan.paths->path_count; path++)
        scheduler->plan.paths->paths[path].is_being_checked = false;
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
        if (until_us != 0)
            until_us =
                BFZ_MIN(until_us, BFZ_MIN(release_if_settled(scheduler), is_time_up ? BFZ_NEVER : last_start_us));
        if (*scheduler->plan.mode == BFZ_DRAINING && scheduler->flight.running == 0)
            until_us = 0;
        int64_t idle_since_us = is_only_holding(scheduler) ? bfz_now_us() : 0;
        bfz_wait_for_event(&scheduler->harness->waiter, scheduler->pool.first_woken ? 0 : until_us);
        if (idle_since_us)
            scheduler->work->log->timeouts_us += bfz_now_us() - idle_since_us;
        tend_woken(scheduler);
    }
    abort_all(scheduler);
    return scheduler->interlude;
}
