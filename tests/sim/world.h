/* Virtual time, and threads that take turns in it. Time passes only while every thread waits, so a scenario runs the
 * same way every time, and an hour's wait costs nothing. */
#ifndef BFZ_TESTS_SIM_WORLD_H
#define BFZ_TESTS_SIM_WORLD_H

#include "core/basics/bytes.h"
#include "platform/clock.h"

typedef void sim_event_fn(void *subject, uint64_t detail);

/* Starts the clock, and forgets all events. */
void sim_world_begin(uint64_t seed);
void sim_after(int64_t delay_us, sim_event_fn *function, void *subject, uint64_t detail);
/* Lets the others run until `until_us`, or until `channel` is woken. */
void sim_wait(const void *channel, int64_t until_us);
void sim_wake(const void *channel);
/* What the event loops wait on. It is woken whenever a link or a process changes. */
extern const char sim_io;

/* From the seed. */
uint64_t sim_draw(uint64_t count);
bool sim_chance(unsigned percent);

/* Prints a line with the time, if the world is verbose. */
void sim_log(const char *format, ...) BFZ_PRINTF(1);
void sim_set_verbose(bool is_verbose);
/* Ends the program, with the seed. */
_Noreturn void sim_give_up(const char *why);

#endif
