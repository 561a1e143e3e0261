/* What must hold after any scenario. */
#ifndef BFZ_TESTS_SIM_RULES_H
#define BFZ_TESTS_SIM_RULES_H

#include "play.h"

/* False with the first rule that is broken. */
bool sim_check(const struct sim_outcome *outcome, struct bfz_error *broken);

#endif
