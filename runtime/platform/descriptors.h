#ifndef BFZ_PLATFORM_DESCRIPTORS_H
#define BFZ_PLATFORM_DESCRIPTORS_H

#include "core/basics/error.h"

/* Makes sure that `count` more file descriptors can be opened, raising the limit if it must. Running out later is worse
 * than an error: libevent then exits with the status of a finding, and a crash loses its stack. */
BFZ_MUST_USE bool bfz_allow_descriptors(uint64_t count, struct bfz_error *error);
/* The same for as many as it can, up to `count`. Returns how many. */
uint64_t bfz_allow_spare_descriptors(uint64_t count);
/* Raises the limit as far as this user may. */
void bfz_allow_most_descriptors(void);

#endif
