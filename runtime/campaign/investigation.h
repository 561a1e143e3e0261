/* The triage of one symptom, from the first trial to the finding's entry. */
#ifndef BFZ_CAMPAIGN_INVESTIGATION_H
#define BFZ_CAMPAIGN_INVESTIGATION_H

#include "campaign/blame.h"
#include "campaign/mode.h"
#include "triage/leads.h"

/* What one instance's investigations share. All zeros but for the first three members is new. */
struct bfz_investigation {
    struct bfz_blame blame;
    struct bfz_findings *findings;
    enum bfz_instance_mode *mode;
    struct bfz_leads leads;
    unsigned fruitless; /* investigations that have found no guilty case */
    int64_t return_us;  /* how long a target that we cannot restart is waited for between trials */

    /* A finding that was listed without trials, and the cases among which its own is. */
    uint32_t untried_id;
    struct bfz_series untried;
};

struct bfz_incident {
    const struct bfz_symptom *symptom;
    struct bfz_listed_finding *listed; /* that counts it; NULL for a transient one, until that proves to be a defect */
    struct bfz_cases history;
    size_t likely;         /* its last cases, which are tried first */
    bool has_sole_suspect; /* the very last, which is tried before those */
    uint64_t messages;     /* that the target had got; 0 to leave out the control for a limit on the rate */
};

enum bfz_conclusion {
    BFZ_FINDING,      /* confirmed or not */
    BFZ_STAYS_BROKEN, /* its path does not work on a fresh target either */
    BFZ_RATE_LIMIT,
    BFZ_CHANCE, /* for an incident without a finding */
};

/* The incident's finding may be merged into another, or removed. */
enum bfz_conclusion bfz_investigate(struct bfz_investigation *investigation, const struct bfz_incident *incident);
/* Only the control. True if the symptom is a limit on the rate; the finding is then removed. */
bool bfz_rule_out_rate_limit(struct bfz_investigation *investigation, const struct bfz_incident *incident);
/* Names the finding after its likeliest case, saves it with that note, and announces it unless it is listed already.
 * Returns the finding that it has turned out to be. */
struct bfz_listed_finding *bfz_leave_unconfirmed(struct bfz_investigation *investigation,
                                                 const struct bfz_incident *incident, const char *note);
void bfz_announce(struct bfz_investigation *investigation, struct bfz_listed_finding *listed);
void bfz_investigation_release(struct bfz_investigation *investigation);

#endif
