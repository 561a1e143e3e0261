/* When the next case may start, by --rate and --sleep-between-ms. */
#ifndef BFZ_HARNESS_THROTTLE_H
#define BFZ_HARNESS_THROTTLE_H

#include "exchange/settings.h"

struct bfz_throttle {
    int64_t between_starts_us, after_end_us;
    int64_t next_start_us; /* 0 for as long as there is no limit */
};

/* For one of the run's instances. */
struct bfz_throttle bfz_throttle_of(const struct bfz_settings *settings);
void bfz_throttle_note_start(struct bfz_throttle *throttle);
void bfz_throttle_note_end(struct bfz_throttle *throttle);

#endif
