/* The steps of every start of the target, the first and the later ones. */
#ifndef BFZ_SUPERVISOR_RESTART_H
#define BFZ_SUPERVISOR_RESTART_H

#include "harness/harness.h"

bool bfz_can_restart(const struct bfz_harness *harness);
/* Stops the target, does all that the settings have for restarting it, and starts it. It does not wait for an answer.
 * False if any of that failed. */
bool bfz_restart(struct bfz_harness *harness);
/* Runs the after_start hook once the target accepts, since it may be what makes the target answer. True if it did. */
bool bfz_run_start_hook(struct bfz_harness *harness, const struct bfz_exchange *probe, bool *has_run);
/* The last valid exchange has shown that the target is up. */
void bfz_note_up(struct bfz_harness *harness);
/* Whether a valid exchange got to the target, or would have, and failed in a way that waiting does not mend. */
bool bfz_is_rejected(const struct bfz_exchange *probe);
/* These set the harness's error, and return false. The second stops the target, and shows what it printed. */
bool bfz_fail_unanswered(struct bfz_harness *harness, const char *why);
bool bfz_fail_to_start(struct bfz_harness *harness);

#endif
