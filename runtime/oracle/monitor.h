/* The user's health check, --monitor-cmd. */
#ifndef BFZ_ORACLE_MONITOR_H
#define BFZ_ORACLE_MONITOR_H

#include "harness/harness.h"

/* Runs it, if there is one, and adds its output. One that is cut short passes. */
bool bfz_monitor_passes(struct bfz_harness *harness, struct bfz_buffer *output);

#endif
