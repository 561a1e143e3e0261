#include "campaign/verdict.h"

/* A network that loses one datagram in twenty loses the same one five times once in three million. A client that is by
 * itself is turned away, and the probe behind it served, only at the very end of an outage. */
enum { ENOUGH_SILENCES = 5, ENOUGH_HANG_UPS = 2, MOST_REPEATS = 40 };

bool bfz_got_through(const struct bfz_exchange_result *result)
{
    return bfz_reception_of(result) == BFZ_ACCEPTED && result->status == BFZ_STATUS_PLAIN;
}

bool bfz_was_hung_up_on(const struct bfz_exchange_result *result)
{
    bool has_failed = result->unanswered || !result->delivered;
    return result->end == BFZ_EXCHANGE_PLAYED_OUT && has_failed && !result->heard && !result->timed_out;
}

bool bfz_needs_probe(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (!seen->is_probed || seen->is_faulted || result->end != BFZ_EXCHANGE_PLAYED_OUT)
        return false;
    if (seen->is_isolated)
        return true;
    if (!seen->answers_probe)
        return false;
    /* Many patient cases end together, and whatever is answered next speaks for them all. */
    if (result->timed_out && !seen->is_patient)
        return true;
    return (!result->answered || result->unanswered) && seen->is_probe_due;
}

static bool is_seen_alive(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return seen->probe == BFZ_PROBE_PASSED || (result->reached && !seen->is_probed);
}

static bool has_survived(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    return (result->answered && !result->unanswered) || is_seen_alive(result, seen);
}

static bool casts_doubt(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (seen->is_faulted || seen->probe == BFZ_PROBE_FAILED)
        return true;
    if (result->end == BFZ_EXCHANGE_REFUSED || result->end == BFZ_EXCHANGE_ABORTED)
        return true;
    bool is_our_doing = result->end == BFZ_EXCHANGE_SKIPPED || seen->outcome == BFZ_OUTCOME_BLOCKED ||
                        seen->outcome == BFZ_OUTCOME_ERROR;
    return !result->reached && !is_our_doing && !is_seen_alive(result, seen);
}

enum bfz_verdict bfz_judge(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (casts_doubt(result, seen))
        return BFZ_ACCUSED;
    if (seen->has_symptom)
        return BFZ_GUILTY;
    if (result->end == BFZ_EXCHANGE_SKIPPED)
        return BFZ_NOT_RUN;
    if (!result->delivered)
        return seen->tries_left > 0 && seen->outcome != BFZ_OUTCOME_ERROR ? BFZ_RUN_AGAIN : BFZ_NOT_RUN;
    return has_survived(result, seen) && !seen->needs_examination ? BFZ_PASSED : BFZ_SUSPECT;
}

bool bfz_is_sure_silence(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    bool is_vouched_for = seen->probe == BFZ_PROBE_PASSED || !seen->answers_probe;
    return result->unanswered && is_vouched_for && (seen->is_isolated || !seen->has_connections);
}

enum bfz_follow_up bfz_follow_up(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (!result->unanswered || !seen->is_request_answered)
        return BFZ_NO_FOLLOW_UP;
    bool was_cut_short = seen->has_connections && (seen->was_half_closed || result->was_hurried);
    bool may_be_lost = seen->is_probed && (!seen->has_connections || bfz_was_hung_up_on(result)) &&
                       seen->silences < (seen->has_connections ? ENOUGH_HANG_UPS : ENOUGH_SILENCES);
    if (!was_cut_short && !may_be_lost)
        return BFZ_NO_FOLLOW_UP;
    if (seen->repeats >= MOST_REPEATS)
        return BFZ_GIVE_UP;
    return was_cut_short || seen->repeats == 0 ? BFZ_SEND_AGAIN : BFZ_SEND_AGAIN_IF_CASES_GET_LOST;
}

bool bfz_clears_earlier_cases(const struct bfz_exchange_result *result, const struct bfz_observations *seen)
{
    if (seen->needs_examination)
        return false;
    /* A target that answers nothing can only show that it takes what is sent. */
    if (!seen->answers_probe || (result->delivered && !result->unanswered))
        return result->reached && seen->outcome != BFZ_OUTCOME_RESET;
    return is_seen_alive(result, seen);
}
