#include "campaign/reply_findings.h"

#include "core/cases/id.h"

static struct bfz_listed_finding *list(const struct bfz_reply_findings *plan, const struct bfz_symptom *symptom,
                                       const struct bfz_slot *slot)
{
    const struct bfz_exchange *exchange = &slot->job->exchange;
    struct bfz_findings *findings = plan->findings;
    struct bfz_sent_case sent = {slot->ticket.ref, exchange->started_us, .is_patient = slot->ticket.is_patient};
    struct bfz_listed_finding *listed = bfz_findings_add(findings);
    if (!listed)
        return NULL;
    bfz_findings_describe(findings, listed, symptom, &exchange->test_case);
    bfz_finding_note(&listed->finding, "it did not show again when the case was replayed");
    struct bfz_dialogue *first = bfz_dialogues_add(&listed->finding.reproducer);
    if (first) {
        bfz_dialogue_copy(first, &exchange->dialogue);
        bfz_id_write(findings->protocol, &exchange->test_case, &first->id);
    }
    bfz_findings_save(findings, listed, false);
    if (!bfz_leads_add(plan->leads, symptom, (struct bfz_cases){&sent, 1, bfz_now_us()}))
        bfz_fail_memory(findings->error);
    return listed;
}

void bfz_convict_by_reply(const struct bfz_reply_findings *plan, const struct bfz_symptom *symptom,
                          struct bfz_slot *slot)
{
    struct bfz_exchange *exchange = &slot->job->exchange;
    struct bfz_listed_finding *listed = bfz_findings_find(plan->findings, symptom->key);
    struct bfz_dialogue dialogue = {0};
    bool is_counted = slot->ticket.purpose == BFZ_FOR_WATCH || slot->ticket.purpose == BFZ_FOR_DOUBT;
    if (listed && is_counted && slot->ticket.standing == BFZ_RECORDED)
        return;
    if (listed)
        listed->finding.times_seen++;
    else
        listed = list(plan, symptom, slot);
    if (!listed)
        return;
    listed->is_unsaved = true;
    bfz_dialogue_copy(&dialogue, &exchange->dialogue);
    bfz_case_log_add_guilty(plan->log, &exchange->test_case, &dialogue, slot->ticket.standing, &listed->finding);
    bfz_dialogue_release(&dialogue);
    slot->ticket.purpose = BFZ_FOR_WATCH;
    slot->ticket.standing = BFZ_RECORDED;
}
