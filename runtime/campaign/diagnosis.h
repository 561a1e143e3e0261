/* Turns a symptom into a finding, new or listed, and settles the cases that were caught up in it. */
#ifndef BFZ_CAMPAIGN_DIAGNOSIS_H
#define BFZ_CAMPAIGN_DIAGNOSIS_H

#include "campaign/blame.h"
#include "campaign/mode.h"

struct bfz_diagnosis {
    struct bfz_blame blame;
    struct bfz_findings *findings;
    enum bfz_instance_mode *mode;
    uint32_t unblamed; /* the id of a finding that is counted, and whose case the isolated ones are to find; or 0 */
};

/* For a symptom of the target. It leaves no suspects, and the target in any state. */
void bfz_diagnose_failure(struct bfz_diagnosis *diagnosis, const struct bfz_symptom *symptom);
/* For a case whose replies show a symptom. It records the case. */
void bfz_diagnose_reply(struct bfz_diagnosis *diagnosis, struct bfz_suspect *guilty);

#endif
