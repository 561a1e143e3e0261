/* How a thread waits. This is the only code that turns an event loop: what happens at the same time, as cases in flight
 * do, runs in callbacks, and what happens in order, as triage does, is plain code that waits here. */
#ifndef BFZ_HARNESS_WAITER_H
#define BFZ_HARNESS_WAITER_H

#include <stdatomic.h>

#include "core/basics/error.h"
#include "platform/clock.h"
#include "platform/loop.h"
#include "platform/threads.h"

/* Why all of a command's threads must stop. */
enum bfz_halt { BFZ_NO_HALT, BFZ_HALT_INTERRUPTED, BFZ_HALT_FAILED };

enum { BFZ_TICK_US = 100000 };

struct bfz_waiter {
    struct bfz_loop *loop;
    struct bfz_error *error;
    _Atomic enum bfz_halt *halt;
    struct bfz_mutex *lock;   /* with several instances: the thread holds it except while it waits */
    int64_t deadline_us;      /* of the whole command */
    struct bfz_timer *ticker; /* it ends any wait for an event, so that what other threads change is seen */
    bfz_event_fn *on_tick;    /* NULL, or called at each tick with the lock held */
    void *tick_context;
};

/* It must not move. Release it either way. */
BFZ_MUST_USE bool bfz_waiter_init(struct bfz_waiter *waiter, _Atomic enum bfz_halt *halt, struct bfz_error *error);
void bfz_waiter_release(struct bfz_waiter *waiter);

/* Whether the run is interrupted or has failed, whatever the time. */
static inline bool bfz_is_halted(const struct bfz_waiter *waiter)
{
    return *waiter->halt != BFZ_NO_HALT || bfz_failed(waiter->error);
}

/* Once this holds, every wait returns at once. */
static inline bool bfz_must_stop(const struct bfz_waiter *waiter)
{
    return bfz_is_halted(waiter) || (waiter->deadline_us != BFZ_NEVER && bfz_now_us() >= waiter->deadline_us);
}

static inline void bfz_waiter_lock(const struct bfz_waiter *waiter)
{
    if (waiter->lock)
        bfz_mutex_lock(waiter->lock);
}

static inline void bfz_waiter_unlock(const struct bfz_waiter *waiter)
{
    if (waiter->lock)
        bfz_mutex_unlock(waiter->lock);
}

/* Runs the callbacks of the next events, or returns at about `until_us`. They run without the lock. */
void bfz_wait_for_event(struct bfz_waiter *waiter, int64_t until_us);
/* Waits until `until_us`, to within microseconds, or until `is_over` holds; that may be NULL. */
void bfz_wait_until(struct bfz_waiter *waiter, int64_t until_us, bool (*is_over)(void *context), void *context);
/* For what announces itself by no event: when to look again, the later the more time has gone by since `since_us`. */
int64_t bfz_back_off_us(int64_t since_us);

static inline void bfz_pause_until(struct bfz_waiter *waiter, int64_t until_us)
{
    bfz_wait_until(waiter, until_us, NULL, NULL);
}

#endif
