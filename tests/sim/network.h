/* A transport that leads to the scripted target. */
#ifndef BFZ_TESTS_SIM_NETWORK_H
#define BFZ_TESTS_SIM_NETWORK_H

#include "scenario.h"

/* The port of a target that runs elsewhere. */
enum { SIM_REMOTE_PORT = 1 };

/* Forgets all links. */
void sim_network_begin(const struct sim_scenario *scenario);
/* False for a handle below 0. */
bool sim_link_is_readable(intptr_t handle);

#endif
