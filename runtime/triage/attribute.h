/* Finds cases of a history that show a symptom again on a fresh target. Each is true with the experiment's series. */
#ifndef BFZ_TRIAGE_ATTRIBUTE_H
#define BFZ_TRIAGE_ATTRIBUTE_H

#include "triage/experiment.h"

/* Tries the last `likely` cases, and looks at the target after each. */
bool bfz_attribute_to_likely(struct bfz_experiment *experiment, struct bfz_cases history, size_t likely);
/* For a symptom that came late, has a cause further back, or does not come every time. */
bool bfz_attribute_further(struct bfz_experiment *experiment, struct bfz_cases history, size_t likely);

#endif
