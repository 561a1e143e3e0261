/* `replay`: recorded cases once more. */
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/hiding.h"
#include "cli/kept.h"
#include "cli/terminal.h"
#include "core/cases/id.h"
#include "report/load.h"
#include "report/text.h"
#include "supervisor/recovery.h"
#include "supervisor/trial.h"

struct replayer {
    struct bfz_invocation *invocation;
    struct bfz_store *store;
    bool has_definition, has_same_definition; /* boofuzz's records have none */
    struct bfz_harness harness;
    struct bfz_finding finding; /* what is replayed; its id is 0 for a case that was no finding */
    struct bfz_buffer text;
};

static bool has_traffic(const struct bfz_dialogue *dialogue)
{
    return bfz_dialogue_find(dialogue, BFZ_SENT, 0) != NULL;
}

/* Whether a dialogue is rendered anew from its id, rather than sent as recorded. */
static bool is_rendered(const struct replayer *replayer, const struct bfz_dialogue *dialogue)
{
    return replayer->has_same_definition &&
           (!has_traffic(dialogue) || (dialogue->used_peer && !replayer->invocation->options.exact));
}

static void task_at(void *data, size_t index, struct bfz_task *task, struct bfz_case *room)
{
    struct replayer *replayer = data;
    struct bfz_dialogue *dialogue = bfz_finding_dialogue(&replayer->finding, index);
    struct bfz_error unknown = {0};
    /* Even another version of the definition knows how to read the replies. */
    if (replayer->has_definition &&
        bfz_id_parse(replayer->invocation->protocol, bfz_buffer_bytes(&dialogue->id), room, &unknown))
        task->test_case = room;
    room->number = dialogue->number;
    task->recorded = task->test_case && is_rendered(replayer, dialogue) ? NULL : dialogue;
    task->keep_open = has_traffic(dialogue) && !dialogue->half_closed;
    task->patience = replayer->finding.id ? BFZ_WAIT_FITTED : BFZ_WAIT_FULL;
}

/* Says how the dialogues will be sent. False if one cannot be. */
static bool explain_method(struct replayer *replayer)
{
    bool lacks_traffic = false;
    bool used_peer = false;
    for (size_t i = 0; i < bfz_finding_case_count(&replayer->finding); i++) {
        lacks_traffic |= !has_traffic(bfz_finding_dialogue(&replayer->finding, i));
        used_peer |= bfz_finding_dialogue(&replayer->finding, i)->used_peer;
    }
    if (lacks_traffic && (!replayer->has_same_definition || replayer->invocation->options.exact))
        return bfz_fail(&replayer->invocation->error,
                        "the record does not have this case's traffic%s; --record-passes all keeps every case's",
                        replayer->has_same_definition ? "" : ", and is from another definition");
    if (lacks_traffic)
        bfz_say(NULL, "the record does not have this case's traffic, so it is rendered from the definition");
    else if (used_peer && !replayer->invocation->options.exact)
        bfz_say(NULL, replayer->has_same_definition ? "this case used values captured from the peer, so it captures "
                                                      "afresh; --exact sends the recorded bytes"
                                                    : "this case used values captured from the peer, but the record is "
                                                      "from another definition, so the recorded ones are sent");
    return true;
}

static void add_verdict(struct replayer *replayer, const struct bfz_symptom *symptom)
{
    const struct bfz_finding *finding = &replayer->finding;
    struct bfz_buffer *text = &replayer->text;
    if (symptom->scope != BFZ_NO_SYMPTOM) {
        bfz_text_output(text, bfz_shown(replayer->invocation, bfz_buffer_bytes(&symptom->output)));
        bfz_buffer_printf(text, "%s%s: ", finding->id ? "It shows again: " : "It is a finding: ",
                          bfz_finding_kind_names[symptom->kind]);
        bfz_text_safe(text, bfz_shown(replayer->invocation, bfz_bytes_from_text(symptom->signature)), "");
    } else if (finding->id) {
        bfz_buffer_printf(text, "It does not show: %s: ", bfz_finding_kind_names[finding->kind]);
        bfz_text_safe(text, bfz_shown(replayer->invocation, bfz_buffer_bytes(&finding->signature)), "");
    } else {
        bfz_buffer_add_text(text, "It is no finding.\n");
    }
}

/* Returns whether something shows. */
static bool replay(struct replayer *replayer)
{
    enum { LEAST_LINGER_MS = 100 };
    const struct bfz_finding *finding = &replayer->finding;
    struct bfz_harness *harness = &replayer->harness;
    struct bfz_buffer dialogues = {0};
    struct bfz_trial_result result = {0};
    struct bfz_trial trial = {.count = bfz_finding_case_count(finding),
                              .task_at = task_at,
                              .context = replayer,
                              .depth = BFZ_THOROUGH,
                              .dialogues = &dialogues,
                              .watches_target = true,
                              .watches_replies = true};
    if (finding->id && (finding->delayed || !finding->confirmed))
        trial.linger_ms = BFZ_MAX(2 * (uint64_t)finding->late_ms + LEAST_LINGER_MS,
                                  finding->confirmed ? 0 : harness->plan.settings->late_ms);
    bool shows = bfz_trial_run(harness, &trial, &result);
    for (size_t i = 0; i < BFZ_LENGTH(struct bfz_dialogue, dialogues); i++) {
        struct bfz_dialogue *dialogue = BFZ_AT(struct bfz_dialogue, dialogues, i);
        if (dialogue->id.length == 0)
            bfz_buffer_add(&dialogue->id, bfz_buffer_bytes(&bfz_finding_dialogue(finding, i)->id));
        /* As in a record. How the exchange itself ended is a race with the target's death. */
        if (shows && i + 1 == BFZ_LENGTH(struct bfz_dialogue, dialogues))
            dialogue->outcome = bfz_finding_outcome(result.symptom.kind);
        bfz_secrets_hide_dialogue(&replayer->invocation->secrets, dialogue);
        bfz_text_case(&replayer->text, dialogue, false);
        dialogues.failed |= bfz_dialogue_failed(dialogue);
    }
    if (dialogues.failed || result.symptom.output.failed)
        bfz_fail_memory(&harness->error);
    if (!shows && result.sent < trial.count && !bfz_harness_must_stop(harness))
        bfz_fail(&harness->error, "the case could not be sent: it is skipped, or the target did not take it");
    if (!bfz_harness_must_stop(harness))
        add_verdict(replayer, &result.symptom);
    bfz_print(&replayer->text, &harness->error);
    bfz_dialogues_release(&dialogues);
    bfz_symptom_release(&result.symptom);
    return shows;
}

static int replay_findings(struct replayer *replayer)
{
    struct bfz_harness *harness = &replayer->harness;
    unsigned count = 0;
    unsigned shown = 0;
    while (!bfz_harness_must_stop(harness) && bfz_store_next_finding(replayer->store, &replayer->finding) &&
           explain_method(replayer)) {
        bool needs_restart = harness->target.state == BFZ_TARGET_DOWN ||
                             (harness->target.state != BFZ_TARGET_FRESH && harness->plan.settings->target_cmd);
        if (needs_restart && !bfz_recover(harness)) {
            bfz_buffer_add_text(&replayer->text, "The target is down, so the other findings were not tried; "
                                                 "--target-cmd or --restart-cmd restarts it.\n");
            break;
        }
        count++;
        shown += replay(replayer);
        bfz_buffer_add_byte(&replayer->text, '\n');
    }
    if (!bfz_store_commit(replayer->store, false, &harness->error) || bfz_failed(&harness->error))
        return BFZ_EXIT_FAILED;
    bfz_buffer_printf(&replayer->text, "%u of %u finding%s show%s again\n", shown, count, count == 1 ? "" : "s",
                      shown == 1 ? "s" : "");
    bfz_print(&replayer->text, &harness->error);
    return shown ? BFZ_EXIT_FINDING : BFZ_EXIT_CLEAN;
}

static bool has_id(const struct bfz_buffer *id, struct bfz_bytes wanted)
{
    return bfz_bytes_equal(bfz_buffer_bytes(id), wanted);
}

/* A finding's own case is sent as it was run. If that is not enough to show the finding, its reproducer is. */
static bool find_case(struct replayer *replayer, const char *id)
{
    struct bfz_finding *finding = &replayer->finding;
    struct bfz_dialogue recorded = {0};
    bool is_recorded = bfz_store_find_case(replayer->store, id, &recorded);
    struct bfz_bytes wanted = is_recorded ? bfz_buffer_bytes(&recorded.id) : bfz_bytes_from_text(id);
    while (bfz_store_next_finding(replayer->store, finding)) {
        bool is_own = has_id(&finding->case_id, wanted);
        if (is_own || (!is_recorded && bfz_finding_case_count(finding) &&
                       has_id(&bfz_finding_dialogue(finding, bfz_finding_case_count(finding) - 1)->id, wanted)))
            break;
    }
    if (is_recorded && (!finding->id || (bfz_finding_case_count(finding) <= 1 && has_traffic(&recorded)))) {
        bfz_dialogues_release(&finding->reproducer);
        struct bfz_dialogue *only = bfz_dialogues_add(&finding->reproducer);
        if (only)
            bfz_dialogue_swap(only, &recorded);
        else
            bfz_fail_memory(&replayer->invocation->error);
        finding->delayed |= only && bfz_outcome_is_guilty(only->outcome);
    }
    bfz_dialogue_release(&recorded);
    return bfz_store_commit(replayer->store, false, &replayer->invocation->error) &&
           (bfz_finding_case_count(finding) ? explain_method(replayer)
                                            : bfz_fail(&replayer->invocation->error,
                                                       "the record has no case '%s'; 'report' lists its findings", id));
}

static bool prepare(struct replayer *replayer)
{
    struct bfz_invocation *invocation = replayer->invocation;
    struct bfz_options *options = &invocation->options;
    if (!options->id == !options->findings)
        return bfz_fail(&invocation->error, "say what to replay: either --id ID or --findings");
    replayer->store = bfz_record_load(bfz_operand(invocation), &invocation->error);
    if (bfz_failed(&invocation->error) || !bfz_hide_recorded(invocation, replayer->store))
        return false;
    replayer->has_definition = *bfz_store_text(replayer->store, "digest");
    replayer->has_same_definition = bfz_store_is_of(replayer->store, invocation->protocol);
    options->settings.retries = 0;
    return (!replayer->has_same_definition || bfz_kept_take_rendering(invocation, replayer->store)) &&
           (options->findings || find_case(replayer, options->id)) && bfz_choose_target(invocation, replayer->store);
}

int bfz_command_replay(struct bfz_invocation *invocation)
{
    struct replayer replayer = {.invocation = invocation};
    int status = BFZ_EXIT_FAILED;
    if (prepare(&replayer)) {
        if (bfz_connect(invocation, &replayer.harness, bfz_say, NULL))
            status = invocation->options.findings ? replay_findings(&replayer) : replay(&replayer);
        else if (!invocation->options.settings.target_cmd && *bfz_store_text(replayer.store, "target_cmd"))
            bfz_say(NULL, "the run started its target itself; give --target-cmd again, as 'report' shows");
    }
    status = bfz_disconnect(invocation, &replayer.harness, status);
    bfz_finding_release(&replayer.finding);
    bfz_buffer_release(&replayer.text);
    bfz_store_close(replayer.store);
    return status;
}
