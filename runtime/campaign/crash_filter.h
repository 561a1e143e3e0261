/* Keeps a run from getting stuck on one defect: cases like those that showed it are put off or dropped. */
#ifndef BFZ_CAMPAIGN_CRASH_FILTER_H
#define BFZ_CAMPAIGN_CRASH_FILTER_H

#include "core/cases/case.h"
#include "exchange/settings.h"
#include "record/finding.h"

enum bfz_admission { BFZ_ADMIT, BFZ_PUT_OFF, BFZ_DROP };

/* All zeros but for the first two members is empty. */
struct bfz_crash_filter {
    const struct bfz_protocol *protocol;
    const struct bfz_settings *settings;
    struct bfz_buffer patterns; /* struct pattern */
    struct bfz_buffer tallies;  /* struct tally */
    uint64_t slow_cases;
    struct bfz_arena scratch;
};

/* Whether it is a path that stops working after several cases, as an account does that locks. */
static inline bool bfz_is_lockout(const struct bfz_finding *finding)
{
    return finding->kind == BFZ_FINDING_BROKEN && finding->confirmed && bfz_finding_case_count(finding) > 1;
}

/* Learns of a case that shows a finding. A minimised form teaches more. */
void bfz_crash_filter_learn(struct bfz_crash_filter *filter, const struct bfz_case *test_case,
                            const struct bfz_finding *finding);
/* The same for the finding's own case. */
void bfz_crash_filter_recall(struct bfz_crash_filter *filter, const struct bfz_finding *finding);
/* Learns of a case that stalled the target. */
void bfz_crash_filter_learn_slow(struct bfz_crash_filter *filter, const struct bfz_case *test_case);
/* Counts a case that has cost a restart towards the thresholds. */
void bfz_crash_filter_count(struct bfz_crash_filter *filter, const struct bfz_case *test_case);
/* Whether the case may count towards a lock. */
bool bfz_crash_filter_may_lock(const struct bfz_crash_filter *filter, const struct bfz_case *test_case);
enum bfz_admission bfz_crash_filter_admit(struct bfz_crash_filter *filter, const struct bfz_case *test_case);
/* Whether memory has run out. */
bool bfz_crash_filter_failed(const struct bfz_crash_filter *filter);
void bfz_crash_filter_release(struct bfz_crash_filter *filter);

#endif
