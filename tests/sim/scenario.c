#include "scenario.h"

#include "core/render/render.h"
#include "world.h"

enum { MS = 1000, LATE_MS = 500 };

const char *const sim_verbs[SIM_REQUESTS] = {"ping", "login", "get", "put"};

#define PICK(...) ((const int64_t[]){__VA_ARGS__})[sim_draw(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))]

void sim_write_definition(struct bfz_buffer *out)
{
    for (int request = 0; request < SIM_REQUESTS; request++) {
        bfz_buffer_printf(out, "request %s { \"%s \"; simple word = \"-\" [values = (", sim_verbs[request],
                          sim_verbs[request]);
        for (int word = 0; word < SIM_WORDS; word++)
            bfz_buffer_printf(out, "%s\"%d\"", word ? ", " : "", word);
        bfz_buffer_printf(out, ")]; \"\\n\"; reply until \"\\n\" { expect re\"^OK\"; %s } }\n",
                          request == SIM_PUT ? "forbid re\"secret\";" : "");
    }
    bfz_buffer_add_text(out, "session { ping; login -> get; login -> put; }\nprobe ping;\n");
}

static void draw_settings(struct sim_scenario *scenario)
{
    struct bfz_settings *settings = &scenario->settings;
    *settings = (struct bfz_settings){.target = scenario->home == SIM_OWN ? "target:{port}" : "target:1",
                                      .target_cmd = scenario->home == SIM_OWN ? "{port}" : NULL,
                                      .restart_cmd = scenario->home == SIM_SWITCHED ? "restart" : NULL,
                                      .start_timeout_ms = 60000,
                                      .late_ms = LATE_MS,
                                      .max_bytes = BFZ_DEFAULT_MAX_BYTES,
                                      .max_reply_bytes = 64,
                                      .instances = 1,
                                      .most_held = 512,
                                      .limit = BFZ_UNLIMITED,
                                      .duration_ms = BFZ_UNLIMITED,
                                      .retries = BFZ_UNLIMITED,
                                      .retry_timeout_ms = 120000,
                                      .restart_interval = BFZ_UNLIMITED,
                                      .threshold_element = BFZ_UNLIMITED,
                                      .threshold_request = BFZ_UNLIMITED};
    settings->timeout_ms = (uint64_t)PICK(1000, 5000);
    settings->jobs = (uint64_t)PICK(1, 1, 2, 8);
    if (scenario->home == SIM_OWN)
        settings->instances = (uint64_t)PICK(1, 1, 1, 2, 3);
    if (scenario->home == SIM_SWITCHED && sim_chance(20))
        settings->monitor_cmd = "monitor";
    if (sim_chance(15))
        settings->duration_ms = (uint64_t)PICK(50, 1000, 10000, 600000);
    if (sim_chance(10))
        settings->limit = 1 + sim_draw(SIM_CASES);
    if ((settings->target_cmd || settings->restart_cmd) && sim_chance(8))
        settings->restart_interval = 5 + sim_draw(50);
    scenario->is_spread = sim_chance(50);
    if (sim_chance(15))
        scenario->interrupt_us = 1 + (int64_t)sim_draw((uint64_t)PICK(20 * MS, 500 * MS, 20000 * MS));
}

static void draw_responses(struct sim_scenario *scenario)
{
    unsigned rejected = (unsigned)PICK(0, 20, 90);
    unsigned unusual = (unsigned)PICK(0, 0, 5, 30);
    for (int i = 0; i < SIM_CASES; i++) {
        scenario->responses[i] = sim_chance(rejected) ? SIM_REJECTS : SIM_ACCEPTS;
        if (sim_chance(unusual))
            scenario->responses[i] = (enum sim_response)PICK(SIM_IGNORES, SIM_IGNORES, SIM_HANGS_UP, SIM_DAWDLES);
    }
    scenario->dawdle_us = PICK(20 * MS, 400 * MS);
}

static void draw_traffic(struct sim_scenario *scenario)
{
    if (!sim_chance(30))
        return;
    scenario->traffic = scenario->is_datagram ? PICK(SIM_LOSSY, SIM_LOSSY, SIM_RATE_LIMITED)
                                              : PICK(SIM_COOLS_DOWN, SIM_FEW_CLIENTS, SIM_RATE_LIMITED);
    scenario->loss_percent = (unsigned)PICK(1, 5);
    scenario->most_clients = (unsigned)PICK(1, 3);
    scenario->burst = 30 + (unsigned)sim_draw(100);
    scenario->pause_us = scenario->traffic == SIM_COOLS_DOWN ? PICK(2 * MS, 30 * MS) : PICK(300 * MS, 7000 * MS);
}

static enum sim_effect draw_effect(const struct sim_scenario *scenario, enum sim_request request)
{
    enum sim_effect effect = sim_chance(40) ? SIM_CRASH : (enum sim_effect)sim_draw(SIM_EFFECTS);
    bool is_visible = (effect != SIM_WORKER_CRASH || scenario->home == SIM_OWN) &&
                      (effect != SIM_LEAK || request == SIM_PUT) &&
                      (effect != SIM_ILL_HEALTH || scenario->settings.monitor_cmd);
    return is_visible ? effect : SIM_CRASH;
}

static void draw_timing(const struct sim_scenario *scenario, struct sim_defect *defect)
{
    int64_t within_timeout_us = (int64_t)scenario->settings.timeout_ms * MS * 3 / 4;
    if (defect->effect == SIM_LEAK || sim_chance(50))
        return;
    defect->timing = PICK(SIM_BEFORE_REPLY, SIM_AFTER_REPLY, SIM_AFTER_CLOSE, SIM_IF_CLIENT_WAITS);
    bool is_awaited = defect->timing == SIM_BEFORE_REPLY || defect->timing == SIM_IF_CLIENT_WAITS;
    defect->delay_us = is_awaited ? PICK(2 * MS, 100 * MS, within_timeout_us) : PICK(10, 2 * MS, LATE_MS * MS * 3 / 4);
}

/* Each is in a request of its own, since without a stack one field's defects are one finding. */
static void draw_defects(struct sim_scenario *scenario)
{
    unsigned first_request = (unsigned)sim_draw(SIM_REQUESTS);
    scenario->defect_count = (unsigned)PICK(0, 1, 1, 2, 3);
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        struct sim_defect *defect = &scenario->defects[i];
        enum sim_request request = (first_request + i) % SIM_REQUESTS;
        defect->effect = draw_effect(scenario, request);
        defect->case_count = (unsigned)PICK(1, 1, 3, 12);
        defect->first_case = request * SIM_WORDS + (unsigned)sim_draw(SIM_WORDS - defect->case_count + 1);
        defect->needed = sim_chance(15) ? BFZ_MIN(3, defect->case_count) : 1;
        defect->needs_arming = sim_chance(10);
        defect->arming_case = (unsigned)sim_draw(SIM_CASES);
        defect->percent = sim_chance(15) ? 30 : 100;
        draw_timing(scenario, defect);
    }
}

void sim_draw_scenario(struct sim_scenario *scenario)
{
    *scenario = (struct sim_scenario){0};
    scenario->home = PICK(SIM_OWN, SIM_OWN, SIM_OWN, SIM_SWITCHED, SIM_SWITCHED, SIM_WATCHDOG, SIM_BARE);
    scenario->is_datagram = sim_chance(30);
    scenario->is_serial = !scenario->is_datagram && sim_chance(40);
    scenario->is_silent_when_down = scenario->home != SIM_OWN && scenario->is_datagram && sim_chance(50);
    scenario->latency_us = PICK(30, 200, 5 * MS);
    scenario->boot_us = scenario->home == SIM_OWN ? PICK(2 * MS, 100 * MS) : PICK(300 * MS, 3000 * MS);
    /* A moment of silence cannot be told from a few datagrams that are lost. */
    if (scenario->home == SIM_WATCHDOG && scenario->is_silent_when_down)
        scenario->boot_us = 3000 * MS;
    draw_settings(scenario);
    draw_responses(scenario);
    draw_traffic(scenario);
    /* Nor can a silent reboot be told from the target's own longer silences. */
    if (scenario->home == SIM_WATCHDOG && scenario->is_datagram && scenario->traffic == SIM_RATE_LIMITED)
        scenario->traffic = SIM_SMOOTH;
    draw_defects(scenario);
}

void sim_log_scenario(const struct sim_scenario *scenario)
{
    static const char *const homes[] = {"ours", "with a power switch", "with a watchdog", "with no way to restart it"};
    static const char *const traffic[] = {"smooth", "lossy", "cools down", "few clients", "rate limited"};
    static const char *const effects[] = {"crash", "worker crash", "hang", "breakage", "leak", "ill health"};
    static const char *const timings[] = {"before its reply", "after its reply", "after closing",
                                          "if the client waits"};
    const struct bfz_settings *settings = &scenario->settings;
    sim_log("a %s%s target, %s; boots in %lld us%s; answers in %lld us", scenario->is_serial ? "serial " : "",
            scenario->is_datagram ? "datagram" : "stream", homes[scenario->home], (long long)scenario->boot_us,
            scenario->is_silent_when_down ? ", silently" : "", (long long)scenario->latency_us);
    sim_log("traffic: %s (loss %u%%, clients %u, burst %u, pause %lld us)", traffic[scenario->traffic],
            scenario->loss_percent, scenario->most_clients, scenario->burst, (long long)scenario->pause_us);
    sim_log("jobs %lld, instances %lld, timeout %lld ms, duration %lld ms, limit %lld, restart interval %lld%s",
            (long long)settings->jobs, (long long)settings->instances, (long long)settings->timeout_ms,
            (long long)settings->duration_ms, (long long)settings->limit, (long long)settings->restart_interval,
            settings->monitor_cmd ? ", a monitor" : "");
    for (unsigned i = 0; i < scenario->defect_count; i++) {
        const struct sim_defect *defect = &scenario->defects[i];
        sim_log("defect %u: %s, %u%%, %lld us %s, by %u of %u cases from '%s %u'", i, effects[defect->effect],
                defect->percent, (long long)defect->delay_us, timings[defect->timing], defect->needed,
                defect->case_count, sim_verbs[defect->first_case / SIM_WORDS], defect->first_case % SIM_WORDS);
        if (defect->needs_arming)
            sim_log("  only after '%s %u'", sim_verbs[defect->arming_case / SIM_WORDS],
                    defect->arming_case % SIM_WORDS);
    }
}
