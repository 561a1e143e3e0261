/* The cases that the pump holds back: the first to show a finding in a reply, or a request's first silence. */
#include "campaign/run.h"
#include "core/cases/id.h"

static void attend_to_finding(struct bfz_campaign *campaign, struct bfz_suspect *suspect)
{
    struct bfz_rig *rig = campaign->rig;
    struct bfz_dialogue *dialogue = &suspect->dialogue;
    struct bfz_triage triage;
    struct bfz_case test_case;
    bfz_case_recall(campaign, suspect->ticket.ref, &test_case);
    struct bfz_known *known = bfz_known_find(campaign->team, campaign->sighting.key);
    if (known) {
        known->finding.times_seen++;
    } else if ((known = bfz_known_add(campaign->team))) {
        struct bfz_dialogue *first = bfz_dialogues_add(&known->finding.reproducer);
        bfz_known_describe(campaign, known, &campaign->sighting, &test_case);
        if (first) {
            bfz_dialogue_copy(first, dialogue);
            bfz_id_write(rig->protocol, &test_case, &first->id);
        }
        bfz_known_note(known, "it did not show again when the case was replayed");
        bfz_known_save(campaign->team, known, false);
        bfz_triage_init(&triage, campaign, &campaign->sighting);
        if (!bfz_buffer_append(&triage.series, &suspect->ticket.ref, sizeof suspect->ticket.ref))
            bfz_fail_memory(&rig->error);
        if (bfz_triage_confirm(&triage, &known->finding.reproducer)) {
            bfz_known_take_result(&triage, known);
            bfz_known_refine(&triage, known);
        }
        bfz_triage_release(&triage);
        bfz_known_save(campaign->team, known, true);
        bfz_known_announce(campaign, known);
    }
    if (known)
        bfz_known_blame(campaign, known, suspect->ticket, dialogue, false);
}

/* The first silence of a request may be our doing: we closed our side, or did not know how long it takes. */
static void attend_to_silence(struct bfz_campaign *campaign, struct bfz_suspect *suspect)
{
    struct bfz_rig *rig = campaign->rig;
    struct bfz_case test_case;
    bfz_case_recall(campaign, suspect->ticket.ref, &test_case);
    uint32_t request = rig->protocol->paths[test_case.path].request;
    const struct bfz_request_pace *pace = &rig->pace.requests[request];
    if (!pace->is_known && !bfz_rig_has_fault(rig) && !campaign->is_alarmed) {
        bfz_valid_case(test_case.path, &test_case);
        bfz_history_add(campaign, bfz_case_refer(campaign, &test_case, false));
        campaign->is_alarmed = !bfz_target_calibrate(rig, test_case.path, false)->facts.answered;
        if (pace->keep_open)
            bfz_rig_notice(rig, "'%s' gets no reply once the sending side is closed, so it stays open",
                           rig->protocol->requests[request].nodes->name);
    }
    if (pace->keep_open || (suspect->facts.timed_out && bfz_pace_wait_us(&rig->pace, request) > rig->pace.least_us)) {
        bfz_retry(campaign, suspect->ticket);
    } else if (bfz_buffer_append(&campaign->suspects, suspect, sizeof *suspect)) {
        suspect->dialogue = (struct bfz_dialogue){0};
    } else {
        bfz_fail_memory(&rig->error);
    }
}

void bfz_attend(struct bfz_campaign *campaign)
{
    BFZ_EACH (struct bfz_suspect, suspect, campaign->held_back) {
        if (!bfz_sighting_of_exchange(&campaign->sighting, campaign->rig->protocol, &suspect->facts,
                                      &suspect->dialogue))
            attend_to_silence(campaign, suspect);
        else if (campaign->is_alarmed)
            bfz_retry(campaign, suspect->ticket);
        else
            attend_to_finding(campaign, suspect);
    }
    bfz_suspects_clear(campaign, &campaign->held_back);
}
