/* Waits until the target answers: at first, which shows what kind of target it is, and after each restart. */
#include "core/cases/id.h"
#include "exchange/hook.h"
#include "exchange/target.h"

enum {
    SILENT_START_US = 15000000, /* a target that only accepts for this long is silent by nature */
    RETRY_US = 1000000,
    ENDING_US = 1000000,
    MOST_FAILED_STARTS = 90,
    SHELL_CANNOT_RUN = 126,
    SHELL_CANNOT_FIND = 127,
};

static void note_up(struct bfz_rig *rig)
{
    rig->is_up = rig->is_fresh = true;
    if (rig->process && !rig->is_per_case)
        bfz_process_set_ready(rig->process);
    bfz_dialogue_copy(&rig->probe_dialogue, &rig->exchange->dialogue);
    rig->probe_dialogue.is_probe = true;
    bfz_id_write(rig->protocol, &rig->exchange->test_case, &rig->probe_dialogue.id);
}

/* The hook runs once the target accepts, and may be what makes it answer. */
static bool run_start_hook(struct bfz_rig *rig, const struct bfz_exchange *probe, bool *has_run)
{
    if (*has_run || !probe->facts.reached || !rig->protocol->hooks.after_start)
        return false;
    *has_run = true;
    bfz_hook_run_alone(rig, rig->protocol->hooks.after_start, "after_start");
    return true;
}

/* Waits for the target to answer as it did before. */
static bool await_return(struct bfz_rig *rig, int64_t deadline_us)
{
    struct bfz_buffer output = {0};
    bool has_run_hook = false;
    if (rig->process && rig->probe_answers)
        bfz_target_knock(rig);
    for (int64_t since_us = bfz_now_us(), tries = 0; !rig->is_up && !bfz_rig_has_fault(rig) && !bfz_rig_must_stop(rig);
         tries++) {
        /* A datagram that comes too early is lost, so it is not waited for long every time. */
        bool is_brief = !rig->probe_answers || (bfz_endpoint_is_lossy(&rig->endpoint) && tries % 8 != 7);
        const struct bfz_exchange *probe = bfz_target_probe(rig, is_brief ? BFZ_WAIT_BRIEFLY : BFZ_WAIT_FULL);
        output.length = 0;
        if (run_start_hook(rig, probe, &has_run_hook))
            continue;
        if (bfz_probe_passed(rig, probe) && bfz_target_passes_monitor(rig, &output) && !bfz_rig_has_fault(rig))
            note_up(rig);
        else if (bfz_now_us() >= deadline_us)
            break;
        else
            bfz_rig_back_off(rig, bfz_target_alarm(rig), since_us);
    }
    bfz_buffer_release(&output);
    return rig->is_up;
}

/* The last valid exchange got to the target, or would have, and failed in a way that waiting does not mend. */
static bool is_rejected(const struct bfz_exchange *probe)
{
    return probe->link.problem && !probe->facts.answered && !probe->facts.refused;
}

static bool fail_unanswered(struct bfz_rig *rig, const char *why)
{
    return bfz_fail(&rig->error, "the target never answered at %s: %s", bfz_buffer_text(&rig->url), why);
}

static bool fail_to_start(struct bfz_rig *rig)
{
    struct bfz_sighting sighting = {0};
    bfz_target_stop(rig, &sighting);
    if (sighting.output.length)
        bfz_target_tell(rig, "the target printed", &sighting.output);
    bfz_buffer_release(&sighting.output);
    if (sighting.kind)
        return bfz_fail(&rig->error, "--target-cmd ended before it answered a valid exchange: %s", sighting.signature);
    return fail_unanswered(rig, is_rejected(rig->exchange)
                                    ? rig->exchange->link.problem
                                    : "check the port in --target-cmd, or raise --start-timeout");
}

bool bfz_probe_expects_reply(const struct bfz_protocol *protocol)
{
    return bfz_path_request(protocol, protocol->probe)->reply->policy != BFZ_REPLY_NONE;
}

/* Tries until the target answers, or has only accepted for long enough. Without a process of ours, tries once. */
static bool await_first_answer(struct bfz_rig *rig)
{
    int64_t since_us = bfz_now_us();
    int64_t deadline_us = rig->process ? bfz_deadline_us(rig->settings->start_timeout_ms) : 0;
    bool has_run_hook = false;
    if (rig->process)
        bfz_target_knock(rig);
    for (unsigned tries = 1; !bfz_rig_has_fault(rig) && !bfz_rig_must_stop(rig); tries++) {
        const struct bfz_exchange *probe = bfz_target_calibrate(rig, rig->protocol->probe, false);
        const struct bfz_ending_facts *facts = &probe->facts;
        bool is_late = bfz_now_us() >= deadline_us;
        if (run_start_hook(rig, probe, &has_run_hook))
            continue;
        if (probe->dialogue.outcome == BFZ_OUTCOME_ERROR && !facts->refused)
            return true;
        /* A server that is starting may listen before it accepts, and a proxy in front of it may hang up. */
        if (is_rejected(probe) && (is_late || (!facts->timed_out && probe->dialogue.outcome != BFZ_OUTCOME_CLOSED)))
            break;
        if (facts->reached && !facts->refused && !facts->cut_short &&
            (facts->answered || !bfz_probe_expects_reply(rig->protocol) || is_late ||
             bfz_now_us() - since_us > SILENT_START_US)) {
            rig->probe_answers = facts->answered;
            return true;
        }
        if (is_late && tries >= rig->endpoint.address_count)
            break;
        rig->endpoint.address += !facts->reached;
        bfz_rig_back_off(rig, bfz_target_alarm(rig), since_us);
    }
    return false;
}

static void explain_probe(struct bfz_rig *rig)
{
    const struct bfz_exchange *probe = rig->exchange;
    const char *name = bfz_path_request(rig->protocol, rig->protocol->probe)->nodes->name;
    if (!rig->probe_answers && bfz_probe_expects_reply(rig->protocol) && probe->dialogue.outcome != BFZ_OUTCOME_ERROR)
        bfz_rig_notice(rig,
                       "the target does not answer a valid '%s', so hangs cannot be seen; if it never answers, write "
                       "'reply none;'",
                       name);
    else if (probe->facts.unmet)
        bfz_rig_notice(rig,
                       "the valid exchange fails '%s', so cases behind it will be blocked; 'check' shows the dialogue",
                       probe->facts.unmet->text);
    if (rig->process && !bfz_process_is_traced(rig->process))
        bfz_rig_notice(rig,
                       "ptrace is not allowed here, so only a sanitizer can give stacks or show a crash in a worker");
    else if (rig->process && !bfz_stack_can_unwind())
        bfz_rig_notice(rig, "this fuzzer was built without libdw, so only a sanitizer can give stacks");
}

/* A process for each case must take the valid one. Whether it then ends decides whether not ending is a hang. */
static bool try_process(struct bfz_rig *rig)
{
    struct bfz_sighting sighting = {0};
    rig->stays_after_case = rig->probe_answers = false;
    rig->is_hurried = true;
    bool is_taken = bfz_target_calibrate(rig, rig->protocol->probe, false)->facts.reached;
    int status = rig->process ? bfz_process_exit_status(rig->process) : 0;
    bool has_run = status != SHELL_CANNOT_RUN && status != SHELL_CANNOT_FIND;
    const char *problem = has_run ? rig->exchange->link.problem : "the shell cannot run it";
    is_taken &= has_run;
    rig->is_hurried = false;
    bfz_target_stop(rig, &sighting);
    rig->stays_after_case = sighting.kind == BFZ_OUTCOME_HANG;
    if (is_taken && (sighting.kind == BFZ_OUTCOME_OK || rig->stays_after_case))
        note_up(rig);
    else if (sighting.output.length)
        bfz_target_tell(rig, "the target printed", &sighting.output);
    bfz_buffer_release(&sighting.output);
    if (status && rig->is_up)
        bfz_rig_notice(rig, "--target-cmd exits with %d on a valid case, so it may not get far with any", status);
    if (rig->stays_after_case && rig->is_up)
        bfz_rig_notice(
            rig, "the target does not end after a valid case, so it is ended after each, and hangs cannot be seen");
    if (!rig->is_up && !rig->is_interrupted)
        bfz_fail(
            &rig->error, "--target-cmd %s %s%s%s", is_taken ? "fails on a valid case:" : "never took a valid case at",
            is_taken ? sighting.signature : bfz_buffer_text(&rig->url), problem ? ": " : "", problem ? problem : "");
    return rig->is_up;
}

bool bfz_target_serves_once(struct bfz_rig *rig)
{
    if (!bfz_target_restart(rig) || !await_first_answer(rig))
        return false;
    bfz_rig_wait(rig, bfz_target_alarm(rig), bfz_now_us() + ENDING_US);
    rig->is_known_to_last = true;
    rig->is_per_case = bfz_process_has_ended_well(rig->process);
    if (rig->is_per_case)
        bfz_rig_notice(
            rig, "the target ends after one valid exchange, so it is started for each case, and ending is no crash");
    return rig->is_per_case && try_process(rig);
}

/* Whether the target has ended since its first exchange, or does as soon as it has let a second one down. */
static bool ends_after_exchange(struct bfz_rig *rig)
{
    if (!bfz_rig_has_fault(rig) && !bfz_probe_passed(rig, bfz_target_probe(rig, BFZ_WAIT_BRIEFLY)))
        bfz_rig_wait(rig, bfz_target_alarm(rig), bfz_now_us() + ENDING_US);
    return bfz_rig_has_fault(rig);
}

static bool bring_up_own(struct bfz_rig *rig)
{
    if (!strstr(rig->settings->target, "{port}") && bfz_target_probe(rig, BFZ_WAIT_BRIEFLY)->facts.answered)
        return bfz_fail(
            &rig->error,
            "something answers at %s before --target-cmd has started; stop it, or use {port} for a free port",
            bfz_buffer_text(&rig->url));
    bool is_up = bfz_target_start(rig) && await_first_answer(rig);
    if (rig->is_interrupted || bfz_failed(&rig->error))
        return false;
    if (rig->exchange->facts.reached && ends_after_exchange(rig) && bfz_process_has_ended_well(rig->process))
        return bfz_target_serves_once(rig) || (rig->process && fail_to_start(rig));
    return (is_up && !bfz_rig_has_fault(rig)) || fail_to_start(rig);
}

/* One that runs elsewhere is restarted if it is down and can be. */
static bool bring_up_foreign(struct bfz_rig *rig)
{
    const struct bfz_exchange *probe = rig->exchange;
    bool is_up = await_first_answer(rig);
    if (!is_up && bfz_target_can_restart(rig) && !bfz_rig_must_stop(rig) && bfz_target_restart(rig)) {
        for (int64_t since_us = bfz_now_us(), deadline_us = bfz_deadline_us(rig->settings->start_timeout_ms);
             !(is_up = await_first_answer(rig)) && bfz_now_us() < deadline_us && !bfz_rig_must_stop(rig);)
            bfz_rig_back_off(rig, -1, since_us);
    }
    if (rig->is_interrupted || bfz_failed(&rig->error))
        return false;
    return is_up ||
           fail_unanswered(rig, probe->facts.timed_out && !is_rejected(probe) ? "the connection timed out"
                                                                              : bfz_link_problem(&probe->link));
}

static bool passes_first_monitor(struct bfz_rig *rig)
{
    struct bfz_buffer output = {0};
    bool passes = bfz_target_passes_monitor(rig, &output);
    if (!passes)
        bfz_target_tell(rig, "--monitor-cmd fails", &output);
    bfz_buffer_release(&output);
    return passes || bfz_fail(&rig->error, "--monitor-cmd fails before the first case");
}

static bool files_fit_command(struct bfz_rig *rig)
{
    const struct bfz_settings *settings = rig->settings;
    if (rig->endpoint.transport->role != BFZ_WRITES_FILES)
        return !settings->target_cmd || !strstr(settings->target_cmd, "{file}") ||
               bfz_fail(&rig->error, "{file} in --target-cmd needs a target such as --target file:case.bin");
    return settings->target_cmd || settings->monitor_cmd || rig->endpoint.is_single_use ||
           bfz_fail(
               &rig->error,
               "nothing would read %s; add --target-cmd 'PROGRAM {file}', or keep every case with {case} in the name",
               bfz_buffer_text(&rig->url));
}

bool bfz_target_bring_up(struct bfz_rig *rig)
{
    if (!files_fit_command(rig))
        return false;
    if (rig->is_per_case)
        return try_process(rig);
    if (rig->endpoint.transport->role == BFZ_LISTENS)
        bfz_rig_notice(rig, "waiting for clients at %s; only with --target-cmd or --monitor-cmd can a crash be seen",
                       bfz_buffer_text(&rig->url));
    if (!bfz_rig_can_probe(rig))
        return rig->is_up = true;
    if (!(rig->settings->target_cmd ? bring_up_own(rig) : bring_up_foreign(rig)))
        return false;
    /* It has turned out to serve only once. */
    if (rig->is_per_case)
        return true;
    note_up(rig);
    explain_probe(rig);
    return passes_first_monitor(rig);
}

bool bfz_target_recover(struct bfz_rig *rig)
{
    const struct bfz_settings *settings = rig->settings;
    int64_t deadline_us = bfz_deadline_us(settings->retry_timeout_ms);
    bool can_restart = bfz_target_can_restart(rig);
    for (uint64_t retries = 0; !bfz_rig_must_stop(rig); retries++) {
        int64_t started_us = bfz_now_us();
        bool has_restarted = bfz_target_restart(rig) && can_restart;
        if (rig->is_per_case || !bfz_rig_can_probe(rig))
            return rig->is_up = rig->is_fresh = true;
        if (await_return(rig, BFZ_MIN(deadline_us, has_restarted ? bfz_deadline_us(settings->start_timeout_ms)
                                                                 : started_us + RETRY_US)))
            return true;
        if (bfz_rig_must_stop(rig) || retries >= settings->retries || bfz_now_us() >= deadline_us)
            break;
        /* It may not bind its port until the last one's connections are gone, a minute later. */
        if (rig->process && (retries == MOST_FAILED_STARTS || !bfz_rig_has_fault(rig)))
            return fail_to_start(rig);
        if (rig->process && strstr(settings->target, "{port}") && retries < 3 && bfz_rig_aim(rig))
            continue;
        if (retries == 0 || (rig->process && retries == 3))
            bfz_rig_notice(
                rig, rig->process ? "the target ends as it starts; trying again"
                                  : "waiting for the target to come back; Ctrl-C ends the run, with everything saved");
        bfz_rig_wait(rig, -1, BFZ_MIN(deadline_us, started_us + RETRY_US));
    }
    return false;
}
