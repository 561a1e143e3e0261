/* Keeps cases in flight. A case that ends well is recorded at once. Any other is a suspect until a later exchange
 * shows that the target lives; whatever cannot be settled that way raises the alarm. */
#include <stdlib.h>

#include "campaign/run.h"

/* After this many cases in a row without a reply, a probe tells whether the target or only a proxy is there. */
enum { MOST_UNANSWERED = 32 };

static void wake_slot(void *data)
{
    struct bfz_slot *slot = data;
    if (!slot->is_queued)
        slot->campaign->queued[slot->campaign->queued_count++] = slot;
    slot->is_queued = true;
}

bool bfz_pump_init(struct bfz_campaign *campaign)
{
    size_t jobs = campaign->settings->jobs;
    campaign->slots = calloc(jobs, sizeof *campaign->slots);
    campaign->idle = calloc(jobs, sizeof(struct bfz_slot *));
    campaign->queued = calloc(jobs, sizeof(struct bfz_slot *));
    bool made = campaign->slots && campaign->idle && campaign->queued;
    for (size_t i = 0; made && i < jobs; i++) {
        struct bfz_slot *slot = campaign->idle[campaign->idle_count++] = &campaign->slots[i];
        *slot = (struct bfz_slot){campaign, bfz_exchange_new(campaign->rig, wake_slot, slot),
                                  bfz_exchange_new(campaign->rig, wake_slot, slot), .is_busy = false};
        made = slot->exchange && slot->probe;
    }
    return made || bfz_fail_memory(&campaign->rig->error);
}

void bfz_pump_release(struct bfz_campaign *campaign)
{
    for (size_t i = 0; campaign->slots && i < campaign->settings->jobs; i++) {
        bfz_exchange_free(campaign->slots[i].exchange);
        bfz_exchange_free(campaign->slots[i].probe);
        bfz_buffer_release(&campaign->slots[i].trace.features);
    }
    bfz_suspects_clear(campaign, &campaign->suspects);
    bfz_suspects_clear(campaign, &campaign->held_back);
    bfz_buffer_release(&campaign->suspects);
    bfz_buffer_release(&campaign->held_back);
    bfz_dialogues_release(&campaign->spare_dialogues);
    free(campaign->slots);
    free(campaign->idle);
    free(campaign->queued);
}

static void record(struct bfz_campaign *campaign, struct bfz_ticket ticket, const struct bfz_case *test_case,
                   struct bfz_dialogue *dialogue)
{
    if (test_case->edit_count == 0 && !campaign->team->plan->single)
        return;
    if (!ticket.is_recorded || bfz_outcome_is_guilty(dialogue->outcome))
        bfz_recorder_add(campaign->team->plan->recorder, test_case, dialogue, ticket.is_recorded);
    campaign->team->progress.cases += !ticket.is_recorded;
}

void bfz_record_case(struct bfz_campaign *campaign, struct bfz_ticket ticket, struct bfz_dialogue *dialogue)
{
    struct bfz_case test_case;
    bfz_case_recall(campaign, ticket.ref, &test_case);
    record(campaign, ticket, &test_case, dialogue);
}

/* Dialogues keep their memory for the next suspect. */
static void set_aside(struct bfz_campaign *campaign, struct bfz_dialogue *dialogue)
{
    if (!bfz_buffer_append(&campaign->spare_dialogues, dialogue, sizeof *dialogue))
        bfz_dialogue_release(dialogue);
}

void bfz_suspects_clear(struct bfz_campaign *campaign, struct bfz_buffer *suspects)
{
    BFZ_EACH (struct bfz_suspect, suspect, *suspects)
        set_aside(campaign, &suspect->dialogue);
    suspects->length = 0;
}

void bfz_acquit(struct bfz_campaign *campaign, uint64_t clock)
{
    size_t kept = 0;
    BFZ_EACH (struct bfz_suspect, suspect, campaign->suspects) {
        if (suspect->finished < clock) {
            bfz_record_case(campaign, suspect->ticket, &suspect->dialogue);
            set_aside(campaign, &suspect->dialogue);
        } else {
            *BFZ_AT(struct bfz_suspect, campaign->suspects, kept++) = *suspect;
        }
    }
    campaign->suspects.length = kept * sizeof(struct bfz_suspect);
}

void bfz_retry(struct bfz_campaign *campaign, struct bfz_ticket ticket)
{
    BFZ_EACH (struct bfz_ticket, waiting, campaign->retries) {
        if (waiting->ref == ticket.ref) {
            waiting->is_recorded &= ticket.is_recorded;
            return;
        }
    }
    ticket.tries++;
    if (!bfz_buffer_append(&campaign->retries, &ticket, sizeof ticket))
        bfz_fail_memory(&campaign->rig->error);
}

/* `finished` is UINT64_MAX for a case that no later exchange can clear. */
static void hold(struct bfz_campaign *campaign, struct bfz_slot *slot, struct bfz_buffer *suspects, uint64_t finished)
{
    struct bfz_suspect suspect = {slot->ticket, slot->started, finished, slot->exchange->facts, {0}};
    struct bfz_buffer *spares = &campaign->spare_dialogues;
    if (spares->length) {
        spares->length -= sizeof suspect.dialogue;
        memcpy(&suspect.dialogue, spares->data + spares->length, sizeof suspect.dialogue);
    }
    bfz_dialogue_swap(&suspect.dialogue, &slot->exchange->dialogue);
    if (!bfz_buffer_append(suspects, &suspect, sizeof suspect)) {
        bfz_dialogue_release(&suspect.dialogue);
        bfz_fail_memory(&campaign->rig->error);
    }
}

/* Whether a case shows a finding in a reply, or is the first of its request to go unanswered; if so it is seen to. */
static bool is_set_apart(struct bfz_campaign *campaign, struct bfz_slot *slot)
{
    struct bfz_exchange *exchange = slot->exchange;
    const struct bfz_rig *rig = campaign->rig;
    bool shows_finding =
        bfz_sighting_of_exchange(&campaign->sighting, rig->protocol, &exchange->facts, &exchange->dialogue);
    struct bfz_known *known = shows_finding ? bfz_known_find(campaign->team, campaign->sighting.key) : NULL;
    if (known) {
        known->finding.times_seen += !slot->ticket.is_recorded;
        if (!slot->ticket.is_recorded)
            bfz_known_blame(campaign, known, slot->ticket, &exchange->dialogue, false);
        return true;
    }
    if (!shows_finding && (exchange->dialogue.outcome == BFZ_OUTCOME_OK || !exchange->facts.sent_last ||
                           rig->pace.requests[rig->protocol->paths[exchange->test_case.path].request].is_known ||
                           slot->ticket.tries > 1 || !bfz_rig_can_probe(rig)))
        return false;
    hold(campaign, slot, &campaign->held_back, campaign->clock);
    campaign->needs_attention = true;
    return true;
}

/* A target may stall on some input, to punish it or by mistake. Such cases are put off like those that crash it. */
static void note_duration(struct bfz_campaign *campaign, const struct bfz_exchange *exchange)
{
    enum { SLOW_US = 200000, SLOWER = 50 };
    int64_t taken_us = bfz_now_us() - exchange->started_us - exchange->facts.waited_out_us;
    int64_t *fastest_us =
        &campaign->rig->pace.requests[campaign->rig->protocol->paths[exchange->test_case.path].request].fastest_case_us;
    if (exchange->facts.answered && (*fastest_us == 0 || taken_us < *fastest_us))
        *fastest_us = taken_us;
    if (taken_us > SLOW_US && *fastest_us && taken_us > SLOWER * *fastest_us)
        bfz_resemblance_learn(&campaign->team->resemblance, &exchange->test_case, 0, ++campaign->team->slow_cases,
                              false);
}

/* The target lives, but its queue of connections was full. The case runs again, with one fewer in flight. */
static bool is_crowded_out(struct bfz_campaign *campaign, const struct bfz_slot *slot)
{
    const struct bfz_ending_facts *facts = &slot->exchange->facts;
    if (facts->reached || !facts->timed_out || slot->probing != BFZ_PROBE_PASSED ||
        slot->ticket.tries > campaign->settings->jobs)
        return false;
    if (campaign->unused_jobs + 1 < campaign->settings->jobs && campaign->unused_jobs++ == 0)
        bfz_rig_notice(campaign->rig, "the target does not take this many connections, so fewer than --jobs are used");
    bfz_refs_remove(&campaign->history, slot->ticket.ref);
    bfz_retry(campaign, slot->ticket);
    return true;
}

static void judge(struct bfz_campaign *campaign, struct bfz_slot *slot)
{
    struct bfz_rig *rig = campaign->rig;
    struct bfz_exchange *exchange = slot->exchange;
    const struct bfz_ending_facts *facts = &exchange->facts;
    bool is_alive =
        slot->probing == BFZ_PROBE_PASSED || (facts->reached && (rig->is_per_case || !bfz_rig_can_probe(rig)));
    bool was_refused = facts->refused || (slot->probing == BFZ_PROBE_FAILED && slot->probe->facts.refused);
    slot->is_busy = false;
    campaign->idle[campaign->idle_count++] = slot;
    bfz_rig_pace_end(rig);
    if (was_refused || facts->cut_short || slot->probing == BFZ_PROBE_FAILED ||
        (!facts->reached && !facts->skipped && exchange->dialogue.outcome < BFZ_OUTCOME_BLOCKED && !is_alive) ||
        bfz_rig_has_fault(rig)) {
        campaign->is_alarmed = true;
        campaign->was_refused |= was_refused;
        hold(campaign, slot, &campaign->suspects, UINT64_MAX);
        return;
    }
    if (is_crowded_out(campaign, slot))
        return;
    if (slot->has_trace && bfz_feedback_observe(campaign->team->source.feedback, exchange, &slot->trace) &&
        !slot->ticket.is_recorded)
        bfz_retry(campaign, (struct bfz_ticket){slot->ticket.ref, 0, true});
    if (facts->timed_out) {
        bfz_pace_note_silence(&rig->pace);
        campaign->team->progress.timeouts_us += facts->waited_out_us / (int64_t)campaign->settings->jobs;
    }
    if (bfz_is_one_by_one(campaign) && bfz_rig_can_probe(rig))
        note_duration(campaign, exchange);
    campaign->team->has_heard |= facts->answered;
    campaign->unanswered = facts->answered || is_alive ? 0 : campaign->unanswered + 1;
    bool waits_for_monitor = campaign->settings->monitor_cmd != NULL;
    if (campaign->suspects.length && !waits_for_monitor && facts->reached &&
        exchange->dialogue.outcome != BFZ_OUTCOME_RESET)
        bfz_acquit(campaign, slot->started);
    if (facts->skipped) {
        campaign->team->source.skipped += !slot->ticket.is_recorded;
        campaign->team->source.produced -= !slot->ticket.is_recorded;
    } else if (is_set_apart(campaign, slot)) {
        return;
    } else if ((facts->answered || is_alive) && !waits_for_monitor) {
        record(campaign, slot->ticket, &exchange->test_case, &exchange->dialogue);
    } else {
        hold(campaign, slot, &campaign->suspects, campaign->clock);
    }
}

static void start_probe(struct bfz_slot *slot)
{
    struct bfz_case valid;
    bfz_valid_case(slot->campaign->rig->protocol->probe, &valid);
    slot->probing = BFZ_PROBING;
    slot->probed_step = slot->exchange->step;
    /* A server that takes one client at a time would not get to the probe. */
    if (!slot->campaign->rig->endpoint.transport->is_datagram || slot->campaign->rig->endpoint.is_exclusive)
        bfz_exchange_hang_up(slot->exchange);
    bfz_exchange_start(slot->probe,
                       &(struct bfz_task){.test_case = &valid, .is_probe = true, .patience = BFZ_WAIT_BRIEFLY});
}

static bool needs_probe(const struct bfz_campaign *campaign, const struct bfz_exchange *exchange)
{
    const struct bfz_ending_facts *facts = &exchange->facts;
    if (!bfz_exchange_is_done(exchange))
        return exchange->wants_probe;
    if (facts->refused || facts->skipped || campaign->is_alarmed || bfz_rig_has_fault(campaign->rig))
        return false;
    if (campaign->rig->is_per_case || !bfz_rig_can_probe(campaign->rig))
        return false;
    return campaign->is_careful ||
           (campaign->rig->probe_answers &&
            (facts->timed_out || (!facts->answered && campaign->unanswered >= MOST_UNANSWERED)));
}

static void take_trace(struct bfz_campaign *campaign, struct bfz_slot *slot)
{
    struct bfz_exchange *exchange = slot->exchange;
    if (!campaign->team->source.feedback || slot->has_trace || !bfz_exchange_is_done(exchange) ||
        !exchange->facts.reached || exchange->facts.skipped)
        return;
    bfz_feedback_collect(campaign->team->source.feedback, exchange, &slot->trace);
    slot->has_trace = true;
}

static void tend(struct bfz_campaign *campaign, struct bfz_slot *slot)
{
    struct bfz_exchange *exchange = slot->exchange;
    for (;;) {
        take_trace(campaign, slot);
        /* A probe speaks for the message that it went out behind, and not for later ones. */
        if (slot->probing == BFZ_PROBE_PASSED && slot->probed_step != exchange->step && !bfz_exchange_is_done(exchange))
            slot->probing = BFZ_UNPROBED;
        if (slot->probing == BFZ_UNPROBED && needs_probe(campaign, exchange))
            start_probe(slot);
        if (slot->probing != BFZ_PROBING || !bfz_exchange_is_done(slot->probe))
            break;
        slot->probing = bfz_probe_passed(campaign->rig, slot->probe) ? BFZ_PROBE_PASSED : BFZ_PROBE_FAILED;
        if (slot->probing == BFZ_PROBE_FAILED)
            bfz_exchange_abort(exchange);
        else if (slot->probed_step == exchange->step)
            bfz_exchange_expect_silence(exchange);
    }
    if (slot->probing != BFZ_PROBING && bfz_exchange_is_done(exchange))
        judge(campaign, slot);
}

static void tend_queued(struct bfz_campaign *campaign)
{
    /* In the order in which they were woken. Each stays marked meanwhile, so that none is queued twice. */
    for (size_t i = 0; i < campaign->queued_count; i++) {
        if (campaign->queued[i]->is_busy)
            tend(campaign, campaign->queued[i]);
    }
    while (campaign->queued_count)
        campaign->queued[--campaign->queued_count]->is_queued = false;
}

static const struct bfz_case *next_case(struct bfz_campaign *campaign, struct bfz_ticket *ticket, struct bfz_case *room)
{
    while (campaign->retries.length) {
        campaign->retries.length -= sizeof *ticket;
        memcpy(ticket, campaign->retries.data + campaign->retries.length, sizeof *ticket);
        bfz_case_recall(campaign, ticket->ref, room);
        if (ticket->is_recorded || bfz_source_admits(&campaign->team->source, room))
            return room;
    }
    campaign->is_careful = false;
    campaign->unblamed = 0;
    const struct bfz_case *next = bfz_source_next(&campaign->team->source);
    *ticket = (struct bfz_ticket){next ? bfz_case_refer(campaign, next, !campaign->team->plan->single) : 0, 0, false};
    return next;
}

static bool start_case(struct bfz_campaign *campaign)
{
    struct bfz_rig *rig = campaign->rig;
    struct bfz_slot *slot = campaign->idle[campaign->idle_count - 1];
    struct bfz_case room;
    const struct bfz_case *test_case = next_case(campaign, &slot->ticket, &room);
    if (!test_case)
        return false;
    if (bfz_is_restart_due(campaign)) {
        bfz_retry(campaign, slot->ticket);
        campaign->needs_attention = true;
        return false;
    }
    campaign->since_restart++;
    campaign->idle_count--;
    slot->is_busy = true;
    slot->has_trace = false;
    slot->probing = BFZ_UNPROBED;
    slot->started = ++campaign->clock;
    rig->is_fresh = false;
    bfz_history_add(campaign, slot->ticket.ref);
    bfz_rig_pace_start(rig);

    /* Connecting and sending are most of the work, and need nothing that is shared. */
    if (rig->lock && test_case != &room) {
        bfz_case_copy(&room, test_case);
        test_case = &room;
    }
    bfz_rig_unlock(rig);
    bfz_coverage_clear(&rig->coverage);
    struct bfz_task task = {.test_case = test_case,
                            .may_probe_behind = rig->probe_answers && rig->endpoint.transport->is_datagram &&
                                                !bfz_rig_is_exclusive(rig),
                            .may_watch_target = rig->settings->feedback && rig->settings->jobs == 1 && rig->process &&
                                                !rig->is_per_case && !campaign->is_careful};
    bfz_exchange_start(slot->exchange, &task);
    bfz_rig_lock(rig);
    return true;
}

static size_t in_flight(const struct bfz_campaign *campaign)
{
    return campaign->settings->jobs - campaign->idle_count;
}

/* Starts what may start now, and returns when to look again. */
static int64_t start_cases(struct bfz_campaign *campaign)
{
    while (in_flight(campaign) < (bfz_is_one_by_one(campaign) ? 1 : campaign->settings->jobs - campaign->unused_jobs) &&
           !campaign->needs_attention) {
        if (campaign->team->plan->is_paused && *campaign->team->plan->is_paused)
            return BFZ_NEVER;
        if (campaign->rig->next_start_us && campaign->rig->next_start_us > bfz_now_us())
            return campaign->rig->next_start_us;
        if (!start_case(campaign)) {
            campaign->needs_attention |= campaign->team->source.has_ended;
            return campaign->needs_attention && in_flight(campaign) ? BFZ_NEVER : 0;
        }
        /* The monitor runs after each set of cases in flight. */
        campaign->needs_attention |=
            campaign->settings->monitor_cmd &&
            (bfz_is_one_by_one(campaign) ||
             in_flight(campaign) + BFZ_LENGTH(struct bfz_suspect, campaign->suspects) >= campaign->settings->jobs);
    }
    return in_flight(campaign) ? BFZ_NEVER : 0;
}

void bfz_pump_run(struct bfz_campaign *campaign)
{
    struct bfz_rig *rig = campaign->rig;
    campaign->needs_attention = false;
    while (!campaign->is_alarmed && !bfz_rig_must_stop(rig) && (in_flight(campaign) || !campaign->needs_attention)) {
        campaign->needs_attention |= campaign->last_start_us != BFZ_NEVER && bfz_now_us() >= campaign->last_start_us;
        int64_t until_us = start_cases(campaign);
        bfz_rig_turn(rig, campaign->queued_count ? 0 : until_us);
        tend_queued(campaign);
        campaign->is_alarmed |= bfz_rig_has_fault(rig);
    }
    for (struct bfz_slot *slot = campaign->slots; slot < campaign->slots + campaign->settings->jobs; slot++) {
        bfz_exchange_abort(slot->exchange);
        bfz_exchange_abort(slot->probe);
        campaign->is_alarmed |= slot->is_busy;
    }
    tend_queued(campaign);
    for (struct bfz_slot *slot = campaign->slots; slot < campaign->slots + campaign->settings->jobs; slot++) {
        bfz_exchange_hang_up(slot->exchange);
        bfz_exchange_hang_up(slot->probe);
    }
}
