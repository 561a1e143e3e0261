/* Telling whether the target is well, and getting it back when it is not. */
#ifndef BFZ_SUPERVISOR_RECOVERY_H
#define BFZ_SUPERVISOR_RECOVERY_H

#include "harness/harness.h"
#include "oracle/symptom.h"

/* Has the oracles look at the target. True with the symptom; the target is then down. */
bool bfz_examine(struct bfz_harness *harness, enum bfz_depth depth, struct bfz_symptom *symptom);
/* Restarts the target if it can, and waits for it as long as the settings say. False if it is not back. */
BFZ_MUST_USE bool bfz_recover(struct bfz_harness *harness);

#endif
