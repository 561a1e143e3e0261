/* The time. The simulator links a virtual clock in place of the system's. */
#ifndef BFZ_PLATFORM_CLOCK_H
#define BFZ_PLATFORM_CLOCK_H

#include <stdint.h>

#define BFZ_NEVER INT64_MAX

/* For durations. */
int64_t bfz_now_us(void);
/* Since 1970. */
int64_t bfz_wall_ms(void);

/* BFZ_NEVER if that is too far off. */
static inline int64_t bfz_deadline_us(uint64_t from_now_ms)
{
    return from_now_ms > BFZ_NEVER / 2000 ? BFZ_NEVER : bfz_now_us() + (int64_t)from_now_ms * 1000;
}

#endif
