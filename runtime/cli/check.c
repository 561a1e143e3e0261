/* `check`: does the definition speak the target's protocol? */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/hiding.h"
#include "cli/terminal.h"
#include "core/cases/id.h"
#include "harness/probe.h"
#include "report/text.h"
#include "supervisor/recovery.h"
#include "supervisor/restart.h"

struct checker {
    struct bfz_invocation *invocation;
    struct bfz_harness harness;
    struct bfz_dialogue shown;
    struct bfz_symptom symptom;
    struct bfz_buffer text;
};

/* Why a path does not work, or NULL. */
static const char *problem_of(const struct bfz_exchange *exchange)
{
    const struct bfz_exchange_result *result = &exchange->result;
    if (result->end == BFZ_EXCHANGE_REFUSED)
        return "the target refused the connection";
    if (result->forbidden || result->has_hook_finding)
        return "a valid message is already a finding";
    if (result->unmet && result->answered)
        return "the reply is not the one expected";
    if (result->unmet)
        return result->timed_out ? "the expected reply did not come in time"
                                 : "the target hung up before the expected reply";
    if (exchange->dialogue.outcome == BFZ_OUTCOME_ERROR || exchange->dialogue.outcome == BFZ_OUTCOME_BLOCKED)
        return "see the note below";
    if (result->timed_out)
        return "no whole reply came in time; check the reply's policy, or write 'reply none;' if none is due";
    if (exchange->dialogue.outcome != BFZ_OUTCOME_OK)
        return exchange->dialogue.outcome == BFZ_OUTCOME_RESET
                   ? "the target reset the connection"
                   : "the target closed the connection before a whole reply";
    return NULL;
}

static bool check_path(struct checker *checker, uint32_t path)
{
    struct bfz_harness *harness = &checker->harness;
    struct bfz_buffer *text = &checker->text;
    struct bfz_exchange *exchange = bfz_calibrate_closely(harness, path);
    const char *problem = problem_of(exchange);
    const char *step = bfz_steps_name(&exchange->steps);
    bfz_dialogue_copy(&checker->shown, &exchange->dialogue);
    bfz_secrets_hide_dialogue(&checker->invocation->secrets, &checker->shown);
    bool is_in_doubt = problem || bfz_target_is_faulted(&harness->target);
    bool is_down = is_in_doubt && bfz_examine(harness, BFZ_QUICK, &checker->symptom);
    if (is_down)
        problem = checker->symptom.signature;
    bfz_path_write(harness->plan.protocol, path, text);
    if (problem) {
        bfz_buffer_printf(text, ": FAILS at %s: %s", step, is_down ? "the target is down: " : "");
        bfz_text_safe(text, bfz_shown(checker->invocation, bfz_bytes_from_text(problem)), NULL);
    }
    bfz_buffer_add_text(text, problem ? "\n" : ": ok\n");
    if (bfz_dialogue_failed(&checker->shown))
        text->failed = true;
    bfz_text_messages(text, &checker->shown, "  ", false);
    if (harness->client.profile.requests[harness->plan.protocol->paths[path].request].keep_open)
        bfz_buffer_add_text(text, "  ! closing the sending side changes this answer, so a run leaves it open; "
                                  "[keep_open] on the reply says so\n");
    return !problem;
}

static int check_paths(struct checker *checker, const struct bfz_selection *selection)
{
    struct bfz_harness *harness = &checker->harness;
    unsigned tried = 0;
    unsigned working = 0;
    for (uint32_t path = 0; path < harness->plan.protocol->path_count && !bfz_harness_must_stop(harness); path++) {
        if (selection->paths_off[path])
            continue;
        if (harness->target.state == BFZ_TARGET_DOWN && !(bfz_can_restart(harness) && bfz_recover(harness))) {
            bfz_buffer_add_text(&checker->text, "The target is down, so the other paths were not tried.\n");
            break;
        }
        tried++;
        if (check_path(checker, path))
            working++;
        bfz_print(&checker->text, &harness->error);
    }
    bfz_buffer_printf(&checker->text, "%u of %u path%s work%s\n", working, tried, tried == 1 ? "" : "s",
                      working == 1 ? "s" : "");
    bfz_print(&checker->text, &harness->error);
    return working < tried ? BFZ_EXIT_FINDING : BFZ_EXIT_CLEAN;
}

int bfz_command_check(struct bfz_invocation *invocation)
{
    struct checker checker = {.invocation = invocation};
    struct bfz_choice choice = {0};
    int status = BFZ_EXIT_FAILED;
    invocation->options.settings.retries = 0;
    if (bfz_choose_cases(invocation, false, &choice) && bfz_choose_target(invocation, NULL) &&
        bfz_connect(invocation, &checker.harness, bfz_say, NULL))
        status = check_paths(&checker, &choice.selection);
    status = bfz_disconnect(invocation, &checker.harness, status);
    bfz_selection_release(&choice.selection);
    bfz_dialogue_release(&checker.shown);
    bfz_symptom_release(&checker.symptom);
    bfz_buffer_release(&checker.text);
    return status;
}
