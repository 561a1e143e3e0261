/* The insides of a process. process.c owns it, tracer.c follows its threads, output.c reads what it prints, and
 * stuck.c finds where it hangs. */
#ifndef BFZ_PLATFORM_LINUX_TRACER_H
#define BFZ_PLATFORM_LINUX_TRACER_H

#include <pthread.h>
#include <stdatomic.h>

#include "platform/linux/proc.h"
#include "platform/process.h"
#include "platform/tail.h"
#include "platform/threads.h"

struct bfz_tracee {
    pid_t thread;
    int signal;                                 /* the last that it was given */
    struct bfz_activity when_well, before, now; /* for stuck.c */
};

struct bfz_process {
    int input[2], output[2]; /* the target's ends are input[0] and output[1] */
    int alarm, quit;         /* eventfds */
    struct bfz_thread tracer, reader;
    bool may_end, has_tracer, has_reader;
    atomic_bool has_fault, has_ended;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t changed;
    pid_t root; /* 0 until it is started, -1 if it cannot be */
    int exit_status;
    bool is_traced, is_ready, is_root_gone, is_stopping;
    struct bfz_buffer tracees;
    struct bfz_fault fault;
    pid_t sampled; /* a thread whose stack is wanted in `sample` */
    struct bfz_stack sample;
    struct bfz_tail tail;
};

/* The two threads. */
void *bfz_tracer_run(void *data);
void *bfz_output_run(void *data);
/* With the lock held. Only the first fault counts, but any replaces a sanitizer's, which says less. */
void bfz_process_note_fault(struct bfz_process *process, const struct bfz_fault *fault);
/* Remembers what its threads do while it is well. */
void bfz_stuck_note_health(struct bfz_process *process);

#endif
