/* Reads what the target prints, on a thread of its own so that the target never waits for the event loop. */
#ifndef BFZ_PLATFORM_LINUX_OUTPUT_H
#define BFZ_PLATFORM_LINUX_OUTPUT_H

/* The thread, which is given a struct bfz_process. It ends with the output, or soon after `quit` is written. */
void *bfz_output_run(void *data);

#endif
