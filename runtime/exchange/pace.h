/* What a run learns about how its target answers, so that it waits no longer than it must. */
#ifndef BFZ_EXCHANGE_PACE_H
#define BFZ_EXCHANGE_PACE_H

#include "core/basics/bytes.h"

struct bfz_request_pace {
    int64_t peak_us, mean_us; /* of its replies */
    int64_t fastest_case_us;
    bool is_known;  /* it has been answered, or tried unmutated */
    bool is_mute;   /* even unmutated it gets no reply */
    bool keep_open; /* closing the sending side costs its reply */
};

struct bfz_pace {
    struct bfz_request_pace *requests;
    int64_t least_us;     /* the shortest wait; it shrinks as silences turn out to be just that */
    unsigned eagerness;   /* for how many more datagrams the probe goes out right behind */
    bool out_of_order;    /* a reply has come after that of the probe behind it */
    bool repeats_replies; /* a datagram has come unasked, so sockets cannot serve again */
    bool relistens;       /* the target refuses connections for a moment even after a valid exchange */
};

BFZ_MUST_USE bool bfz_pace_init(struct bfz_pace *pace, uint32_t request_count);
void bfz_pace_release(struct bfz_pace *pace);
void bfz_pace_note_reply(struct bfz_pace *pace, uint32_t request, int64_t latency_us);
/* A message got no reply, and the target lives. */
void bfz_pace_note_silence(struct bfz_pace *pace);
/* How long a reply is worth waiting for. */
int64_t bfz_pace_wait_us(const struct bfz_pace *pace, uint32_t request);
/* How long after a datagram its probe goes out. */
int64_t bfz_pace_probe_delay_us(const struct bfz_pace *pace, uint32_t request);

#endif
