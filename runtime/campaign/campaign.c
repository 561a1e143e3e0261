/* A run from start to end: its instances, its progress, and what it leaves in the record. */
#include <stdlib.h>

#include "campaign/run.h"
#include "platform/threads.h"

static void report_progress(struct bfz_team *team)
{
    const struct bfz_source *source = &team->source;
    struct bfz_progress *progress = &team->progress;
    uint64_t selected =
        BFZ_MIN(team->selected - BFZ_MIN(team->selected, source->skipped), team->plan->rig->settings->limit);
    progress->left = team->selected == BFZ_SATURATED && team->plan->rig->settings->limit == BFZ_UNLIMITED
                         ? BFZ_SATURATED
                         : selected - BFZ_MIN(selected, progress->cases + source->dropped);
    progress->elapsed_us = bfz_now_us() - team->started_us;
    progress->known = source->feedback ? source->feedback->search.corpus.known_groups : 0;
    team->plan->on_progress(team->plan->context, progress);
}

/* A finding that is in triage may be half rewritten, and is saved when that ends. */
static void save_what_was_learned(struct bfz_team *team)
{
    if (team->source.feedback)
        bfz_feedback_save(team->source.feedback, team->plan->recorder, &team->plan->rig->error);
    BFZ_EACH (struct bfz_known *, known, team->known) {
        if ((*known)->is_unsaved && !(*known)->is_in_triage)
            bfz_known_save(team, *known, false);
    }
}

static void tick(evutil_socket_t fd, short events, void *data)
{
    struct bfz_team *team = data;
    struct bfz_rig *rig = team->plan->rig;
    (void)fd, (void)events;
    bfz_rig_lock(rig);
    save_what_was_learned(team);
    bfz_recorder_flush(team->plan->recorder, &rig->error);
    report_progress(team);
    bfz_rig_unlock(rig);
}

static bool save_facts(struct bfz_team *team, enum bfz_run_state state)
{
    const struct bfz_source *source = &team->source;
    struct bfz_rig *rig = team->plan->rig;
    struct bfz_store *store = bfz_recorder_pause(team->plan->recorder);
    bfz_store_set_state(store, state);
    bfz_store_set_number(store, "selected", (int64_t)BFZ_MIN(team->selected, rig->settings->limit));
    bfz_store_set_number(store, "elapsed_ms", team->earlier_ms + (bfz_now_us() - team->started_us) / 1000);
    bfz_store_set_number(store, "timeouts_ms", team->progress.timeouts_us / 1000 / (int64_t)rig->settings->instances);
    bfz_store_set_number(store, "skipped", (int64_t)source->skipped);
    bfz_store_set_number(store, "put_off", (int64_t)source->put_off);
    bfz_store_set_number(store, "dropped", (int64_t)source->dropped);
    return bfz_recorder_put_facts(team->plan->recorder, state == BFZ_RUNNING ? "run" : "summary", &rig->error);
}

static bool begin(struct bfz_team *team)
{
    const struct bfz_campaign_plan *plan = team->plan;
    struct bfz_rig *rig = plan->rig;
    struct bfz_store *store = bfz_recorder_pause(plan->recorder);
    uint64_t counts[BFZ_OUTCOME_COUNT];
    team->progress.earlier_cases = team->progress.cases = bfz_store_count_outcomes(store, counts);
    team->earlier_ms = bfz_store_number(store, "elapsed_ms");
    team->selected = plan->single ? 1 : rig->settings->feedback ? BFZ_SATURATED : bfz_selection_count(plan->selection);
    team->has_heard = rig->probe_answers || rig->is_per_case || !bfz_rig_can_probe(rig);
    bfz_known_load(team, store);
    if (!bfz_source_init(&team->source, rig, plan->selection, plan->single, &team->resemblance, store))
        return false;
    if (rig->settings->feedback)
        team->source.feedback = bfz_feedback_new(rig, plan->selection, store, plan->seeds);
    return !bfz_failed(&rig->error) && save_facts(team, BFZ_RUNNING);
}

/* The thread of every instance but the first. */
static void *run_another(void *data)
{
    struct bfz_team *team = data;
    struct bfz_rig *first = team->plan->rig;
    struct bfz_rig rig;
    pthread_mutex_lock(&team->lock);
    bool is_made = bfz_rig_init(&rig, first->protocol, first->settings, first->notice, first->notice_context);
    rig.lock = &team->lock;
    if (is_made && !bfz_target_bring_up(&rig))
        bfz_target_stop(&rig, NULL);
    bfz_instance_run(team, &rig);
    if (bfz_failed(&rig.error))
        bfz_fail(&first->error, "%s", rig.error.text);
    bfz_rig_release(&rig);
    team->working--;
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static void run_instances(struct bfz_team *team)
{
    struct bfz_rig *rig = team->plan->rig;
    struct bfz_thread threads[BFZ_MOST_INSTANCES];
    unsigned others = 0;
    rig->lock = rig->settings->instances > 1 ? &team->lock : NULL;
    bfz_rig_lock(rig);
    while (others + 1 < rig->settings->instances && bfz_thread_start(&threads[others], run_another, team, &rig->error))
        others++;
    team->working = others;
    team->in_first_pass = others + 1;
    bfz_instance_run(team, rig);
    /* This loop has the signals and the progress, so it turns until the others are done. */
    rig->deadline_us = BFZ_NEVER;
    while (team->working)
        bfz_rig_turn(rig, bfz_now_us() + BFZ_TICK_US / 10);
    bfz_rig_unlock(rig);
    while (others)
        bfz_thread_join(&threads[--others]);
    rig->lock = NULL;
}

enum bfz_run_state bfz_campaign_run(const struct bfz_campaign_plan *plan)
{
    struct bfz_rig *rig = plan->rig;
    struct bfz_team team = {.plan = plan,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .started_us = bfz_now_us(),
                            .resemblance = {.protocol = rig->protocol, .settings = rig->settings}};
    struct event *ticker = bfz_rig_every_tick(rig, tick, &team);
    if (!bfz_failed(&rig->error) && begin(&team))
        run_instances(&team);
    if (ticker)
        event_free(ticker);
    if (!team.has_heard && team.progress.cases && team.progress.findings == 0 && rig->endpoint.transport->is_datagram &&
        bfz_probe_expects_reply(rig->protocol))
        bfz_fail(&rig->error, "the target never answered at %s", bfz_buffer_text(&rig->url));

    /* After a failed write the reserve is free, so the findings get a second chance. */
    bfz_recorder_pause(plan->recorder);
    bfz_recorder_flush(plan->recorder, &rig->error);
    save_what_was_learned(&team);
    enum bfz_run_state state = bfz_failed(&rig->error) ? BFZ_FAILED
                               : rig->is_interrupted   ? BFZ_INTERRUPTED
                                                       : team.state;
    state = save_facts(&team, state) ? state : BFZ_FAILED;
    report_progress(&team);

    bfz_source_release(&team.source);
    bfz_resemblance_release(&team.resemblance);
    BFZ_EACH (struct bfz_known *, known, team.known) {
        bfz_finding_release(&(*known)->finding);
        free(*known);
    }
    bfz_buffer_release(&team.known);
    return state;
}
