/* Puts a run's cases into the record, and counts them. Its instances share it. */
#ifndef BFZ_CAMPAIGN_CASE_LOG_H
#define BFZ_CAMPAIGN_CASE_LOG_H

#include "record/recorder.h"

struct bfz_case_log {
    struct bfz_recorder *recorder;
    bool keeps_valid_cases; /* as for --id; else a case without edits is one of our own checks */
    uint64_t cases;         /* in the record */
    int64_t timeouts_us;    /* that a case in flight spent in waits that ran out */
    bool has_heard;         /* the target is known to be there */
};

/* Takes the dialogue's contents. A case that `is_recorded` already is amended only if it has turned out guilty. */
void bfz_case_log_add(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                      bool is_recorded);
/* The same, with the finding's kind as its outcome. */
void bfz_case_log_add_guilty(struct bfz_case_log *log, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                             bool is_recorded, struct bfz_finding *finding);

#endif
