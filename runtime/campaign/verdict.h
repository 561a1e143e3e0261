/* What becomes of a case that is over. These functions decide, and their caller acts. */
#ifndef BFZ_CAMPAIGN_VERDICT_H
#define BFZ_CAMPAIGN_VERDICT_H

#include "exchange/task.h"

enum bfz_verdict {
    BFZ_PASSED,    /* the target has lived through it */
    BFZ_SUSPECT,   /* it has passed once a later exchange shows that the target lives */
    BFZ_ACCUSED,   /* the target seems to have failed, and must be examined at once */
    BFZ_GUILTY,    /* its own replies show a symptom */
    BFZ_RUN_AGAIN, /* it did not get to the target */
    BFZ_NOT_RUN,   /* and will not */
};

/* For a case that has passed without a reply: it may have been lost, or our shortcuts may have hidden its effect. */
enum bfz_follow_up { BFZ_NO_FOLLOW_UP, BFZ_SEND_AGAIN, BFZ_SEND_AGAIN_IF_CASES_GET_LOST, BFZ_GIVE_UP };

/* Of the valid exchanges that went out behind a case. */
enum bfz_probe_state { BFZ_UNPROBED, BFZ_PROBE_PASSED, BFZ_PROBE_FAILED };

/* All that is known of a case besides its exchange's result. */
struct bfz_observations {
    enum bfz_outcome outcome;
    enum bfz_probe_state probe;
    bool has_symptom; /* in its replies */
    bool was_half_closed;
    bool is_isolated, is_patient;
    unsigned tries_left;      /* if it does not get to the target */
    unsigned repeats;         /* for want of a reply, before this run of it */
    unsigned silences;        /* see bfz_is_sure_silence(); this run's too */
    bool is_request_answered; /* at other times */

    /* Of the target. */
    bool is_faulted;
    bool is_probed;         /* a probe tells whether it lives; else its own events do, or nothing does */
    bool has_connections;   /* else messages can be lost without a sign */
    bool answers_probe;     /* a probe gets a reply */
    bool needs_examination; /* an oracle clears no case before it has looked */
    bool is_probe_due;      /* if this case is unanswered too, like those before it */
};

bool bfz_needs_probe(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
enum bfz_verdict bfz_judge(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
/* Whether it got no reply while the target was taking cases, as far as that can be known. */
bool bfz_is_sure_silence(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
enum bfz_follow_up bfz_follow_up(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
/* Whether a case that is not accused shows that the target was alive at its start, and so clears the suspects before.
 */
bool bfz_clears_earlier_cases(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
/* Whether it was answered as a valid request is. */
bool bfz_got_through(const struct bfz_exchange_result *result);
/* Whether the target hung up without a word, as one does that takes no more clients. */
bool bfz_was_hung_up_on(const struct bfz_exchange_result *result);

#endif
