#include "oracle/monitor.h"

#include "oracle/oracle.h"

bool bfz_monitor_passes(struct bfz_harness *harness, struct bfz_buffer *output)
{
    const char *command = harness->plan.settings->monitor_cmd;
    if (!command || bfz_harness_must_stop(harness))
        return true;
    return bfz_harness_run_command(harness, command, output) || bfz_harness_must_stop(harness);
}

static bool examine(struct bfz_harness *harness, const struct bfz_inquiry *inquiry, struct bfz_symptom *symptom)
{
    (void)inquiry;
    if (bfz_monitor_passes(harness, &symptom->output))
        return false;
    bfz_symptom_set(symptom, BFZ_OF_TARGET, BFZ_FINDING_MONITOR, BFZ_SEEN_BY_MONITOR, "--monitor-cmd fails");
    return true;
}

static bool is_given(const struct bfz_settings *settings)
{
    return settings->monitor_cmd != NULL;
}

const struct bfz_oracle_ops bfz_oracle_monitor = {.examine = examine, .examines_every_case = is_given};
