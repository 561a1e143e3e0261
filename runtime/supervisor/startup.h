/* The first start of a target, which shows what kind it is. */
#ifndef BFZ_SUPERVISOR_STARTUP_H
#define BFZ_SUPERVISOR_STARTUP_H

#include "harness/harness.h"

/* Starts the target if that is ours to do, and waits until it answers. A failure here is the harness's error. */
BFZ_MUST_USE bool bfz_bring_up(struct bfz_harness *harness);
/* Our server has ended well. Finds out whether it does so after any exchange. If so it is up, and is started for each
 * case from now on. */
bool bfz_serves_once(struct bfz_harness *harness);

#endif
