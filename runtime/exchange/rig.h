/* All that `check`, `replay` and `run` need to talk to a target: the event loop, the target itself, and one
 * exchange for doing a thing at a time. */
#ifndef BFZ_EXCHANGE_RIG_H
#define BFZ_EXCHANGE_RIG_H

#include <event2/event.h>
#include <pthread.h>

#include "core/reply/reply.h"
#include "exchange/pace.h"
#include "exchange/settings.h"
#include "platform/clock.h"
#include "platform/coverage.h"
#include "record/dialogue.h"
#include "transport/transport.h"

/* A message for the user, without a line end. */
typedef void bfz_notice_fn(void *context, const char *text);

enum { BFZ_STOP_SIGNALS = 3, BFZ_TICK_US = 100000 };

struct bfz_rig {
    const struct bfz_protocol *protocol;
    const struct bfz_settings *settings;
    bfz_notice_fn *notice;
    void *notice_context;
    pthread_mutex_t *lock;  /* with several instances: held by a rig's thread except while it waits */
    struct bfz_error error; /* our own failure, which ends the command */
    bool is_interrupted;
    int64_t deadline_us;
    int64_t next_start_us; /* by --rate and --sleep-between-ms */

    struct event_base *base;
    struct event *signals[BFZ_STOP_SIGNALS];
    struct event *waker;
    struct bfz_buffer url, command; /* with {port} filled in */
    struct bfz_endpoint endpoint;
    struct bfz_renderer *renderer;
    struct bfz_workspace workspace;
    struct bfz_reader reader;
    struct bfz_variables variables; /* as each case starts with them */
    struct bfz_pace pace;
    struct bfz_exchange *exchange;

    struct bfz_coverage coverage; /* open only with --feedback coverage */
    struct bfz_process *process;
    size_t resting_threads, fewest_threads; /* its own: after the last case, and after any; 0 if not known */
    struct event *alarm;
    bool is_per_case;                   /* each exchange starts a process of its own, and waits for its end */
    struct bfz_exchange *owner;         /* the exchange that started this one */
    bool stays_after_case;              /* such a process does not end even after a valid exchange */
    bool is_known_to_last;              /* the target does not end after a valid exchange */
    bool is_hurried;                    /* a hang need not be given the full timeout */
    bool is_up;                         /* it has answered since it was last started or lost */
    bool is_fresh;                      /* and has had no case since */
    bool probe_answers;                 /* the valid exchange gets a reply, so that silence to it means something */
    struct bfz_dialogue probe_dialogue; /* from when it last came up */
};

/* On failure, as from every function on a rig, the cause is in `rig->error`. Release the rig either way. */
BFZ_MUST_USE bool bfz_rig_init(struct bfz_rig *rig, const struct bfz_protocol *protocol,
                               const struct bfz_settings *settings, bfz_notice_fn *notice, void *notice_context);
/* Has Ctrl-C and its like set `is_interrupted`. Only one rig can. */
BFZ_MUST_USE bool bfz_rig_catch_signals(struct bfz_rig *rig);
void bfz_rig_release(struct bfz_rig *rig);
/* Fills in {port} with a free one, and resolves the target. */
BFZ_MUST_USE bool bfz_rig_aim(struct bfz_rig *rig);
void bfz_rig_notice(struct bfz_rig *rig, const char *format, ...) BFZ_PRINTF(2);
/* The longest message that can be sent. */
size_t bfz_rig_max_bytes(const struct bfz_rig *rig);

static inline bool bfz_rig_must_stop(const struct bfz_rig *rig)
{
    return rig->is_interrupted || bfz_failed(&rig->error) ||
           (rig->deadline_us != BFZ_NEVER && bfz_now_us() >= rig->deadline_us);
}

/* An event callback that only ends the turn. */
void bfz_rig_wake(evutil_socket_t fd, short events, void *unused);
static inline void bfz_rig_lock(const struct bfz_rig *rig)
{
    if (rig->lock)
        pthread_mutex_lock(rig->lock);
}

static inline void bfz_rig_unlock(const struct bfz_rig *rig)
{
    if (rig->lock)
        pthread_mutex_unlock(rig->lock);
}

/* Whether we can reach the target at will, and so tell whether it lives. */
static inline bool bfz_rig_can_probe(const struct bfz_rig *rig)
{
    return rig->endpoint.transport->role == BFZ_CONNECTS || rig->is_per_case;
}

/* Whether only one case can be in flight. */
static inline bool bfz_rig_is_exclusive(const struct bfz_rig *rig)
{
    return rig->is_per_case || rig->endpoint.is_exclusive;
}

/* Adds `text` with `value` in place of each `hole`. */
void bfz_fill_in(struct bfz_buffer *out, const char *text, const char *hole, const char *value);
/* Whether the target's process has failed. */
bool bfz_rig_has_fault(const struct bfz_rig *rig);
/* An event that calls `callback`, without the lock, every BFZ_TICK_US. NULL when memory runs out. */
struct event *bfz_rig_every_tick(struct bfz_rig *rig, event_callback_fn callback, void *data);
/* Runs the event loop until something has happened, or `until_us` at the latest. */
void bfz_rig_turn(struct bfz_rig *rig, int64_t until_us);
/* Waits until `until_us`, unless the rig must stop, or `fd` (which may be -1) becomes readable. */
void bfz_rig_wait(struct bfz_rig *rig, int fd, int64_t until_us);
/* For what announces itself by no event: waits a little, the longer the more time has gone by since `since_us`. */
void bfz_rig_back_off(struct bfz_rig *rig, int fd, int64_t since_us);
/* Moves the time of the next start on, when an exchange starts or ends. */
void bfz_rig_pace_start(struct bfz_rig *rig);
void bfz_rig_pace_end(struct bfz_rig *rig);

#endif
