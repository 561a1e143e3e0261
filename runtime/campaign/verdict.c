#include "campaign/verdict.h"

bool bfz_needs_probe(const struct bfz_exchange_result *result, const struct bfz_observations *seen,
                     enum bfz_instance_mode mode)
{
    /* After this many cases in a row without a reply, a probe tells whether the target or only a proxy is there. */
    enum { MOST_UNANSWERED = 32 };
    if (!seen->is_probed || seen->is_faulted || result->end != BFZ_EXCHANGE_PLAYED_OUT)
        return false;
    if (mode == BFZ_ISOLATING)
        return true;
    if (!seen->answers_probe)
        return false;
    return result->timed_out || (!result->answered && seen->unanswered >= MOST_UNANSWERED);
}

static bool is_seen_alive(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return seen->probe == BFZ_PROBE_PASSED || (result->reached && !seen->is_probed);
}

bool bfz_has_survived(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return result->answered || is_seen_alive(result, seen);
}

static bool casts_doubt(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (seen->is_faulted || seen->probe == BFZ_PROBE_FAILED || seen->probe == BFZ_PROBE_REFUSED)
        return true;
    if (result->end == BFZ_EXCHANGE_REFUSED || result->end == BFZ_EXCHANGE_ABORTED)
        return true;
    bool is_our_doing = result->end == BFZ_EXCHANGE_SKIPPED || seen->outcome == BFZ_OUTCOME_BLOCKED ||
                        seen->outcome == BFZ_OUTCOME_ERROR;
    return !result->reached && !is_our_doing && !is_seen_alive(result, seen);
}

/* The target lives, but its queue of connections was full. */
static bool is_crowded_out(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return !result->reached && result->timed_out && seen->tries <= seen->most_tries;
}

/* The first silence of a request may be our doing: we closed our side, or did not know how long it takes. */
static bool is_first_silence(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return result->sent_last && seen->outcome != BFZ_OUTCOME_OK && !seen->is_request_calibrated && seen->tries <= 1;
}

enum bfz_verdict bfz_judge(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (casts_doubt(result, seen))
        return BFZ_ACCUSED;
    if (result->end == BFZ_EXCHANGE_SKIPPED)
        return BFZ_NOT_RUN;
    if (seen->has_symptom)
        return BFZ_GUILTY;
    if (is_crowded_out(result, seen) || is_first_silence(result, seen))
        return BFZ_RUN_AGAIN;
    return bfz_has_survived(result, seen) && !seen->needs_examination ? BFZ_PASSED : BFZ_SUSPECT;
}

bool bfz_clears_earlier_cases(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return result->reached && seen->outcome != BFZ_OUTCOME_RESET && !seen->needs_examination;
}
