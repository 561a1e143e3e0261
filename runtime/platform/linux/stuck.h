/* Finds where a target hangs: which of its threads, and in which function. */
#ifndef BFZ_PLATFORM_LINUX_STUCK_H
#define BFZ_PLATFORM_LINUX_STUCK_H

#include "platform/process.h"

/* Remembers what its threads do while it is well. */
void bfz_stuck_note_health(struct bfz_process *process);

#endif
