/* Shortens a series that shows a symptom to the cases that are needed for it. */
#ifndef BFZ_TRIAGE_REDUCE_H
#define BFZ_TRIAGE_REDUCE_H

#include "triage/experiment.h"

/* With so many rounds, a symptom that comes three times in ten is missed once in 40,000 trials. */
enum { BFZ_FLAKY_ROUNDS = 30 };

/* Returns whether the last case of the series is proven to be guilty. */
bool bfz_reduce(struct bfz_experiment *experiment);

#endif
