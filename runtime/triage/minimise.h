/* Makes a case smaller along its definition: fewer edits, fewer messages, shorter values. The renderer keeps its
 * lengths, checksums and tokens right. */
#ifndef BFZ_TRIAGE_MINIMISE_H
#define BFZ_TRIAGE_MINIMISE_H

#include "triage/experiment.h"

/* Does so for each case of the experiment's series. Returns whether any has become smaller. */
bool bfz_minimise(struct bfz_experiment *experiment);

#endif
