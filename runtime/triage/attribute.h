/* Finds the case, or the shortest series of cases, behind a symptom, by replaying them on a fresh target. */
#ifndef BFZ_TRIAGE_ATTRIBUTE_H
#define BFZ_TRIAGE_ATTRIBUTE_H

#include "triage/experiment.h"
#include "triage/history.h"

/* True with the experiment's series. The last `likely` cases of the history are tried first. */
bool bfz_attribute(struct bfz_experiment *experiment, const struct bfz_history *history, size_t likely);

#endif
