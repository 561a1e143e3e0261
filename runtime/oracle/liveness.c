/* The target no longer takes the valid exchange, or no longer answers it. */
#include "harness/probe.h"
#include "oracle/oracle.h"

enum {
    REFUSAL_GRACE_US = 100000, /* a moment between two clients */
    DYING_GRACE_US = 1000000,  /* from closing its sockets to ending */
    DATAGRAM_TRIES = 3,
};

/* How long a target may refuse probes, or hang up on them. */
static int64_t grace_us(const struct bfz_harness *harness, const struct bfz_exchange *probe, enum bfz_depth depth)
{
    int64_t timeout_us = bfz_client_timeout_us(&harness->client);
    if (probe->result.end == BFZ_EXCHANGE_REFUSED)
        return BFZ_MIN(timeout_us, bfz_target_is_own_server(&harness->target) ? DYING_GRACE_US : REFUSAL_GRACE_US);
    /* A server that turns clients away may only be busy, so it has as long as one that is silent. */
    return depth == BFZ_THOROUGH ? timeout_us : BFZ_MIN(timeout_us, DYING_GRACE_US);
}

static void name_failure(struct bfz_harness *harness, const struct bfz_exchange *probe, struct bfz_symptom *symptom)
{
    /* A process that hangs lets its queue of connections fill up. */
    bool is_queue_full = bfz_target_is_own_server(&harness->target) && probe->result.timed_out;
    bool is_taken = probe->result.reached || probe->connection.link.has_peer || is_queue_full;
    if (probe->result.end == BFZ_EXCHANGE_REFUSED || !is_taken) {
        bfz_symptom_set(symptom, BFZ_OF_TARGET, BFZ_FINDING_CRASH, "stopped accepting");
        return;
    }
    struct bfz_stack stack;
    bfz_target_sample(&harness->target, &stack);
    bfz_symptom_set(symptom, BFZ_OF_TARGET, BFZ_FINDING_HANG, "no answer");
    bfz_symptom_add_stack(symptom, "no answer", &stack);
}

static bool examine(struct bfz_harness *harness, enum bfz_depth depth, struct bfz_symptom *symptom)
{
    /* A datagram can be lost on a sound network, and on a serial line the rest of a case may spoil a probe. */
    int most_silences = bfz_endpoint_is_lossy(&harness->client.endpoint) ? DATAGRAM_TRIES : 1;
    int silences = 0;
    int64_t since_us = bfz_now_us();
    while (bfz_harness_is_probed(harness) && bfz_harness_can_send(harness)) {
        bool is_full = depth == BFZ_THOROUGH && silences == most_silences / 2 && harness->client.profile.answers_probe;
        const struct bfz_exchange *probe = bfz_probe(harness, is_full ? BFZ_WAIT_FULL : BFZ_WAIT_BRIEFLY);
        if (!bfz_harness_can_send(harness) || bfz_probe_passed(probe))
            return false;
        if (probe->result.timed_out)
            silences++;
        bool is_given_up = probe->result.timed_out ? silences == most_silences
                                                   : bfz_now_us() - since_us >= grace_us(harness, probe, depth);
        if (is_given_up) {
            name_failure(harness, probe, symptom);
            return true;
        }
        bfz_harness_watch(harness, bfz_back_off_us(since_us));
    }
    return false;
}

const struct bfz_oracle_ops bfz_oracle_liveness = {.examine = examine};
