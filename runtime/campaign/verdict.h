/* What becomes of a case that is over. These functions decide, and their caller acts. */
#ifndef BFZ_CAMPAIGN_VERDICT_H
#define BFZ_CAMPAIGN_VERDICT_H

#include "campaign/mode.h"
#include "exchange/task.h"

enum bfz_verdict {
    BFZ_PASSED,    /* the target has lived through it */
    BFZ_SUSPECT,   /* it has passed once a later exchange shows that the target lives */
    BFZ_ACCUSED,   /* the target seems to have failed, and must be examined at once */
    BFZ_GUILTY,    /* its own replies show a symptom */
    BFZ_RUN_AGAIN, /* it has not had its chance */
    BFZ_NOT_RUN,   /* it cannot be sent */
};

/* Of the probe that went out behind a case. */
enum bfz_probe_state { BFZ_UNPROBED, BFZ_PROBING, BFZ_PROBE_PASSED, BFZ_PROBE_FAILED, BFZ_PROBE_REFUSED };

/* All that is known of a case besides its exchange's result. */
struct bfz_observations {
    enum bfz_outcome outcome;
    enum bfz_probe_state probe;
    bool has_symptom; /* in its replies */
    unsigned tries;   /* how often it has been sent back before */
    unsigned most_tries;
    bool is_request_calibrated;

    /* Of the target. */
    bool is_faulted;
    bool is_probed;         /* a probe tells whether it lives; else its own events do, or nothing does */
    bool answers_probe;     /* a probe gets a reply */
    bool needs_examination; /* an oracle clears no case before it has looked */
    uint64_t unanswered;    /* cases in a row, before this one */
};

bool bfz_needs_probe(const struct bfz_exchange_result *result, const struct bfz_observations *seen,
                     enum bfz_instance_mode mode);
enum bfz_verdict bfz_judge(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
/* Whether the target is known to have been alive after the case. */
bool bfz_has_survived(const struct bfz_exchange_result *result, const struct bfz_observations *seen);
/* Whether a case that is not accused shows that the target was alive at its start, and so clears the suspects before.
 */
bool bfz_clears_earlier_cases(const struct bfz_exchange_result *result, const struct bfz_observations *seen);

#endif
