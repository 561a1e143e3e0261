/* Valid exchanges, and what they tell of the target. */
#ifndef BFZ_HARNESS_PROBE_H
#define BFZ_HARNESS_PROBE_H

#include "harness/harness.h"

/* Makes the valid exchange of a path into `out`. */
void bfz_valid_case(uint32_t path, struct bfz_case *out);
bool bfz_probe_expects_reply(const struct bfz_protocol *protocol);
/* Whether a probe that went like this shows a living target. */
bool bfz_probe_passed(const struct bfz_exchange *probe);
/* Whether a valid exchange got as far as its path did at the start. */
bool bfz_path_works(const struct bfz_exchange *valid);
struct bfz_exchange *bfz_send_valid(struct bfz_harness *harness, uint32_t path, enum bfz_patience patience);
/* The same for the definition's `probe`. */
struct bfz_exchange *bfz_probe(struct bfz_harness *harness, enum bfz_patience patience);
/* How long a probe is awaited that may be lost, so that a short outage does not pass meanwhile. */
int64_t bfz_datagram_wait_us(const struct bfz_harness *harness);
/* Where messages can be lost, sends a few probes with short waits, until one is answered. Returns whether one was. */
bool bfz_probe_until_answered(struct bfz_harness *harness);

/* Tries a path unmutated, and learns whether it gets a reply, and whether closing the sending side costs that.
 * Returns the exchange of the way that works best. */
struct bfz_exchange *bfz_calibrate(struct bfz_harness *harness, uint32_t path);
/* The same, and learns too whether closing it changes the reply. */
struct bfz_exchange *bfz_calibrate_closely(struct bfz_harness *harness, uint32_t path);
/* Finds out whether the target drops a message whose $case it has seen. */
void bfz_test_replay_guard(struct bfz_harness *harness);

#endif
