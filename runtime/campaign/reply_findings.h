/* Findings that a case's own replies show, and that leave the target alive. */
#ifndef BFZ_CAMPAIGN_REPLY_FINDINGS_H
#define BFZ_CAMPAIGN_REPLY_FINDINGS_H

#include "campaign/slot.h"
#include "triage/findings.h"
#include "triage/leads.h"

struct bfz_reply_findings {
    struct bfz_findings *findings;
    struct bfz_leads *leads;
    struct bfz_case_log *log;
};

/* Records the slot's case as guilty. A finding that is new is in the list at once, and is a lead for triage. */
void bfz_convict_by_reply(const struct bfz_reply_findings *plan, const struct bfz_symptom *symptom,
                          struct bfz_slot *slot);

#endif
