/* Starts and stops the target's process, and runs the user's commands. */
#include "exchange/target.h"

#include "core/basics/text.h"
#include "exchange/hook.h"
#include "platform/command.h"

int bfz_target_alarm(const struct bfz_rig *rig)
{
    return rig->process ? bfz_process_alarm(rig->process) : -1;
}

static bool run_command(struct bfz_rig *rig, const char *text, struct bfz_buffer *output)
{
    struct bfz_command command;
    int64_t started_us = bfz_now_us();
    int64_t deadline_us = bfz_deadline_us(rig->settings->start_timeout_ms);
    if (!bfz_command_start(&command, text, &rig->error))
        return false;
    while (!bfz_command_has_ended(&command) && !bfz_rig_must_stop(rig) && bfz_now_us() < deadline_us)
        bfz_rig_back_off(rig, command.output, started_us);
    return bfz_command_finish(&command, output);
}

bool bfz_target_passes_monitor(struct bfz_rig *rig, struct bfz_buffer *output)
{
    return !rig->settings->monitor_cmd || run_command(rig, rig->settings->monitor_cmd, output) ||
           bfz_rig_must_stop(rig);
}

static void end_process(struct bfz_rig *rig, struct bfz_fault *fault, struct bfz_buffer *output)
{
    if (rig->alarm)
        event_free(rig->alarm);
    bfz_process_stop(rig->process, fault, output);
    rig->process = NULL;
    rig->alarm = NULL;
    rig->owner = NULL;
}

void bfz_target_stop(struct bfz_rig *rig, struct bfz_sighting *sighting)
{
    enum { REPORT_US = 30000000 };
    struct bfz_fault fault = {0};
    for (int64_t since_us = bfz_now_us(); sighting && rig->process && bfz_process_is_reporting(rig->process) &&
                                          !bfz_rig_must_stop(rig) && bfz_now_us() - since_us < REPORT_US;)
        bfz_rig_back_off(rig, -1, since_us);
    if (rig->exchange)
        bfz_exchange_hang_up(rig->exchange);
    end_process(rig, &fault, sighting ? &sighting->output : NULL);
    rig->is_up = rig->is_fresh = false;
    if (sighting && fault.kind != BFZ_FAULT_NONE)
        bfz_sighting_of_fault(sighting, &fault);
}

static void on_alarm(evutil_socket_t fd, short events, void *data)
{
    struct bfz_rig *rig = data;
    (void)fd, (void)events;
    if (rig->owner && !bfz_rig_has_fault(rig))
        bfz_exchange_notice_end(rig->owner);
}

static bool start_process(struct bfz_rig *rig, const char *command)
{
    rig->process = bfz_process_start(command, rig->is_per_case, &rig->coverage, &rig->error);
    rig->alarm = rig->process ? event_new(rig->base, bfz_target_alarm(rig), EV_READ, on_alarm, rig) : NULL;
    return (rig->alarm && event_add(rig->alarm, NULL) == 0) || bfz_fail_memory(&rig->error);
}

bool bfz_target_start_for(struct bfz_rig *rig, struct bfz_exchange *exchange)
{
    struct bfz_buffer file = {0};
    struct bfz_buffer command = {0};
    end_process(rig, NULL, NULL);
    if (rig->endpoint.transport->expect_client)
        rig->endpoint.transport->expect_client(&rig->endpoint);
    bfz_text_shell_word(&file, bfz_bytes_from_text(rig->endpoint.file ? rig->endpoint.file : ""));
    bfz_fill_in(&command, bfz_buffer_text(&rig->command), "{file}", bfz_buffer_text(&file));
    const char *text = bfz_buffer_text(&command);
    bool is_started = file.failed || command.failed ? bfz_fail_memory(&rig->error) : start_process(rig, text);
    rig->owner = is_started ? exchange : NULL;
    bfz_buffer_release(&file);
    bfz_buffer_release(&command);
    return is_started;
}

bool bfz_target_start(struct bfz_rig *rig)
{
    return start_process(rig, bfz_buffer_text(&rig->command));
}

void bfz_target_tell(struct bfz_rig *rig, const char *heading, const struct bfz_buffer *output)
{
    enum { MOST_BYTES = 2000 };
    struct bfz_buffer text = {0};
    bfz_text_safe(
        &text,
        bfz_bytes_slice(bfz_buffer_bytes(output), output->length - BFZ_MIN(output->length, MOST_BYTES), MOST_BYTES),
        "  | ");
    text.length -= text.length > 0;
    bfz_rig_notice(rig, "%s%s%s", heading, text.length ? ":\n" : "", bfz_buffer_text(&text));
    bfz_buffer_release(&text);
}

bool bfz_target_can_restart(const struct bfz_rig *rig)
{
    return rig->settings->target_cmd || rig->settings->restart_cmd || rig->protocol->hooks.restart;
}

bool bfz_target_restart(struct bfz_rig *rig)
{
    struct bfz_buffer output = {0};
    bfz_target_stop(rig, NULL);
    bool has_worked = !rig->settings->restart_cmd || run_command(rig, rig->settings->restart_cmd, &output);
    if (!has_worked && !bfz_rig_must_stop(rig))
        bfz_target_tell(rig, "--restart-cmd failed", &output);
    bfz_buffer_release(&output);
    has_worked &= bfz_hook_run_alone(rig, rig->protocol->hooks.restart, "restart");
    return rig->settings->target_cmd && !rig->is_per_case ? bfz_target_start(rig) : has_worked;
}
