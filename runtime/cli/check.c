/* `check`: does the definition speak the target's protocol? */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/terminal.h"
#include "core/cases/id.h"
#include "exchange/target.h"
#include "report/text.h"

struct checker {
    struct bfz_rig rig;
    struct bfz_dialogue shown;
    struct bfz_sighting sighting;
    struct bfz_buffer text;
};

/* Why a path does not work, or NULL. */
static const char *problem_of(const struct bfz_exchange *exchange)
{
    const struct bfz_ending_facts *facts = &exchange->facts;
    if (facts->refused)
        return "the target refused the connection";
    if (facts->forbidden || facts->hook_finding)
        return "a valid message is already a finding";
    if (facts->unmet)
        return facts->answered    ? "the reply is not the one expected"
               : facts->timed_out ? "the expected reply did not come in time"
                                  : "the target hung up before the expected reply";
    if (exchange->dialogue.outcome == BFZ_OUTCOME_ERROR || exchange->dialogue.outcome == BFZ_OUTCOME_BLOCKED)
        return "see the note below";
    if (facts->timed_out)
        return "no whole reply came in time; check the reply's policy, or write 'reply none;' if none is due";
    if (exchange->dialogue.outcome != BFZ_OUTCOME_OK)
        return exchange->dialogue.outcome == BFZ_OUTCOME_RESET
                   ? "the target reset the connection"
                   : "the target closed the connection before a whole reply";
    return NULL;
}

static bool check_path(struct checker *checker, uint32_t path)
{
    struct bfz_rig *rig = &checker->rig;
    struct bfz_buffer *text = &checker->text;
    struct bfz_exchange *exchange = bfz_target_calibrate(rig, path, true);
    const char *problem = problem_of(exchange);
    const char *place = bfz_exchange_place(exchange);
    bfz_dialogue_copy(&checker->shown, &exchange->dialogue);
    if ((problem || bfz_rig_has_fault(rig)) && bfz_target_examine(rig, false, &checker->sighting))
        problem = checker->sighting.signature;
    bfz_path_write(rig->protocol, path, text);
    if (problem) {
        bfz_buffer_printf(text, ": FAILS at %s: %s", place, checker->sighting.kind ? "the target is down: " : "");
        bfz_text_safe(text, bfz_bytes_from_text(problem), NULL);
    }
    bfz_buffer_add_text(text, problem ? "\n" : ": ok\n");
    text->failed |= bfz_dialogue_failed(&checker->shown);
    bfz_text_messages(text, &checker->shown, "  ", false);
    if (rig->pace.requests[rig->protocol->paths[path].request].keep_open)
        bfz_buffer_add_text(text, "  ! closing the sending side changes this answer, so a run leaves it open; "
                                  "[keep_open] on the reply says so\n");
    bfz_sighting_clear(&checker->sighting);
    return !problem;
}

static int check_paths(struct checker *checker, const struct bfz_selection *selection)
{
    struct bfz_rig *rig = &checker->rig;
    unsigned counts[2] = {0};
    for (uint32_t path = 0; path < rig->protocol->path_count && !bfz_rig_must_stop(rig); path++) {
        if (selection->paths_off[path])
            continue;
        if (!rig->is_up && !(bfz_target_can_restart(rig) && bfz_target_recover(rig))) {
            bfz_buffer_add_text(&checker->text, "The target is down, so the other paths were not tried.\n");
            break;
        }
        counts[check_path(checker, path)]++;
        bfz_print(&checker->text, &rig->error);
    }
    bfz_buffer_printf(&checker->text, "%u of %u path%s work%s\n", counts[true], counts[true] + counts[false],
                      counts[true] + counts[false] == 1 ? "" : "s", counts[true] == 1 ? "s" : "");
    bfz_print(&checker->text, &rig->error);
    return counts[false] ? BFZ_EXIT_FINDING : BFZ_EXIT_CLEAN;
}

int bfz_command_check(struct bfz_invocation *invocation)
{
    struct checker checker = {0};
    struct bfz_choice choice = {0};
    int status = BFZ_EXIT_FAILED;
    invocation->options.settings.retries = 0;
    if (bfz_choose_cases(invocation, false, &choice) && bfz_choose_target(invocation, NULL) &&
        bfz_connect(invocation, &checker.rig, bfz_say, NULL))
        status = check_paths(&checker, &choice.selection);
    status = bfz_disconnect(invocation, &checker.rig, status);
    bfz_selection_release(&choice.selection);
    bfz_dialogue_release(&checker.shown);
    bfz_buffer_release(&checker.sighting.output);
    bfz_buffer_release(&checker.text);
    return status;
}
