/* Runs the real campaign through a scenario. */
#ifndef BFZ_TESTS_SIM_PLAY_H
#define BFZ_TESTS_SIM_PLAY_H

#include "core/cases/sequence.h"
#include "device.h"
#include "record/state.h"

struct sim_outcome {
    struct sim_scenario scenario;
    struct sim_truth truth;
    struct bfz_store *store; /* for the caller to close */
    struct bfz_error error;
    enum bfz_run_state state;
    unsigned times_recorded[SIM_CASES]; /* not counting amendments */
    bool was_cut_off_while_shut; /* a run was out of time, or interrupted, in or just after a limit on the rate */
    int64_t longest_run_us;
    int64_t started_us, ended_us; /* of the last run */
};

void sim_play(const struct bfz_sequence *sequence, uint64_t seed, struct sim_outcome *outcome);

#endif
