#include "campaign/instance.h"

#include "campaign/aftermath.h"
#include "campaign/diagnosis.h"
#include "campaign/scheduler.h"
#include "campaign/survey.h"
#include "oracle/liveness.h"
#include "oracle/oracles.h"
#include "oracle/outage.h"
#include "supervisor/recovery.h"

struct instance {
    struct bfz_shared *shared;
    struct bfz_harness *harness;
    const struct bfz_settings *settings;
    enum bfz_instance_mode *mode;
    struct bfz_worklist work;
    struct bfz_agenda agenda;
    struct bfz_path_watch paths;
    struct bfz_scheduler *scheduler;
    struct bfz_diagnosis diagnosis;
    struct bfz_blame *blame;
    struct bfz_symptom symptom;
    int64_t end_us; /* of --duration */
    bool has_left_first_pass;
};

/* What an examination has come to. */
enum health {
    WELL,
    RECOVERED, /* it had failed, and is fresh now */
    LOST,
    STOPPED, /* the run must */
};

static bool must_stop_on_finding(const struct instance *instance)
{
    return instance->settings->stop_on_finding && instance->shared->findings.has_news;
}

/* Restarts the target, or waits for it. */
static enum health recover(struct instance *instance)
{
    bfz_end_history(instance->blame);
    bfz_scheduler_note_restart(instance->scheduler);
    if (must_stop_on_finding(instance) || bfz_harness_must_stop(instance->harness))
        return STOPPED;
    bool is_back = bfz_diagnosis_recover(&instance->diagnosis);
    instance->blame->well_us = bfz_now_us();
    bfz_path_watch_note_restart(&instance->paths, bfz_now_us());
    if (is_back)
        return RECOVERED;
    return bfz_harness_must_stop(instance->harness) ? STOPPED : LOST;
}

static enum health handle_failure(struct instance *instance)
{
    const struct bfz_symptom *symptom = &instance->symptom;
    if (symptom->has_onset)
        instance->blame->well_us = symptom->onset_us;
    bfz_diagnose(&instance->diagnosis, symptom);
    if (symptom->kind == BFZ_FINDING_BROKEN && instance->shared->source.paths_down[symptom->path])
        instance->paths.paths[symptom->path].is_watched = false;
    if (!must_stop_on_finding(instance))
        bfz_follow_leads(&instance->diagnosis);
    return recover(instance);
}

/* The verdict on the target comes before the duration, which an examination may pass by a little. */
static void allow_overrun(struct instance *instance, bool is_allowed)
{
    enum { TIMEOUTS = 2, SPARE_US = 1000000 };
    int64_t extra_us = TIMEOUTS * bfz_client_timeout_us(&instance->harness->client) +
                       (int64_t)instance->settings->late_ms * 1000 + SPARE_US;
    if (instance->end_us != BFZ_NEVER)
        instance->harness->waiter.deadline_us = instance->end_us + (is_allowed ? extra_us : 0);
}

/* Until `until_us` if that is not 0. A target that is out of service when the time is up counts as lost. */
static enum health examine_until(struct instance *instance, const struct bfz_inquiry *inquiry, int64_t may_settle_us,
                                 int64_t until_us)
{
    struct bfz_harness *harness = instance->harness;
    int64_t since_us = bfz_now_us();
    allow_overrun(instance, true);
    bool has_failed = until_us ? bfz_examine_until(harness, inquiry, may_settle_us, until_us, &instance->symptom)
                               : bfz_examine(harness, inquiry, &instance->symptom);
    bool is_undecided = bfz_harness_must_stop(harness);
    allow_overrun(instance, false);
    if (has_failed)
        return handle_failure(instance);
    if (is_undecided)
        return *harness->plan.halt == BFZ_NO_HALT && !bfz_failed(&harness->error) ? LOST : STOPPED;
    instance->blame->well_us = BFZ_MAX(since_us, BFZ_MIN(until_us, bfz_now_us()));
    if (inquiry->checks_path)
        bfz_path_watch_note_verified(&instance->paths, inquiry->path, since_us);
    return WELL;
}

static enum health examine(struct instance *instance, const struct bfz_inquiry *inquiry)
{
    return examine_until(instance, inquiry, 0, 0);
}

/* Whatever such a case did not get, it gets when it is repeated. */
static bool has_had_its_chance(const struct bfz_suspect *suspect, const void *unused)
{
    (void)unused;
    return !suspect->is_accused || (suspect->result.delivered && suspect->result.end == BFZ_EXCHANGE_PLAYED_OUT);
}

static bool may_have_died_briefly(const struct instance *instance, const struct bfz_interlude *interlude)
{
    const struct bfz_harness *harness = instance->harness;
    const struct bfz_profile *profile = &harness->client.profile;
    bool is_its_way = profile->relistens || profile->outages[BFZ_OUTAGE_REFUSING].longest_us > 0;
    /* One that serves one client at a time may close its port meanwhile. */
    bool was_crowded = interlude->flight.running > 1 || (interlude->flight.held > 0 && profile->most_held > 0);
    return interlude->was_refused && !is_its_way && !was_crowded && bfz_harness_is_probed(harness) &&
           !bfz_target_is_own_server(&harness->target);
}

/* Looks at the target, and settles every suspect. */
static enum health settle_suspects(struct instance *instance, const struct bfz_interlude *interlude)
{
    enum { MOMENT_US = 250000 };
    struct bfz_profile *profile = &instance->harness->client.profile;
    struct bfz_inquiry inquiry = {
        .depth = BFZ_THOROUGH, .checks_path = interlude->doubts_path, .path = interlude->path};
    struct bfz_path_health before = instance->paths.paths[interlude->path];
    uint64_t outages = profile->outages_ended;
    int64_t well_us = instance->blame->well_us;
    int64_t since_us = bfz_now_us();
    if (interlude->has_accused)
        *instance->mode = BFZ_EXAMINING;
    enum health health = examine(instance, &inquiry);
    if (health != WELL)
        return health;
    if (may_have_died_briefly(instance, interlude)) {
        bfz_symptom_clear(&instance->symptom);
        bfz_liveness_name_refusal(&instance->symptom);
        instance->blame->well_us = well_us;
        bfz_harness_stop_target(instance->harness);
        return handle_failure(instance);
    }

    int64_t taken_us = bfz_now_us() - since_us;
    bool had_outage = profile->outages_ended != outages;
    if (interlude->has_accused && (interlude->was_turned_away || !bfz_harness_has_connections(instance->harness)))
        profile->loses_cases = true;
    if (interlude->has_accused && (!had_outage || taken_us < MOMENT_US || interlude->lacked_room))
        bfz_scheduler_ease_off(instance->scheduler, interlude);
    /* It needs a moment after a client that it hangs up on. */
    if (had_outage && interlude->was_isolating && interlude->was_turned_away && taken_us < MOMENT_US)
        bfz_learn_cooldown(instance->harness, taken_us);
    bfz_worklist_acquit(&instance->work, has_had_its_chance, NULL);
    bfz_blame_retry_suspects(instance->blame, BFZ_AS_BEFORE);
    if (interlude->doubts_path && (had_outage || interlude->was_misanswered)) {
        struct bfz_path_health after = instance->paths.paths[interlude->path];
        instance->paths.paths[interlude->path] = before;
        bfz_retry_doubtful(instance->blame);
        instance->paths.paths[interlude->path] = after;
    }
    return WELL;
}

static enum health verify_paths(struct instance *instance)
{
    enum health health = WELL;
    for (uint32_t path = 0; path < instance->paths.path_count && health == WELL; path++) {
        struct bfz_interlude doubt = {.doubts_path = true, .path = path};
        if (instance->paths.paths[path].is_watched)
            health = settle_suspects(instance, &doubt);
    }
    return health;
}

/* A search restarts its target too often for every path to be checked first. */
static enum health restart_as_planned(struct instance *instance)
{
    enum health health = instance->settings->feedback ? WELL : verify_paths(instance);
    if (health != WELL)
        return health;
    if (instance->settings->feedback)
        bfz_path_watch_note_restart(&instance->paths, bfz_now_us());
    bfz_target_set_used(&instance->harness->target);
    return recover(instance);
}

/* Cases that count towards a lock would close it again if they were sent again, so they get their time before the
 * restart. */
static enum health watch_before_unlocking(struct instance *instance)
{
    struct bfz_inquiry inquiry = {.depth = BFZ_THOROUGH};
    int64_t answered_us;
    int64_t until_us = bfz_watch_until_us(instance->blame, &answered_us);
    enum health health = examine_until(instance, &inquiry, 0, BFZ_MAX(until_us, 1));
    BFZ_EACH (struct bfz_sent_case, sent, instance->work.history.cases) {
        if (sent->is_checked && sent->fate != BFZ_FATE_OPEN)
            sent->is_settled = true;
    }
    return health;
}

static enum health see_to(struct instance *instance, const struct bfz_interlude *interlude, bool is_pass_over)
{
    struct bfz_blame *blame = instance->blame;
    bool has_leads = instance->diagnosis.investigation.leads.list.length > 0;
    enum health health = WELL;
    blame->was_isolating = interlude->was_isolating;
    blame->well_us = BFZ_MAX(blame->well_us, interlude->answered_us);
    bool is_examination_due = interlude->has_accused || interlude->is_restart_due || is_pass_over || has_leads ||
                              bfz_oracles_examine_every_case(instance->settings);
    if (interlude->expects_lock)
        health = watch_before_unlocking(instance);
    if (health == WELL && is_examination_due)
        health = settle_suspects(instance, interlude);
    if (health == WELL && has_leads)
        bfz_follow_leads(&instance->diagnosis);
    if (health == WELL && interlude->is_restart_due)
        health = restart_as_planned(instance);
    return health;
}

/* With a duration, its last tenth goes to the cases that were put off, and its last moments to late faults. */
static int64_t last_start_us(const struct instance *instance)
{
    const struct bfz_settings *settings = instance->settings;
    if (instance->end_us == BFZ_NEVER)
        return BFZ_NEVER;
    int64_t tenth_us = (int64_t)settings->duration_ms * 100;
    int64_t late_us = (int64_t)settings->late_ms * 1000;
    return instance->end_us - (instance->has_left_first_pass ? BFZ_MIN(tenth_us / 2, late_us) : tenth_us);
}

/* Runs cases until none are left or their time is up. */
static enum health run_pass(struct instance *instance)
{
    int64_t until_us = last_start_us(instance);
    enum health health = WELL;
    while ((health == WELL || health == RECOVERED) && bfz_agenda_has_cases(&instance->agenda) &&
           bfz_now_us() < until_us) {
        struct bfz_interlude interlude = bfz_scheduler_run(instance->scheduler, until_us);
        health = see_to(instance, &interlude, bfz_now_us() >= until_us || !bfz_agenda_has_cases(&instance->agenda));
        if (health != LOST && must_stop_on_finding(instance))
            health = STOPPED;
        if (health == WELL && *instance->harness->plan.halt != BFZ_NO_HALT)
            health = STOPPED;
        if (health == WELL && bfz_failed(&instance->harness->error))
            health = STOPPED;
    }
    return health == RECOVERED ? WELL : health;
}

static enum health survey(struct instance *instance, enum bfz_survey_round round)
{
    struct bfz_survey plan = {instance->harness, &instance->shared->source, &instance->work, &instance->paths,
                              instance->shared->speaker == instance->harness};
    enum health health = WELL;
    *instance->mode = BFZ_SURVEYING;
    for (uint32_t path = 0; path < instance->paths.path_count && (health == WELL || health == RECOVERED); path++) {
        if (bfz_survey_path(&plan, path, round, &instance->symptom))
            health = handle_failure(instance);
        else if (bfz_harness_must_stop(instance->harness))
            health = STOPPED;
    }
    return health == RECOVERED ? WELL : health;
}

static bool can_see_late_faults(const struct instance *instance)
{
    const struct bfz_harness *harness = instance->harness;
    return bfz_harness_is_probed(harness) ||
           (instance->settings->monitor_cmd && !bfz_target_is_per_case(&harness->target));
}

/* Gives late faults their time, as far as the duration allows, and checks that every path still works. */
static enum health close_out(struct instance *instance)
{
    struct bfz_inquiry inquiry = {.depth = BFZ_THOROUGH};
    int64_t answered_us = 0;
    int64_t due_us = can_see_late_faults(instance) ? bfz_watch_until_us(instance->blame, &answered_us) : 0;
    int64_t until_us = BFZ_MIN(due_us, BFZ_MAX(answered_us, instance->end_us));
    *instance->mode = BFZ_AWAITING_LATE;
    instance->blame->was_isolating = false;
    enum health health = until_us > bfz_now_us() ? examine_until(instance, &inquiry, answered_us, until_us) : WELL;
    bool is_cut_short = until_us < due_us && bfz_now_us() >= until_us;
    if (health == WELL)
        health = verify_paths(instance);
    if (health == WELL && is_cut_short)
        bfz_end_history(instance->blame);
    else if (health == WELL)
        bfz_history_clear(&instance->work.history);
    return health;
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

static void await_other_instances(struct instance *instance)
{
    int64_t since_us = bfz_now_us();
    while (instance->shared->in_first_pass > 0 && !bfz_harness_must_stop(instance->harness))
        bfz_pause_until(&instance->harness->waiter, bfz_back_off_us(since_us));
}

/* The last pass takes up the cases that are not recorded, so it must know of those that wait here. */
static void withhold_retries(struct instance *instance)
{
    BFZ_EACH (const struct bfz_ticket, ticket, instance->work.retries) {
        struct bfz_case test_case;
        bfz_case_table_recall(&instance->work.cases, ticket->ref, &test_case);
        if (ticket->standing == BFZ_UNRECORDED)
            bfz_source_withhold(&instance->shared->source, test_case.number);
    }
}

static enum health run_first_pass(struct instance *instance)
{
    enum health health = survey(instance, BFZ_FIRST_ROUND);
    if (health == WELL)
        health = survey(instance, BFZ_SECOND_ROUND);
    if (health == WELL)
        health = run_pass(instance);
    if (health == WELL && !bfz_harness_must_stop(instance->harness))
        health = survey(instance, BFZ_LAST_CHANCE);
    withhold_retries(instance);
    return health;
}

static enum health fuzz(struct instance *instance)
{
    enum health health = run_first_pass(instance);
    if (health != WELL)
        return health;
    leave_first_pass(instance);
    await_other_instances(instance);
    do {
        health = run_pass(instance);
        if (health == WELL)
            health = close_out(instance);
    } while ((health == RECOVERED || (health == WELL && bfz_agenda_has_cases(&instance->agenda))) &&
             bfz_now_us() < last_start_us(instance));
    return health;
}

static enum bfz_run_state state_after(const struct instance *instance, enum health health)
{
    if (must_stop_on_finding(instance))
        return BFZ_STOPPED;
    if (health == LOST)
        return BFZ_LOST;
    bool is_done = health == WELL && !bfz_agenda_has_cases(&instance->agenda);
    return is_done && instance->shared->source.progress == BFZ_SOURCE_EXHAUSTED ? BFZ_EXHAUSTED : BFZ_LIMITED;
}

/* What the record says is owed from before it was resumed. */
static void take_owed(struct instance *instance)
{
    struct bfz_worklist *work = &instance->work;
    BFZ_EACH (const struct bfz_owed_case, owed, instance->shared->owed) {
        struct bfz_ticket ticket = {bfz_case_by_number(owed->number), BFZ_FOR_DOUBT, BFZ_OUTDATED, .tries = 0};
        if (owed->reason == BFZ_SHORT_HURRIED)
            ticket = (struct bfz_ticket){ticket.ref, BFZ_FOR_REPLY, BFZ_RECORDED, .repeats = 1,
                                         .is_patient = work->has_connections};
        else if (owed->reason == BFZ_SHORT_UNWATCHED)
            ticket = (struct bfz_ticket){ticket.ref, BFZ_FOR_WATCH, BFZ_RECORDED, .tries = 0};
        bfz_worklist_enqueue(work, ticket.purpose == BFZ_FOR_REPLY ? &work->repeats : &work->resends, ticket);
    }
    instance->shared->owed.length = 0;
}

/* Whatever is left is listed, for a run that is resumed. */
static void list_what_is_left(struct instance *instance)
{
    bfz_follow_leads(&instance->diagnosis);
    bfz_blame_retry_suspects(instance->blame, BFZ_AS_BEFORE);
    bfz_end_history(instance->blame);
    bfz_worklist_give_up_all(&instance->work);
}

static bool set_up(struct instance *instance)
{
    struct bfz_harness *harness = instance->harness;
    struct bfz_shared *shared = instance->shared;
    const struct bfz_protocol *protocol = harness->plan.protocol;
    struct bfz_investigation *investigation = &instance->diagnosis.investigation;
    instance->work =
        (struct bfz_worklist){.log = &shared->log,
                              .error = &harness->error,
                              .paths = &instance->paths,
                              .profile = &harness->client.profile,
                              .cases = {protocol, bfz_source_locate, &shared->source, &harness->error, {0}},
                              .has_connections = bfz_harness_has_connections(harness)};
    instance->agenda = (struct bfz_agenda){.harness = harness, .source = &shared->source, .work = &instance->work};
    investigation->blame =
        (struct bfz_blame){harness, &instance->work, &shared->source, &instance->paths, .well_us = bfz_now_us()};
    investigation->findings = &shared->findings;
    investigation->mode = instance->mode;
    instance->blame = &investigation->blame;
    allow_overrun(instance, false);
    if (!bfz_path_watch_init(&instance->paths, protocol->path_count))
        return bfz_fail_memory(&harness->error);
    instance->scheduler =
        bfz_scheduler_new(&(struct bfz_scheduler_plan){&instance->agenda, &instance->paths, &shared->findings,
                                                       &investigation->leads, instance->mode, shared->is_paused});
    /* What a held case makes the target do would count as the coverage of others. */
    bool can_hold = bfz_harness_is_probed(harness) && !bfz_harness_is_exclusive(harness) &&
                    harness->client.profile.answers_probe && instance->settings->feedback != BFZ_BY_COVERAGE;
    harness->client.profile.most_held = can_hold ? instance->settings->most_held : 0;
    return instance->scheduler != NULL;
}

enum bfz_run_state bfz_instance_run(struct bfz_shared *shared, struct bfz_harness *harness,
                                    enum bfz_instance_mode *mode)
{
    const struct bfz_settings *settings = harness->plan.settings;
    struct instance instance = {
        .shared = shared, .harness = harness, .settings = settings, .mode = mode, .end_us = BFZ_NEVER};
    enum bfz_run_state state = BFZ_LIMITED;
    if (settings->duration_ms != BFZ_UNLIMITED)
        instance.end_us = shared->started_us + (int64_t)settings->duration_ms * 1000;
    if (harness->target.state != BFZ_TARGET_DOWN && set_up(&instance)) {
        take_owed(&instance);
        state = state_after(&instance, fuzz(&instance));
        list_what_is_left(&instance);
    }
    *mode = BFZ_FUZZING;
    leave_first_pass(&instance);
    bfz_scheduler_free(instance.scheduler);
    bfz_investigation_release(&instance.diagnosis.investigation);
    bfz_path_watch_release(&instance.paths);
    bfz_worklist_release(&instance.work);
    bfz_symptom_release(&instance.symptom);
    return state;
}
