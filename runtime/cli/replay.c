/* `replay`: recorded cases once more. */
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/hiding.h"
#include "cli/kept.h"
#include "cli/terminal.h"
#include "core/cases/id.h"
#include "report/load.h"
#include "report/text.h"
#include "supervisor/baseline.h"
#include "supervisor/recovery.h"
#include "supervisor/trial.h"
#include "triage/retest.h"

enum { LEAST_WATCH_US = 300000 };

/* From best to worst, as the exit status has it. */
enum conclusion { GONE, UNDECIDED, SHOWN };

struct replayer {
    struct bfz_invocation *invocation;
    struct bfz_store *store;
    bool has_definition, has_same_definition; /* boofuzz's records have none */
    bool has_own_values;                      /* by --set */
    struct bfz_harness harness;
    struct bfz_finding finding; /* what is replayed; its id is 0 for a case that was no finding */
    struct bfz_buffer text;

    /* Of the present try. */
    bool is_unhurried;           /* it waits for every reply in full, and for late faults */
    struct bfz_buffer dialogues; /* struct bfz_dialogue */
    struct bfz_trial_result result;
};

static bool has_traffic(const struct bfz_dialogue *dialogue)
{
    return bfz_dialogue_find(dialogue, BFZ_SENT, 0) != NULL;
}

/* Whether a dialogue is rendered anew from its id, rather than sent as recorded. */
static bool is_rendered(const struct replayer *replayer, const struct bfz_dialogue *dialogue)
{
    if (replayer->invocation->options.exact)
        return false;
    return replayer->has_own_values ||
           (replayer->has_same_definition && (!has_traffic(dialogue) || dialogue->used_peer));
}

static int64_t watch_us(const struct replayer *replayer)
{
    const struct bfz_finding *finding = &replayer->finding;
    uint64_t usual_ms = finding->confirmed ? 0 : replayer->harness.plan.settings->late_ms;
    return BFZ_MAX(2000 * (int64_t)finding->late_ms + LEAST_WATCH_US, (int64_t)usual_ms * 1000);
}

static int64_t task_at(void *data, size_t index, struct bfz_task *task, struct bfz_case *room)
{
    struct replayer *replayer = data;
    const struct bfz_finding *finding = &replayer->finding;
    struct bfz_dialogue *dialogue = bfz_finding_dialogue(finding, index);
    struct bfz_error unknown = {0};
    /* Even another version of the definition knows how to read the replies. */
    if (replayer->has_definition &&
        bfz_id_parse(replayer->invocation->protocol, bfz_buffer_bytes(&dialogue->id), room, &unknown))
        task->test_case = room;
    room->number = dialogue->number;
    task->recorded = task->test_case && is_rendered(replayer, dialogue) ? NULL : dialogue;
    task->keep_open = has_traffic(dialogue) && !dialogue->half_closed;
    bool is_last = index + 1 == bfz_finding_case_count(finding);
    bool is_patient = !finding->id || (task->keep_open && (is_last || finding->confirmed));
    task->patience = is_patient ? BFZ_WAIT_FULL : BFZ_WAIT_FITTED;
    task->most_wait_us = replayer->is_unhurried && is_last ? 0 : watch_us(replayer);
    if (!finding->id) {
        task->most_wait_us = 0;
        return 0;
    }
    /* A device could die and come back during a long wait for a datagram, so it is probed instead. */
    bool is_probed_instead = !bfz_harness_has_connections(&replayer->harness) &&
                             (finding->kind == BFZ_FINDING_CRASH || finding->kind == BFZ_FINDING_HANG);
    if (is_probed_instead)
        task->most_wait_us = LEAST_WATCH_US;
    return replayer->is_unhurried && (finding->delayed || !finding->confirmed || is_probed_instead) ? watch_us(replayer)
                                                                                                    : 0;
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
    if (replayer->has_own_values && !replayer->invocation->options.exact)
        bfz_say(
            NULL,
            "this case is rendered from the definition, with the values of --set; --exact sends the recorded bytes");
    else if (lacks_traffic)
        bfz_say(NULL, "the record does not have this case's traffic, so it is rendered from the definition");
    else if (used_peer && !replayer->invocation->options.exact)
        bfz_say(NULL, replayer->has_same_definition ? "this case used values captured from the peer, so it captures "
                                                      "afresh; --exact sends the recorded bytes"
                                                    : "this case used values captured from the peer, but the record is "
                                                      "from another definition, so the recorded ones are sent");
    return true;
}

static void add_dialogues(struct replayer *replayer)
{
    const struct bfz_symptom *symptom = &replayer->result.symptom;
    size_t count = BFZ_LENGTH(struct bfz_dialogue, replayer->dialogues);
    for (size_t i = 0; i < count; i++) {
        struct bfz_dialogue *dialogue = BFZ_AT(struct bfz_dialogue, replayer->dialogues, i);
        if (dialogue->id.length == 0)
            bfz_buffer_add(&dialogue->id, bfz_buffer_bytes(&bfz_finding_dialogue(&replayer->finding, i)->id));
        /* As in a record. How the exchange itself ended is a race with the target's death. */
        if (symptom->scope != BFZ_NO_SYMPTOM && i + 1 == count)
            dialogue->outcome = bfz_finding_outcome(symptom->kind);
        bfz_secrets_hide_dialogue(&replayer->invocation->secrets, dialogue);
        bfz_text_case(&replayer->text, dialogue, false);
        if (bfz_dialogue_failed(dialogue))
            replayer->text.failed = true;
    }
    if (replayer->dialogues.failed || symptom->output.failed)
        replayer->text.failed = true;
}

static void add_verdict(struct replayer *replayer, enum conclusion conclusion, const char *lack)
{
    const struct bfz_finding *finding = &replayer->finding;
    const struct bfz_symptom *symptom = &replayer->result.symptom;
    struct bfz_buffer *text = &replayer->text;
    if (conclusion == SHOWN) {
        bfz_text_output(text, bfz_shown(replayer->invocation, bfz_buffer_bytes(&symptom->output)));
        bfz_buffer_printf(text, "%s%s: ", finding->id ? "It shows again: " : "It is a finding: ",
                          bfz_finding_kind_names[symptom->kind]);
        bfz_text_safe(text, bfz_shown(replayer->invocation, bfz_bytes_from_text(symptom->signature)), "");
    } else if (finding->id) {
        bfz_buffer_printf(text, "%s: %s: ", conclusion == GONE ? "It does not show" : "It could not have been seen",
                          bfz_finding_kind_names[finding->kind]);
        bfz_text_safe(text, bfz_shown(replayer->invocation, bfz_buffer_bytes(&finding->signature)), "");
    } else if (conclusion == GONE) {
        bfz_buffer_add_text(text, "It is no finding.\n");
    }
    if (conclusion == UNDECIDED)
        bfz_buffer_printf(text, "That takes %s.\n", lack);
    else if (conclusion == GONE && finding->id)
        bfz_buffer_printf(text, "It was tried %u times.\n", bfz_tries_needed(finding));
}

/* What the last try lacked to get its cases to the target; NULL if nothing. */
static const char *missing_way_in(const struct replayer *replayer)
{
    size_t count = bfz_finding_case_count(&replayer->finding);
    bool is_refused = replayer->result.delivered < count;
    for (size_t i = 0; i < BFZ_LENGTH(struct bfz_dialogue, replayer->dialogues) && !is_refused; i++)
        is_refused = bfz_is_way_in_refused(bfz_finding_dialogue(&replayer->finding, i),
                                           BFZ_AT(struct bfz_dialogue, replayer->dialogues, i));
    if (replayer->result.sent < count)
        return "a target that takes the case, which could not be sent";
    return is_refused ? "a way in, and the messages before the mutated one are not accepted; 'check' shows the dialogue"
                      : NULL;
}

/* A broken path is the one whose valid exchange ends the reproducer. Returns what is lacking to check it, or NULL. */
static const char *prepare_path_check(struct replayer *replayer, struct bfz_inquiry *inquiry)
{
    struct bfz_harness *harness = &replayer->harness;
    const struct bfz_finding *finding = &replayer->finding;
    const struct bfz_dialogue *last = bfz_finding_dialogue(finding, bfz_finding_dialogue_count(finding) - 1);
    struct bfz_case valid;
    if (!last->is_probe ||
        !bfz_id_parse(harness->plan.protocol, bfz_buffer_bytes(&last->id), &valid, &(struct bfz_error){0}))
        return "a definition with that path";
    if (bfz_take_baseline(harness, valid.path, &replayer->result.symptom) ||
        harness->client.profile.baselines[valid.path] != BFZ_ACCEPTED)
        return "a target on which that path works at first";
    inquiry->checks_path = true;
    inquiry->path = valid.path;
    return NULL;
}

static bool make_ready(struct bfz_harness *harness, enum bfz_start start)
{
    bool is_stale =
        start == BFZ_ON_FRESH_TARGET && harness->target.state != BFZ_TARGET_FRESH && harness->plan.settings->target_cmd;
    return (harness->target.state != BFZ_TARGET_DOWN && !is_stale) || bfz_recover(harness);
}

/* One that has always shown gets its further tries in a row, and they are watched together. */
static enum conclusion try_often(struct replayer *replayer, const struct bfz_trial *trial, const char **lack)
{
    const struct bfz_finding *finding = &replayer->finding;
    struct bfz_harness *harness = &replayer->harness;
    unsigned tries = finding->id && !*lack ? bfz_tries_needed(finding) : 1;
    for (unsigned i = 0; i < tries && !bfz_harness_must_stop(harness); i++) {
        bool counts = i == 0 || bfz_is_unreliable(finding);
        replayer->is_unhurried = counts || (i + 1 == tries && finding->delayed);
        if (i > 0 && !make_ready(harness, counts ? BFZ_ON_FRESH_TARGET : BFZ_ON_ANY_TARGET)) {
            *lack = "a target that is up";
            break;
        }
        bfz_dialogues_release(&replayer->dialogues);
        if (bfz_trial_run(harness, trial, &replayer->result))
            return SHOWN;
        if (counts && missing_way_in(replayer)) {
            *lack = missing_way_in(replayer);
            break;
        }
    }
    return *lack ? UNDECIDED : GONE;
}

static enum conclusion replay(struct replayer *replayer)
{
    const struct bfz_finding *finding = &replayer->finding;
    struct bfz_harness *harness = &replayer->harness;
    struct bfz_trial trial = {.count = bfz_finding_case_count(finding),
                              .task_at = task_at,
                              .context = replayer,
                              .inquiry.depth = BFZ_THOROUGH,
                              .dialogues = &replayer->dialogues,
                              .watches_target = true,
                              .watches_replies = true};
    const char *lack =
        finding->id ? bfz_missing_means(harness, finding, *bfz_store_text(replayer->store, "target_cmd")) : NULL;
    if (trial.count == 0)
        lack = "its cases, and the record has none";
    else if (finding->id && finding->kind == BFZ_FINDING_BROKEN && !lack)
        lack = prepare_path_check(replayer, &trial.inquiry);
    bfz_dialogues_release(&replayer->dialogues);
    enum conclusion conclusion = bfz_target_is_up(&harness->target) ? try_often(replayer, &trial, &lack) : UNDECIDED;
    add_dialogues(replayer);
    if (!bfz_harness_must_stop(harness))
        add_verdict(replayer, conclusion, lack);
    bfz_print(&replayer->text, &harness->error);
    return conclusion;
}

static int exit_status_of(enum conclusion conclusion)
{
    static const int statuses[] = {[GONE] = BFZ_EXIT_CLEAN, [UNDECIDED] = BFZ_EXIT_FAILED, [SHOWN] = BFZ_EXIT_FINDING};
    return statuses[conclusion];
}

static int replay_one(struct replayer *replayer)
{
    return exit_status_of(replay(replayer));
}

static int replay_findings(struct replayer *replayer)
{
    struct bfz_harness *harness = &replayer->harness;
    unsigned counts[SHOWN + 1] = {0};
    enum conclusion worst = GONE;
    while (!bfz_harness_must_stop(harness) && bfz_store_next_finding(replayer->store, &replayer->finding) &&
           explain_method(replayer)) {
        if (!make_ready(harness, BFZ_ON_FRESH_TARGET)) {
            bfz_buffer_add_text(&replayer->text, "The target is down, so the other findings were not tried; "
                                                 "--target-cmd or --restart-cmd restarts it.\n");
            worst = BFZ_MAX(worst, UNDECIDED);
            break;
        }
        enum conclusion conclusion = replay(replayer);
        counts[conclusion]++;
        worst = BFZ_MAX(worst, conclusion);
        bfz_buffer_add_byte(&replayer->text, '\n');
    }
    if (!bfz_store_commit(replayer->store, false, &harness->error) || bfz_failed(&harness->error))
        return BFZ_EXIT_FAILED;
    unsigned count = counts[GONE] + counts[UNDECIDED] + counts[SHOWN];
    bfz_buffer_printf(&replayer->text, "%u of %u finding%s show%s again", counts[SHOWN], count, count == 1 ? "" : "s",
                      counts[SHOWN] == 1 ? "s" : "");
    if (counts[UNDECIDED] > 0)
        bfz_buffer_printf(&replayer->text, ", and %u could not have been seen", counts[UNDECIDED]);
    bfz_buffer_add_byte(&replayer->text, '\n');
    bfz_print(&replayer->text, &harness->error);
    return exit_status_of(worst);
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
        struct bfz_dialogue *only = bfz_finding_case_count(finding) == 1 ? bfz_finding_dialogue(finding, 0) : NULL;
        if (!only) {
            bfz_dialogues_release(&finding->reproducer);
            only = bfz_dialogues_add(&finding->reproducer);
        }
        if (only)
            bfz_dialogue_swap(only, &recorded);
        else
            bfz_fail_memory(&replayer->invocation->error);
        if (only && bfz_outcome_is_guilty(only->outcome))
            finding->delayed = true;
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
    replayer->has_own_values = options->settings.assignments.length > 0;
    options->settings.retries = 0;
    return bfz_kept_take_settings(invocation, replayer->store) &&
           (!replayer->has_same_definition || bfz_kept_take_rendering(invocation, replayer->store)) &&
           (options->findings || find_case(replayer, options->id)) && bfz_choose_target(invocation, replayer->store);
}

int bfz_command_replay(struct bfz_invocation *invocation)
{
    struct replayer replayer = {.invocation = invocation};
    int status = BFZ_EXIT_FAILED;
    if (prepare(&replayer)) {
        if (bfz_connect(invocation, &replayer.harness, bfz_say, NULL))
            status = invocation->options.findings ? replay_findings(&replayer) : replay_one(&replayer);
        else if (!invocation->options.settings.target_cmd && *bfz_store_text(replayer.store, "target_cmd"))
            bfz_say(NULL, "the run started its target itself; give --target-cmd again, as 'report' shows");
    }
    status = bfz_disconnect(invocation, &replayer.harness, status);
    bfz_finding_release(&replayer.finding);
    bfz_buffer_release(&replayer.text);
    bfz_dialogues_release(&replayer.dialogues);
    bfz_symptom_release(&replayer.result.symptom);
    bfz_store_close(replayer.store);
    return status;
}
