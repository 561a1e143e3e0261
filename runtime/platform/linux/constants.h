/* Reads the constants of the program that counts coverage. */
#ifndef BFZ_PLATFORM_LINUX_CONSTANTS_H
#define BFZ_PLATFORM_LINUX_CONSTANTS_H

#include "platform/process.h"

/* As bfz_process_read_constants. */
void bfz_constants_read(struct bfz_process *process, struct bfz_buffer *out);

#endif
