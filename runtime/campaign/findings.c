/* The findings of a run so far. */
#include <stdlib.h>

#include "campaign/run.h"
#include "core/cases/id.h"

struct bfz_known *bfz_known_find(const struct bfz_team *team, const char *key)
{
    BFZ_EACH (struct bfz_known *, known, team->known) {
        if (bfz_bytes_equal(bfz_buffer_bytes(&(*known)->finding.key), bfz_bytes_from_text(key)))
            return *known;
    }
    return NULL;
}

struct bfz_known *bfz_known_by_id(const struct bfz_team *team, uint32_t id)
{
    BFZ_EACH (struct bfz_known *, known, team->known) {
        if ((*known)->finding.id == id)
            return *known;
    }
    return NULL;
}

struct bfz_known *bfz_known_add(struct bfz_team *team)
{
    struct bfz_known *known = malloc(sizeof *known);
    if (!known || !bfz_buffer_append(&team->known, &known, sizeof(struct bfz_known *))) {
        free(known);
        bfz_fail_memory(&team->plan->rig->error);
        return NULL;
    }
    *known = (struct bfz_known){.finding = {.id = ++team->last_finding, .times_seen = 1}};
    team->progress.findings++;
    return known;
}

void bfz_known_describe(struct bfz_campaign *campaign, struct bfz_known *known, const struct bfz_sighting *sighting,
                        const struct bfz_case *test_case)
{
    struct bfz_finding *finding = &known->finding;
    bool is_taken = false;
    finding->kind = (enum bfz_finding_kind)bfz_name_place(bfz_finding_kind_names, bfz_outcome_names[sighting->kind]);
    finding->number = test_case->number;
    finding->key.length = finding->signature.length = finding->output.length = finding->case_id.length = 0;
    BFZ_EACH (struct bfz_known *, other, campaign->team->known)
        is_taken |=
            bfz_bytes_equal(bfz_buffer_bytes(&(*other)->finding.signature), bfz_bytes_from_text(sighting->signature));
    bfz_buffer_add_text(&finding->key, sighting->key);
    bfz_buffer_printf(&finding->signature, is_taken && *sighting->place ? "%s (%s)" : "%s", sighting->signature,
                      sighting->place);
    bfz_buffer_add(&finding->output, bfz_buffer_bytes(&sighting->output));
    bfz_id_write(campaign->rig->protocol, test_case, &finding->case_id);
}

void bfz_known_note(struct bfz_known *known, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bfz_buffer_add_text(&known->finding.note, known->finding.note.length ? "; " : "");
    bfz_buffer_vprintf(&known->finding.note, format, arguments);
    va_end(arguments);
}

void bfz_known_save(struct bfz_team *team, struct bfz_known *known, bool durably)
{
    known->is_unsaved =
        !bfz_recorder_put_finding(team->plan->recorder, &known->finding, durably, &team->plan->rig->error);
}

void bfz_known_remove(struct bfz_team *team, struct bfz_known *known)
{
    size_t kept = 0;
    known->finding.times_seen = 0;
    bfz_known_save(team, known, false);
    BFZ_EACH (struct bfz_known *, other, team->known) {
        if (*other != known)
            *BFZ_AT(struct bfz_known *, team->known, kept++) = *other;
    }
    team->known.length = kept * sizeof(struct bfz_known *);
    team->progress.findings--;
    bfz_finding_release(&known->finding);
    free(known);
}

void bfz_known_announce(struct bfz_campaign *campaign, struct bfz_known *known)
{
    struct bfz_finding *finding = &known->finding;
    campaign->team->has_new_finding = true;
    bfz_rig_notice(campaign->rig, "%s%s: %s, at %s", finding->confirmed ? "" : "unconfirmed ",
                   bfz_finding_kind_names[finding->kind], bfz_buffer_text(&finding->signature),
                   bfz_buffer_text(&finding->case_id));
}

void bfz_known_blame(struct bfz_campaign *campaign, struct bfz_known *known, struct bfz_ticket ticket,
                     struct bfz_dialogue *dialogue, bool has_restarted)
{
    struct bfz_case test_case;
    bfz_case_recall(campaign, ticket.ref, &test_case);
    if (has_restarted) {
        bfz_resemblance_learn(&campaign->team->resemblance, &test_case, known->finding.id, known->finding.times_seen,
                              true);
        bfz_refs_remove(&campaign->history, ticket.ref);
        if (campaign->team->source.feedback)
            bfz_search_note_delay(&campaign->team->source.feedback->search, test_case.number);
    }
    dialogue->outcome = bfz_finding_outcome(known->finding.kind);
    bfz_dialogue_note(dialogue, "%s: %s", bfz_finding_kind_names[known->finding.kind],
                      bfz_buffer_text(&known->finding.signature));
    bfz_record_case(campaign, ticket, dialogue);
    known->is_unsaved = true;
}

void bfz_known_load(struct bfz_team *team, struct bfz_store *store)
{
    for (struct bfz_finding finding = {0}; bfz_store_next_finding(store, &finding);) {
        struct bfz_known *known = bfz_known_add(team);
        struct bfz_error unwanted = {0};
        struct bfz_case test_case;
        if (!known)
            continue;
        known->finding = finding;
        team->last_finding = finding.id;
        if (finding.kind <= BFZ_FINDING_HANG &&
            bfz_id_parse(team->plan->rig->protocol, bfz_buffer_bytes(&finding.case_id), &test_case, &unwanted))
            bfz_resemblance_learn(&team->resemblance, &test_case, finding.id, finding.times_seen, false);
        finding = (struct bfz_finding){.id = finding.id};
    }
}

void bfz_finding_add_probe(struct bfz_campaign *campaign, struct bfz_finding *finding)
{
    struct bfz_dialogue *probe = bfz_dialogues_add(&finding->reproducer);
    if (probe)
        bfz_dialogue_copy(probe, &campaign->rig->probe_dialogue);
}

void bfz_known_take_result(struct bfz_triage *triage, struct bfz_known *known)
{
    struct bfz_finding *finding = &known->finding;
    size_t count = bfz_finding_dialogue_count(finding);
    finding->confirmed = true;
    finding->delayed = triage->attempt.delayed || count > 1;
    finding->late_ms = triage->attempt.delayed
                           ? (uint32_t)((count > 1 ? triage->attempt.span_us : triage->attempt.late_us) / 1000)
                           : 0;
    finding->suspects.length = finding->note.length = 0;
    if (count > 1)
        bfz_known_note(known, "it takes these %zu cases in a row", count);
    if (finding->late_ms > BFZ_PROMPT_MS)
        bfz_known_note(known, "it shows %u ms after the case", finding->late_ms);
    if (!triage->wanted->is_in_reply) {
        finding->output.length = 0;
        bfz_buffer_add(&finding->output, bfz_buffer_bytes(&triage->attempt.sighting.output));
        bfz_finding_add_probe(triage->campaign, finding);
    }
    bfz_known_save(triage->campaign->team, known, false);
}

void bfz_known_refine(struct bfz_triage *triage, struct bfz_known *known)
{
    struct bfz_campaign *campaign = triage->campaign;
    struct bfz_case smallest;
    campaign->activity = "minimising a finding";
    if (bfz_triage_minimise(triage) && bfz_triage_confirm(triage, &known->finding.reproducer)) {
        bfz_known_take_result(triage, known);
        bfz_case_recall(campaign, *BFZ_AT(bfz_case_ref, triage->series, BFZ_LENGTH(bfz_case_ref, triage->series) - 1),
                        &smallest);
        if (!triage->wanted->is_in_reply)
            bfz_resemblance_learn(&campaign->team->resemblance, &smallest, known->finding.id, known->finding.times_seen,
                                  false);
    }
}
