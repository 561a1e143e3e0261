/* Reads stacks with libdw. */
#ifndef BFZ_PLATFORM_LINUX_UNWIND_H
#define BFZ_PLATFORM_LINUX_UNWIND_H

#include <sys/types.h>

#include "platform/stack.h"

/* Reads the stack of a thread that the calling thread traces, and that is stopped. Without libdw it stays empty. */
void bfz_stack_unwind(pid_t thread, struct bfz_stack *stack);
bool bfz_stack_can_unwind(void);

#endif
