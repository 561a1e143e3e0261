/* What a seed stands for: a target, what is wrong with it, and how it is fuzzed. */
#ifndef BFZ_TESTS_SIM_SCENARIO_H
#define BFZ_TESTS_SIM_SCENARIO_H

#include "exchange/settings.h"

/* The protocol is lines of a verb and a word, answered by "OK" or "ERR". GET and PUT come after a LOGIN. A case is its
 * request times SIM_WORDS plus its word, which is one less than its number. */
enum sim_request { SIM_PING, SIM_LOGIN, SIM_GET, SIM_PUT, SIM_REQUESTS };
enum { SIM_WORDS = 40, SIM_CASES = SIM_REQUESTS * SIM_WORDS, SIM_MOST_DEFECTS = 3 };

extern const char *const sim_verbs[SIM_REQUESTS];

/* What a sound target does with a case. */
enum sim_response { SIM_ACCEPTS, SIM_REJECTS, SIM_IGNORES, SIM_HANGS_UP, SIM_DAWDLES };

struct sim_defect {
    enum sim_effect {
        SIM_CRASH,
        SIM_WORKER_CRASH, /* only its own client notices */
        SIM_HANG,
        SIM_BREAKAGE,   /* from then on it rejects every request of the kind, valid or not */
        SIM_LEAK,       /* a reply that a rule forbids */
        SIM_ILL_HEALTH, /* that only the monitor sees */
        SIM_EFFECTS,
    } effect;
    unsigned first_case, case_count;
    unsigned needed; /* so many of those cases since the start set it off */
    bool needs_arming;
    unsigned arming_case;
    unsigned percent; /* of the times that it could go off, it does */
    int64_t delay_us;
    enum { SIM_BEFORE_REPLY, SIM_AFTER_REPLY, SIM_AFTER_CLOSE, SIM_IF_CLIENT_WAITS } timing;
};

struct sim_scenario {
    enum { SIM_OWN, SIM_SWITCHED, SIM_WATCHDOG, SIM_BARE } home; /* the last three run elsewhere */
    bool is_datagram, is_serial;
    bool is_silent_when_down; /* else it refuses */
    int64_t latency_us, boot_us, dawdle_us;
    enum sim_response responses[SIM_CASES];

    /* None of these is a defect. */
    enum { SIM_SMOOTH, SIM_LOSSY, SIM_COOLS_DOWN, SIM_FEW_CLIENTS, SIM_RATE_LIMITED } traffic;
    unsigned loss_percent, most_clients, burst;
    int64_t pause_us; /* after a client, or after a burst */

    unsigned defect_count;
    struct sim_defect defects[SIM_MOST_DEFECTS];

    struct bfz_settings settings;
    bool is_spread;
    int64_t interrupt_us; /* after this long the run is interrupted, and then resumed; 0 for never */
};

/* Adds the text of the definition. */
void sim_write_definition(struct bfz_buffer *out);
/* From the world's seed. */
void sim_draw_scenario(struct sim_scenario *scenario);
void sim_log_scenario(const struct sim_scenario *scenario);

static inline bool sim_is_trigger(const struct sim_defect *defect, unsigned test_case)
{
    return test_case >= defect->first_case && test_case < defect->first_case + defect->case_count;
}

#endif
