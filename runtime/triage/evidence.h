/* From an experiment to what a finding says. */
#ifndef BFZ_TRIAGE_EVIDENCE_H
#define BFZ_TRIAGE_EVIDENCE_H

#include "triage/experiment.h"

/* A fault that comes later than this after its case cannot be caught in the act by a probe. */
enum { BFZ_PROMPT_MS = 20 };

/* Ends its reproducer with the valid exchange, which shows what has become of the target. */
void bfz_evidence_add_probe(struct bfz_finding *finding, const struct bfz_harness *harness);
/* The experiment has just confirmed the finding's reproducer. */
void bfz_evidence_take(struct bfz_finding *finding, const struct bfz_experiment *experiment);
/* Minimises the series of a confirmed finding. True if a smaller one is confirmed, and is now its reproducer. */
bool bfz_evidence_refine(struct bfz_finding *finding, struct bfz_experiment *experiment);

#endif
