/* After a failure: which of the latest cases can have caused it, and what becomes of each. */
#ifndef BFZ_CAMPAIGN_BLAME_H
#define BFZ_CAMPAIGN_BLAME_H

#include "campaign/source.h"
#include "campaign/worklist.h"
#include "triage/findings.h"

struct bfz_blame {
    struct bfz_harness *harness;
    struct bfz_worklist *work;
    struct bfz_source *source;
    bool was_isolating; /* the last case ran by itself, with a probe after it */
};

enum bfz_rerun { BFZ_AS_BEFORE, BFZ_IN_ISOLATION };

/* Whether only one case was in flight. */
bool bfz_blame_was_one_by_one(const struct bfz_blame *blame);
/* Puts the suspects in the order of their starts. */
void bfz_blame_sort(struct bfz_blame *blame);
/* How many of the history's latest cases can have set off a fault that came at once. */
size_t bfz_blame_likely_count(const struct bfz_blame *blame);
/* The likeliest suspect for a symptom of that kind; NULL if none has reached the target. */
struct bfz_suspect *bfz_blame_likeliest(const struct bfz_blame *blame, enum bfz_finding_kind kind);
/* Its case; else the last that passed; else the probe. */
void bfz_blame_likeliest_case(const struct bfz_blame *blame, enum bfz_finding_kind kind, struct bfz_case *out);
/* Gives a finding what is known before any trial: the likely cases, and what they sent. */
void bfz_blame_list_suspects(const struct bfz_blame *blame, struct bfz_finding *finding);
/* Records the case as guilty. `dialogue` serves unless the case is a suspect that has reached the target. */
void bfz_blame_convict(struct bfz_blame *blame, struct bfz_listed_finding *listed, bfz_case_ref ref,
                       const struct bfz_dialogue *dialogue);
/* Every suspect that is left runs again. In isolation the likely cases do too, to find a guilty one. */
void bfz_blame_retry_suspects(struct bfz_blame *blame, enum bfz_rerun rerun);

#endif
