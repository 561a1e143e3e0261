/* What an alarm meant, whose fault it was, and what becomes of the cases that it caught. */
#include <stdlib.h>

#include "campaign/run.h"
#include "core/cases/id.h"

enum { MOST_TRIAGES = 3, MOST_TRIES = 4, MOST_UNSENT_TRIES = 100 };

#define SUSPECT_COUNT BFZ_LENGTH(struct bfz_suspect, campaign->suspects)
#define HISTORY_COUNT BFZ_LENGTH(bfz_case_ref, campaign->history)

static int compare_starts(const void *a, const void *b)
{
    return ((const struct bfz_suspect *)a)->started < ((const struct bfz_suspect *)b)->started ? -1 : 1;
}

static struct bfz_suspect *suspect_of(const struct bfz_campaign *campaign, bfz_case_ref ref)
{
    BFZ_EACH (struct bfz_suspect, suspect, campaign->suspects) {
        if (suspect->ticket.ref == ref)
            return suspect;
    }
    return NULL;
}

/* How many of the latest cases can have set off a fault that came at once. */
static size_t likely_count(const struct bfz_campaign *campaign)
{
    return BFZ_MIN(SUSPECT_COUNT +
                       (campaign->is_careful || campaign->rig->is_per_case ? 0 : campaign->settings->jobs + 1),
                   HISTORY_COUNT);
}

/* A fault that the tracer saw belongs to a case that was still going. A target that is found dead or stuck was
 * fine until the first case that went wrong. */
static struct bfz_suspect *likeliest(const struct bfz_campaign *campaign)
{
    struct bfz_suspect *found = NULL;
    BFZ_EACH (struct bfz_suspect, suspect, campaign->suspects) {
        bool is_better = !found || (campaign->sighting.kind == BFZ_OUTCOME_HANG
                                        ? suspect->facts.timed_out && !found->facts.timed_out
                                        : campaign->settings->target_cmd && found->finished != UINT64_MAX);
        found = suspect->facts.reached && is_better ? suspect : found;
    }
    return found;
}

static void likeliest_case(const struct bfz_campaign *campaign, struct bfz_case *out)
{
    const struct bfz_suspect *suspect = likeliest(campaign);
    bfz_case_ref ref = suspect ? suspect->ticket.ref : 0;
    for (size_t i = HISTORY_COUNT; !ref && i-- > 0;)
        ref = suspect_of(campaign, *BFZ_AT(bfz_case_ref, campaign->history, i))
                  ? 0
                  : *BFZ_AT(bfz_case_ref, campaign->history, i);
    bfz_case_recall(campaign, ref, out);
}

/* Records the case as guilty. `dialogue` serves if it is not among the suspects. */
static void convict(struct bfz_campaign *campaign, struct bfz_known *known, bfz_case_ref ref,
                    struct bfz_dialogue *dialogue)
{
    struct bfz_suspect *suspect = suspect_of(campaign, ref);
    struct bfz_ticket ticket = suspect ? suspect->ticket : (struct bfz_ticket){ref, 0, true};
    BFZ_EACH (struct bfz_ticket, waiting, campaign->retries) {
        if (waiting->ref == ref) {
            ticket.is_recorded &= waiting->is_recorded;
            campaign->retries.length -= sizeof *waiting;
            memmove(waiting, waiting + 1,
                    campaign->retries.length - (size_t)((uint8_t *)waiting - campaign->retries.data));
            break;
        }
    }
    if (suspect || dialogue)
        bfz_known_blame(campaign, known, ticket,
                        suspect && (suspect->facts.reached || !dialogue) ? &suspect->dialogue : dialogue, true);
    if (suspect)
        suspect->ticket.ref = 0;
}

/* Every suspect that is left runs again; `carefully`, with the cases just before them, to find a guilty one. */
static void retry_suspects(struct bfz_campaign *campaign, bool carefully)
{
    size_t likely = carefully ? likely_count(campaign) : 0;
    for (size_t i = SUSPECT_COUNT; i-- > 0;) {
        struct bfz_suspect *suspect = BFZ_AT(struct bfz_suspect, campaign->suspects, i);
        unsigned most_tries = bfz_is_one_by_one(campaign) && suspect->facts.reached ? MOST_TRIES : MOST_UNSENT_TRIES;
        if (suspect->ticket.ref && suspect->ticket.tries >= most_tries)
            bfz_record_case(campaign, suspect->ticket, &suspect->dialogue);
        else if (suspect->ticket.ref)
            bfz_retry(campaign, suspect->ticket);
    }
    for (size_t i = 0; i < likely; i++) {
        bfz_case_ref ref = *BFZ_AT(bfz_case_ref, campaign->history, HISTORY_COUNT - 1 - i);
        if (!suspect_of(campaign, ref))
            bfz_retry(campaign, (struct bfz_ticket){ref, 0, true});
    }
    /* They did not show that they are harmless, and will have their turn. */
    BFZ_EACH (struct bfz_ticket, waiting, campaign->retries)
        bfz_refs_remove(&campaign->history, waiting->ref);
    campaign->is_careful |= carefully;
    bfz_suspects_clear(campaign, &campaign->suspects);
}

/* What is known before any experiment: the suspects, and what they sent. */
static void list_suspects(struct bfz_campaign *campaign, struct bfz_finding *finding)
{
    finding->suspects.length = 0;
    bfz_dialogues_release(&finding->reproducer);
    for (size_t i = HISTORY_COUNT - likely_count(campaign); i < HISTORY_COUNT; i++) {
        bfz_case_ref ref = *BFZ_AT(bfz_case_ref, campaign->history, i);
        const struct bfz_suspect *suspect = suspect_of(campaign, ref);
        struct bfz_dialogue *dialogue =
            !suspect || suspect->facts.reached ? bfz_dialogues_add(&finding->reproducer) : NULL;
        struct bfz_case test_case;
        if (!dialogue)
            continue;
        bfz_case_recall(campaign, ref, &test_case);
        if (suspect)
            bfz_dialogue_copy(dialogue, &suspect->dialogue);
        dialogue->number = test_case.number;
        bfz_id_write(campaign->rig->protocol, &test_case, &dialogue->id);
        bfz_buffer_printf(&finding->suspects, "%s\n", bfz_buffer_text(&dialogue->id));
    }
    bfz_finding_add_probe(campaign, finding);
}

/* Gives a finding without a stack the name of its case. Returns the finding that it turns out to be. */
static struct bfz_known *settle_identity(struct bfz_campaign *campaign, struct bfz_known *known,
                                         const struct bfz_case *test_case)
{
    struct bfz_sighting located = campaign->sighting;
    bfz_sighting_locate(&located, campaign->rig->protocol, test_case);
    struct bfz_known *same = bfz_known_find(campaign->team, located.key);
    if (!same || same == known) {
        bfz_known_describe(campaign, known, &located, test_case);
        return known;
    }
    same->finding.times_seen += known->finding.times_seen;
    same->is_unsaved = true;
    bfz_known_remove(campaign->team, known);
    return same;
}

static void investigate(struct bfz_campaign *campaign, struct bfz_known *known)
{
    struct bfz_triage triage;
    struct bfz_buffer dialogues = {0};
    struct bfz_case guilty;
    uint32_t id = known->finding.id;
    campaign->activity = "looking for the case behind a finding";
    known->triages++;
    known->is_in_triage = true;
    bfz_triage_init(&triage, campaign, &campaign->sighting);
    bool is_found = bfz_triage_attribute(&triage, &campaign->history, likely_count(campaign)) &&
                    bfz_triage_confirm(&triage, &dialogues) && dialogues.length;
    bfz_case_ref ref = is_found ? *BFZ_AT(bfz_case_ref, triage.series, triage.attempt.sent - 1) : 0;
    if (is_found)
        bfz_case_recall(campaign, ref, &guilty);
    else
        likeliest_case(campaign, &guilty);
    known = settle_identity(campaign, known, &guilty);
    bool is_ours = known->finding.id == id || !known->is_in_triage;
    known->is_in_triage = true;
    bool is_news =
        is_ours && !known->finding.confirmed && (is_found || (known->finding.id == id && known->triages == 1));
    if (is_found) {
        struct bfz_dialogue last = {0};
        bfz_dialogue_copy(&last,
                          BFZ_AT(struct bfz_dialogue, dialogues, BFZ_LENGTH(struct bfz_dialogue, dialogues) - 1));
        last.id.length = 0;
        convict(campaign, known, ref, &last);
        bfz_dialogue_release(&last);
    }
    if (is_found && is_news) {
        bfz_dialogues_release(&known->finding.reproducer);
        known->finding.reproducer = dialogues;
        dialogues = (struct bfz_buffer){0};
        bfz_known_take_result(&triage, known);
        bfz_known_refine(&triage, known);
    } else if (is_news) {
        known->finding.note.length = 0;
        bfz_known_note(known,
                       triage.is_over
                           ? "there was no time left to find its case"
                           : "it did not show again when these suspects and the cases before them were replayed");
    }
    known->is_in_triage &= !is_ours;
    bfz_known_save(campaign->team, known, is_news);
    if (is_news)
        bfz_known_announce(campaign, known);
    bfz_dialogues_release(&dialogues);
    bfz_triage_release(&triage);
    retry_suspects(campaign, false);
}

/* A known defect costs no experiments. With several in flight, each runs again by itself to see whose it was. */
static void count_again(struct bfz_campaign *campaign, struct bfz_known *known)
{
    const struct bfz_finding *finding = &known->finding;
    const struct bfz_suspect *suspect = likeliest(campaign);
    bool is_catchable =
        finding->late_ms <= BFZ_PROMPT_MS && (bfz_finding_dialogue_count(finding) <= 2 || !finding->confirmed);
    known->is_unsaved = true;
    known->finding.times_seen += campaign->unblamed != finding->id;
    campaign->unblamed = 0;
    if (suspect && is_catchable && (campaign->is_careful || (bfz_is_one_by_one(campaign) && !finding->delayed))) {
        convict(campaign, known, suspect->ticket.ref, NULL);
        retry_suspects(campaign, false);
        return;
    }
    struct bfz_case first;
    struct bfz_error unwanted = {0};
    if (bfz_id_parse(campaign->rig->protocol, bfz_buffer_bytes(&finding->case_id), &first, &unwanted))
        bfz_resemblance_learn(&campaign->team->resemblance, &first, finding->id, finding->times_seen, false);
    campaign->unblamed = is_catchable ? finding->id : 0;
    retry_suspects(campaign, is_catchable);
}

/* Without restarts there are no experiments. If the target comes back, the suspects run again one by one. */
static void list_only(struct bfz_campaign *campaign, struct bfz_known *known, const struct bfz_case *likeliest_of_all)
{
    const struct bfz_suspect *suspect = bfz_is_one_by_one(campaign) ? likeliest(campaign) : NULL;
    uint32_t id = known->finding.id;
    struct bfz_known *vague = campaign->is_careful ? bfz_known_by_id(campaign->team, campaign->unblamed) : NULL;
    if (vague && vague->finding.times_seen == 1 && vague->finding.id != id)
        bfz_known_remove(campaign->team, vague);
    known->finding.note.length = 0;
    bfz_known_note(known, "the target cannot be restarted, so these suspects were not tried again; --restart-cmd or "
                          "--target-cmd allows that");
    known = settle_identity(campaign, known, likeliest_of_all);
    if (suspect)
        convict(campaign, known, suspect->ticket.ref, NULL);
    bfz_known_save(campaign->team, known, true);
    if (known->finding.id == id)
        bfz_known_announce(campaign, known);
    campaign->unblamed = suspect ? 0 : known->finding.id;
    retry_suspects(campaign, !suspect && !campaign->is_careful);
}

bool bfz_campaign_recover(struct bfz_campaign *campaign)
{
    struct bfz_rig *rig = campaign->rig;
    campaign->activity = bfz_target_can_restart(rig) ? "restarting the target" : "waiting for the target";
    bfz_history_restart(campaign);
    return rig->is_fresh || (campaign->team->has_new_finding && campaign->settings->stop_on_finding) ||
           bfz_target_recover(rig);
}

/* The finding with that key, once no other instance is working on it. */
static struct bfz_known *await_known(struct bfz_campaign *campaign, const char *key)
{
    struct bfz_known *known;
    for (int64_t since_us = bfz_now_us();
         (known = bfz_known_find(campaign->team, key)) && known->is_in_triage && !bfz_rig_must_stop(campaign->rig);)
        bfz_rig_back_off(campaign->rig, -1, since_us);
    return known;
}

bool bfz_incident_handle(struct bfz_campaign *campaign)
{
    struct bfz_rig *rig = campaign->rig;
    struct bfz_sighting guess = campaign->sighting;
    struct bfz_case suspected;
    if (campaign->suspects.length)
        qsort(campaign->suspects.data, SUSPECT_COUNT, sizeof(struct bfz_suspect), compare_starts);
    likeliest_case(campaign, &suspected);
    bfz_sighting_locate(&guess, rig->protocol, &suspected);
    struct bfz_known *known =
        campaign->sighting.is_located || bfz_is_one_by_one(campaign) ? await_known(campaign, guess.key) : NULL;
    if (known && (known->finding.confirmed || known->is_in_triage || known->triages >= MOST_TRIAGES ||
                  !bfz_target_can_restart(rig))) {
        count_again(campaign, known);
        return bfz_campaign_recover(campaign);
    }
    /* It is in the record before anything else is tried. */
    if (known)
        known->finding.times_seen++;
    else if (!(known = bfz_known_add(campaign->team)))
        return false;
    bfz_known_describe(campaign, known, &campaign->sighting, &suspected);
    list_suspects(campaign, &known->finding);
    if (known->finding.note.length == 0)
        bfz_known_note(known, "the run ended before its case was found");
    bfz_known_save(campaign->team, known, false);
    if (bfz_target_can_restart(rig))
        investigate(campaign, known);
    else
        list_only(campaign, known, &suspected);
    return bfz_campaign_recover(campaign);
}

/* The target refused a connection and is back. If it does that after a valid exchange too, that is its way. If it
 * does it after one case when tried by itself, it died and something restarted it. */
static bool died_briefly(struct bfz_campaign *campaign)
{
    struct bfz_rig *rig = campaign->rig;
    for (int i = 0; i < 3 && !rig->pace.relistens; i++)
        rig->pace.relistens = !bfz_probe_passed(rig, bfz_target_probe(rig, BFZ_WAIT_FULL));
    const struct bfz_suspect *suspect = likeliest(campaign);
    if (rig->pace.relistens || !campaign->is_careful || !suspect || rig->process || bfz_rig_must_stop(rig))
        return false;
    bfz_sighting_set(&campaign->sighting, BFZ_OUTCOME_CRASH, "stopped accepting", NULL);
    return true;
}

bool bfz_incident_check(struct bfz_campaign *campaign)
{
    struct bfz_rig *rig = campaign->rig;
    bool was_alarmed = campaign->is_alarmed;
    bool was_refused = campaign->was_refused;
    campaign->is_alarmed = campaign->was_refused = false;
    campaign->activity = was_alarmed ? "checking the target" : NULL;
    if (bfz_target_examine(rig, true, &campaign->sighting) ||
        (was_refused && !bfz_rig_is_exclusive(rig) && bfz_rig_can_probe(rig) && died_briefly(campaign)))
        return bfz_incident_handle(campaign);
    /* The target lives. What was cut short or got no chance runs again, and by itself if it is not the first time. */
    BFZ_EACH (struct bfz_suspect, suspect, campaign->suspects) {
        bool had_its_chance =
            suspect->facts.reached && !suspect->facts.cut_short && !suspect->facts.refused && !was_refused;
        if (had_its_chance && !bfz_rig_must_stop(rig) && (bfz_is_one_by_one(campaign) || !suspect->facts.timed_out))
            suspect->finished = 0;
    }
    bfz_acquit(campaign, UINT64_MAX);
    retry_suspects(campaign, was_refused && !rig->pace.relistens && !campaign->is_careful);
    return true;
}
