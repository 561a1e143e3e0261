/* Puts a run's cases into the record, and counts them. Its instances share it. */
#ifndef BFZ_CAMPAIGN_CASE_LOG_H
#define BFZ_CAMPAIGN_CASE_LOG_H

#include "campaign/shortfalls.h"
#include "record/recorder.h"

/* What the record has of a case. */
enum bfz_standing {
    BFZ_UNRECORDED,
    BFZ_RECORDED,
    BFZ_OUTDATED, /* an outcome that the next is to replace */
};

struct bfz_case_log {
    struct bfz_recorder *recorder;
    struct bfz_shortfalls shortfalls;
    bool keeps_valid_cases; /* as for --id; else a case without edits is one of our own checks */
    uint64_t cases;         /* in the record */
    int64_t timeouts_us;    /* that a case in flight spent in waits that ran out */
    bool has_heard;         /* the target is known to be there */
};

/* These three take the dialogue's contents. */
void bfz_case_log_add(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                      enum bfz_standing standing);
/* With the finding's kind as its outcome. */
void bfz_case_log_add_guilty(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                             enum bfz_standing standing, struct bfz_finding *finding);
/* For a case that has not got to the target, whatever the record says of it so far. */
void bfz_case_log_add_not_run(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                              enum bfz_standing standing, enum bfz_shortfall_reason reason);
/* Asks the record, which is slow. */
enum bfz_standing bfz_case_log_standing(struct bfz_case_log *log, const struct bfz_case *test_case);

#endif
