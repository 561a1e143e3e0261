/* Tells a limit on the rate from a defect: valid exchanges alone bring it about, and it ends by itself. */
#ifndef BFZ_TRIAGE_CONTROL_H
#define BFZ_TRIAGE_CONTROL_H

#include "triage/experiment.h"

/* `messages` is how many the target had got when it stopped answering. If true, such outages are excused from now on.
 */
bool bfz_is_rate_limit(struct bfz_experiment *experiment, uint64_t messages);

#endif
