#include "harness/throttle.h"

#include "platform/clock.h"
#include "platform/loop.h"

struct bfz_throttle bfz_throttle_of(const struct bfz_settings *settings)
{
    struct bfz_throttle throttle = {.after_end_us = (int64_t)settings->sleep_between_ms * 1000};
    if (settings->rate)
        throttle.between_starts_us = (int64_t)((1000000 * settings->instances + settings->rate - 1) / settings->rate);
    return throttle;
}

void bfz_throttle_note_start(struct bfz_throttle *throttle)
{
    int64_t gap_us = throttle->between_starts_us;
    if (gap_us) {
        /* A start that comes late is made up for, as far as a timer can be late. */
        int64_t earliest_us = bfz_now_us() - (gap_us < BFZ_TIMER_SLACK_US ? BFZ_TIMER_SLACK_US : 0);
        throttle->next_start_us = BFZ_MAX(throttle->next_start_us, earliest_us) + gap_us;
    }
    bfz_throttle_note_end(throttle);
}

void bfz_throttle_note_end(struct bfz_throttle *throttle)
{
    if (throttle->after_end_us)
        throttle->next_start_us = BFZ_MAX(throttle->next_start_us, bfz_now_us() + throttle->after_end_us);
}
