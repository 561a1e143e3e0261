#include "campaign/diagnosis.h"

#include "core/cases/id.h"
#include "oracle/oracles.h"
#include "supervisor/restart.h"
#include "triage/attribute.h"
#include "triage/evidence.h"

enum { MOST_TRIAGES = 3 };

static void announce(struct bfz_diagnosis *diagnosis, struct bfz_finding *finding)
{
    diagnosis->findings->has_news = true;
    bfz_harness_notice(diagnosis->blame.harness, "%s%s: %s, at %s", finding->confirmed ? "" : "unconfirmed ",
                       bfz_finding_kind_names[finding->kind], bfz_buffer_text(&finding->signature),
                       bfz_buffer_text(&finding->case_id));
}

static void set_note(struct bfz_finding *finding, const char *note)
{
    finding->note.length = 0;
    bfz_finding_note(finding, "%s", note);
}

/* The experiment has confirmed the finding's reproducer. That is saved before a smaller one is looked for. */
static void take_and_refine(struct bfz_diagnosis *diagnosis, struct bfz_listed_finding *listed,
                            struct bfz_experiment *experiment)
{
    struct bfz_case smallest;
    bfz_evidence_take(&listed->finding, experiment);
    bfz_findings_save(diagnosis->findings, listed, false);
    *diagnosis->mode = BFZ_MINIMISING;
    if (!bfz_evidence_refine(&listed->finding, experiment) || experiment->wanted->scope == BFZ_IN_REPLY)
        return;
    bfz_case_table_recall(experiment->cases, *bfz_series_at(experiment, bfz_series_count(experiment) - 1), &smallest);
    bfz_crash_filter_learn(&diagnosis->blame.source->filter, &smallest, &listed->finding);
}

static struct bfz_listed_finding *add_reply_finding(struct bfz_diagnosis *diagnosis, const struct bfz_symptom *symptom,
                                                    const struct bfz_suspect *guilty, const struct bfz_case *test_case)
{
    struct bfz_listed_finding *listed = bfz_findings_add(diagnosis->findings);
    struct bfz_experiment experiment;
    if (!listed)
        return NULL;
    struct bfz_finding *finding = &listed->finding;
    struct bfz_dialogue *first = bfz_dialogues_add(&finding->reproducer);
    bfz_findings_describe(diagnosis->findings, listed, symptom, test_case);
    if (first) {
        bfz_dialogue_copy(first, &guilty->dialogue);
        bfz_id_write(diagnosis->findings->protocol, test_case, &first->id);
    }
    set_note(finding, "it did not show again when the case was replayed");
    bfz_findings_save(diagnosis->findings, listed, false);

    bfz_experiment_init(&experiment, diagnosis->blame.harness, &diagnosis->blame.work->cases, symptom);
    bfz_experiment_set_series(&experiment, &guilty->ticket.ref, 1);
    if (bfz_experiment_confirm(&experiment, &finding->reproducer))
        take_and_refine(diagnosis, listed, &experiment);
    bfz_experiment_release(&experiment);
    bfz_findings_save(diagnosis->findings, listed, true);
    announce(diagnosis, finding);
    return listed;
}

void bfz_diagnose_reply(struct bfz_diagnosis *diagnosis, struct bfz_suspect *guilty)
{
    struct bfz_worklist *work = diagnosis->blame.work;
    struct bfz_symptom symptom = {0};
    struct bfz_case test_case;
    bfz_oracles_after_case(&guilty->result, &guilty->dialogue, &symptom);
    bfz_case_table_recall(&work->cases, guilty->ticket.ref, &test_case);
    struct bfz_listed_finding *listed = bfz_findings_find(diagnosis->findings, symptom.key);
    if (listed)
        listed->finding.times_seen++;
    else
        listed = add_reply_finding(diagnosis, &symptom, guilty, &test_case);
    if (listed) {
        listed->is_unsaved = true;
        bfz_case_log_add_guilty(work->log, &test_case, &guilty->dialogue, guilty->ticket.is_recorded, &listed->finding);
    }
    bfz_symptom_release(&symptom);
}

/* The series is confirmed, and `dialogues` are its. Returns the finding that this one has turned out to be. */
static struct bfz_listed_finding *take_series(struct bfz_diagnosis *diagnosis, struct bfz_listed_finding *listed,
                                              struct bfz_experiment *experiment, struct bfz_buffer *dialogues)
{
    bfz_case_ref ref = *bfz_series_at(experiment, experiment->result.sent - 1);
    size_t count = BFZ_LENGTH(struct bfz_dialogue, *dialogues);
    struct bfz_case guilty;
    bfz_case_table_recall(experiment->cases, ref, &guilty);
    listed->is_in_triage = false;
    listed = bfz_findings_group(diagnosis->findings, listed, experiment->wanted, &guilty);
    bfz_blame_convict(&diagnosis->blame, listed, ref, BFZ_AT(struct bfz_dialogue, *dialogues, count - 1));
    if (listed->is_in_triage || listed->finding.confirmed)
        return NULL;

    bfz_dialogues_release(&listed->finding.reproducer);
    listed->finding.reproducer = *dialogues;
    *dialogues = (struct bfz_buffer){0};
    listed->is_in_triage = true;
    take_and_refine(diagnosis, listed, experiment);
    listed->is_in_triage = false;
    return listed;
}

/* No series has shown the symptom again. Returns the finding if that is news. */
static struct bfz_listed_finding *leave_unconfirmed(struct bfz_diagnosis *diagnosis, struct bfz_listed_finding *listed,
                                                    const struct bfz_experiment *experiment)
{
    uint32_t id = listed->finding.id;
    struct bfz_case suspected;
    bfz_blame_likeliest_case(&diagnosis->blame, experiment->wanted->kind, &suspected);
    listed->is_in_triage = false;
    listed = bfz_findings_group(diagnosis->findings, listed, experiment->wanted, &suspected);
    listed->is_unsaved = true;
    if (listed->finding.id != id || listed->triages > 1)
        return NULL;
    set_note(&listed->finding,
             experiment->is_over ? "there was no time left to find its case"
                                 : "it did not show again when these suspects and the cases before them were replayed");
    return listed;
}

static void investigate(struct bfz_diagnosis *diagnosis, struct bfz_listed_finding *listed,
                        const struct bfz_symptom *symptom)
{
    struct bfz_blame *blame = &diagnosis->blame;
    struct bfz_experiment experiment;
    struct bfz_buffer dialogues = {0};
    *diagnosis->mode = BFZ_ATTRIBUTING;
    listed->triages++;
    listed->is_in_triage = true;
    bfz_experiment_init(&experiment, blame->harness, &blame->work->cases, symptom);
    bool is_found = bfz_attribute(&experiment, &blame->work->history, bfz_blame_likely_count(blame)) &&
                    bfz_experiment_confirm(&experiment, &dialogues);
    struct bfz_listed_finding *news = is_found ? take_series(diagnosis, listed, &experiment, &dialogues)
                                               : leave_unconfirmed(diagnosis, listed, &experiment);
    if (news) {
        bfz_findings_save(diagnosis->findings, news, true);
        announce(diagnosis, &news->finding);
    }
    bfz_dialogues_release(&dialogues);
    bfz_experiment_release(&experiment);
    bfz_blame_retry_suspects(blame, BFZ_AS_BEFORE);
}

/* A listed defect costs no trials. With several in flight, each runs again by itself to see whose it was. */
static void count_again(struct bfz_diagnosis *diagnosis, struct bfz_listed_finding *listed)
{
    struct bfz_blame *blame = &diagnosis->blame;
    struct bfz_finding *finding = &listed->finding;
    const struct bfz_suspect *suspect = bfz_blame_likeliest(blame, finding->kind);
    bool takes_one_case = bfz_finding_case_count(finding) <= 1 || !finding->confirmed;
    bool is_catchable = takes_one_case && finding->late_ms <= BFZ_PROMPT_MS;
    bool is_caught = blame->was_isolating || (bfz_blame_was_one_by_one(blame) && !finding->delayed);
    if (diagnosis->unblamed != finding->id)
        finding->times_seen++;
    listed->is_unsaved = true;
    diagnosis->unblamed = 0;
    if (suspect && is_catchable && is_caught) {
        bfz_blame_convict(blame, listed, suspect->ticket.ref, NULL);
        bfz_blame_retry_suspects(blame, BFZ_AS_BEFORE);
        return;
    }
    bfz_crash_filter_recall(&blame->source->filter, finding);
    if (is_catchable)
        diagnosis->unblamed = finding->id;
    bfz_blame_retry_suspects(blame, is_catchable ? BFZ_IN_ISOLATION : BFZ_AS_BEFORE);
}

/* Without restarts there are no trials. If the target comes back, the suspects run again one by one. */
static void list_only(struct bfz_diagnosis *diagnosis, struct bfz_listed_finding *listed,
                      const struct bfz_symptom *symptom, const struct bfz_case *suspected)
{
    struct bfz_blame *blame = &diagnosis->blame;
    const struct bfz_suspect *alone =
        bfz_blame_was_one_by_one(blame) ? bfz_blame_likeliest(blame, symptom->kind) : NULL;
    uint32_t id = listed->finding.id;
    struct bfz_listed_finding *vague = bfz_findings_by_id(diagnosis->findings, diagnosis->unblamed);
    if (vague && vague->finding.times_seen == 1 && vague != listed)
        bfz_findings_remove(diagnosis->findings, vague);
    set_note(&listed->finding, "the target cannot be restarted, so these suspects were not tried again; --restart-cmd "
                               "or --target-cmd allows that");
    listed = bfz_findings_group(diagnosis->findings, listed, symptom, suspected);
    diagnosis->unblamed = alone ? 0 : listed->finding.id;
    if (alone)
        bfz_blame_convict(blame, listed, alone->ticket.ref, NULL);
    bfz_findings_save(diagnosis->findings, listed, true);
    if (listed->finding.id == id)
        announce(diagnosis, &listed->finding);
    bfz_blame_retry_suspects(blame, alone || blame->was_isolating ? BFZ_AS_BEFORE : BFZ_IN_ISOLATION);
}

/* The finding with that key, once no other instance is working on it. */
static struct bfz_listed_finding *await_listed(struct bfz_diagnosis *diagnosis, const char *key)
{
    struct bfz_harness *harness = diagnosis->blame.harness;
    struct bfz_listed_finding *listed = bfz_findings_find(diagnosis->findings, key);
    int64_t since_us = bfz_now_us();
    while (listed && listed->is_in_triage && !bfz_harness_must_stop(harness)) {
        bfz_pause_until(&harness->waiter, bfz_back_off_us(since_us));
        listed = bfz_findings_find(diagnosis->findings, key);
    }
    return listed;
}

/* A symptom without a stack is known again only by its case. */
static struct bfz_listed_finding *recognise(struct bfz_diagnosis *diagnosis, const struct bfz_symptom *symptom,
                                            const struct bfz_case *suspected)
{
    struct bfz_symptom located = *symptom;
    if (!symptom->is_located && !bfz_blame_was_one_by_one(&diagnosis->blame))
        return NULL;
    bfz_symptom_locate(&located, diagnosis->findings->protocol, suspected);
    return await_listed(diagnosis, located.key);
}

static bool needs_triage(const struct bfz_listed_finding *listed)
{
    return !listed->finding.confirmed && !listed->is_in_triage && listed->triages < MOST_TRIAGES;
}

void bfz_diagnose_failure(struct bfz_diagnosis *diagnosis, const struct bfz_symptom *symptom)
{
    struct bfz_blame *blame = &diagnosis->blame;
    bool can_restart = bfz_can_restart(blame->harness);
    struct bfz_case suspected;
    if (!blame->was_isolating)
        diagnosis->unblamed = 0;
    bfz_blame_sort(blame);
    bfz_blame_likeliest_case(blame, symptom->kind, &suspected);
    struct bfz_listed_finding *listed = recognise(diagnosis, symptom, &suspected);
    if (listed && !(can_restart && needs_triage(listed))) {
        count_again(diagnosis, listed);
        return;
    }
    if (listed)
        listed->finding.times_seen++;
    else
        listed = bfz_findings_add(diagnosis->findings);
    if (!listed)
        return;

    /* It is in the record before anything else is tried. */
    bfz_findings_describe(diagnosis->findings, listed, symptom, &suspected);
    bfz_blame_list_suspects(blame, &listed->finding);
    if (listed->finding.note.length == 0)
        set_note(&listed->finding, "the run ended before its case was found");
    bfz_findings_save(diagnosis->findings, listed, false);
    if (can_restart)
        investigate(diagnosis, listed, symptom);
    else
        list_only(diagnosis, listed, symptom, &suspected);
}
