/* `check`: does the definition speak the target's protocol? */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/hiding.h"
#include "cli/terminal.h"
#include "core/cases/id.h"
#include "harness/probe.h"
#include "report/text.h"
#include "supervisor/baseline.h"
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
    if (exchange->result.forbidden || exchange->result.has_hook_finding)
        return "a valid message is already a finding";
    return bfz_path_problem(exchange);
}

static bool has_expect(const struct bfz_reply *reply)
{
    for (uint32_t i = 0; i < reply->rule_count; i++) {
        if (reply->rules[i].kind == BFZ_EXPECT)
            return true;
    }
    return false;
}

/* Without an `expect` nothing else would tell that every case is refused just as this message is. */
static void warn_of_errors(struct checker *checker, const struct bfz_exchange *valid)
{
    const struct bfz_request *requests = checker->harness.plan.protocol->requests;
    const struct bfz_request *request = NULL;
    size_t sent = 0;
    BFZ_EACH (const struct bfz_message, message, valid->dialogue.messages) {
        if (message->direction == BFZ_SENT)
            request = &requests[BFZ_AT(const struct bfz_step, valid->steps.list, sent++)->request];
        if (message->direction != BFZ_RECEIVED || !request || has_expect(request->reply))
            continue;
        if (bfz_reply_status(bfz_message_bytes(&valid->dialogue, message)) != BFZ_STATUS_PLAIN)
            bfz_buffer_printf(&checker->text,
                              "  ! warning: the reply to '%s' is an error, so its cases may all be refused alike; if "
                              "it is the right reply, say so with 'expect'\n",
                              request->nodes->name);
    }
}

/* One lost datagram, or one client that is turned away, decides nothing. */
static struct bfz_exchange *try_path(struct bfz_harness *harness, uint32_t path)
{
    enum { MOST_TRIES = 3, PAUSE_US = 50000 };
    struct bfz_exchange *exchange = bfz_calibrate_closely(harness, path);
    for (int tries = 1; tries < MOST_TRIES && bfz_harness_is_probed(harness) && bfz_harness_can_send(harness);
         tries++) {
        const struct bfz_exchange_result *result = &exchange->result;
        bool is_missed =
            result->timed_out ? !bfz_harness_has_connections(harness) : !result->heard && problem_of(exchange);
        if (!is_missed)
            break;
        bfz_harness_watch(harness, bfz_now_us() + PAUSE_US);
        exchange =
            result->timed_out ? bfz_send_valid(harness, path, BFZ_WAIT_BRIEFLY) : bfz_calibrate_closely(harness, path);
    }
    return exchange;
}

static bool check_path(struct checker *checker, uint32_t path)
{
    struct bfz_harness *harness = &checker->harness;
    struct bfz_buffer *text = &checker->text;
    struct bfz_exchange *exchange = try_path(harness, path);
    const char *problem = problem_of(exchange);
    const char *step = bfz_steps_name(&exchange->steps);
    bfz_dialogue_copy(&checker->shown, &exchange->dialogue);
    bfz_secrets_hide_dialogue(&checker->invocation->secrets, &checker->shown);
    bool is_in_doubt = problem || bfz_target_is_faulted(&harness->target);
    bool is_down = is_in_doubt && bfz_examine(harness, &(struct bfz_inquiry){.depth = BFZ_QUICK, .expects_hang = true},
                                              &checker->symptom);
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
    if (!is_in_doubt)
        warn_of_errors(checker, exchange);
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
