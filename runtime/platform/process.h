/* The target that --target-cmd starts: a tree of processes, traced so that a fault in any of them is seen with its
 * stack before its sockets close, and so that the kernel ends them all however the fuzzer ends. */
#ifndef BFZ_PLATFORM_PROCESS_H
#define BFZ_PLATFORM_PROCESS_H

#include "core/basics/error.h"
#include "platform/coverage.h"
#include "platform/stack.h"

struct bfz_fault {
    enum bfz_fault_kind {
        BFZ_FAULT_NONE,
        BFZ_FAULT_SANITIZER,
        BFZ_FAULT_SIGNAL,
        BFZ_FAULT_EXIT,
        BFZ_FAULT_CANARY,
        BFZ_FAULT_HANG
    } kind;
    int code; /* the signal, or the exit status */
    struct bfz_stack stack;
};

/* Runs `command` with /bin/sh. If it `may_end`, neither an exit status nor SIGPIPE is a fault. NULL with an error. */
struct bfz_process *bfz_process_start(const char *command, bool may_end, const struct bfz_coverage *coverage,
                                      struct bfz_error *error);
/* Kills the whole tree and waits for it. The fault and the end of the output are passed on, unless NULL. */
void bfz_process_stop(struct bfz_process *process, struct bfz_fault *fault, struct bfz_buffer *output);

/* The target answers. From now on it is a fault if any part of the command fails. */
void bfz_process_set_ready(struct bfz_process *process);
/* Becomes readable at the first fault, or when the whole tree has ended. */
int bfz_process_alarm(const struct bfz_process *process);
/* Cheap enough to ask after every case. */
bool bfz_process_has_fault(const struct bfz_process *process);
bool bfz_process_has_ended_well(struct bfz_process *process);
bool bfz_process_has_ended(const struct bfz_process *process);
/* The command's, once it has ended; 0 before. */
int bfz_process_exit_status(const struct bfz_process *process);
/* Gives it the fault of not having ended, with its stack. */
void bfz_process_declare_hang(struct bfz_process *process);
/* Whether a sanitizer has begun a report and not finished it. */
bool bfz_process_is_reporting(struct bfz_process *process);
/* False where ptrace is forbidden; only the end of the first process is seen then. */
bool bfz_process_is_traced(const struct bfz_process *process);
/* Appends a pid_t for each of its threads, the oldest first. */
void bfz_process_list_threads(struct bfz_process *process, struct bfz_buffer *out);
/* The number of its threads if all wait for something, and else 0. */
size_t bfz_process_count_at_rest(struct bfz_process *process);
/* The same, after giving them a moment. */
size_t bfz_process_await_rest(struct bfz_process *process);
/* The stack of the thread that is most likely stuck: the frames that several looks at it share. */
void bfz_process_sample(struct bfz_process *process, struct bfz_stack *stack);

#endif
