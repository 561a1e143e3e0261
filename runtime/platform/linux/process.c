#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/linux/launch.h"
#include "platform/linux/tracer.h"

void bfz_process_note_fault(struct bfz_process *process, const struct bfz_fault *fault)
{
    if (process->fault.kind > BFZ_FAULT_SANITIZER || process->is_stopping ||
        (process->may_end && (fault->kind == BFZ_FAULT_EXIT || fault->code == SIGPIPE)))
        return;
    process->fault = *fault;
    atomic_store(&process->has_fault, true);
    eventfd_write(process->alarm, 1);
}

static void close_file(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

static bool launch(struct bfz_process *process, const char *command, const struct bfz_coverage *coverage,
                   struct bfz_error *error)
{
    process->alarm = eventfd(0, EFD_CLOEXEC);
    process->quit = eventfd(0, EFD_CLOEXEC);
    if (process->alarm < 0 || process->quit < 0 || pipe2(process->input, O_CLOEXEC) != 0 ||
        pipe2(process->output, O_CLOEXEC) != 0)
        return bfz_fail(error, "cannot start the target: %s", strerror(errno));
    process->has_tracer = bfz_thread_start(&process->tracer, bfz_tracer_run, process, error);
    bool is_launched = process->has_tracer && bfz_launch(&(struct bfz_launch){command, process->may_end, coverage,
                                                                              process->input[0], process->output[1]},
                                                         error);
    close_file(&process->input[0]);
    close_file(&process->output[1]);
    pthread_mutex_lock(&process->lock);
    while (process->has_tracer && process->root == 0)
        pthread_cond_wait(&process->changed, &process->lock);
    pthread_mutex_unlock(&process->lock);
    process->has_reader = is_launched && bfz_thread_start(&process->reader, bfz_output_run, process, error);
    return process->has_reader;
}

struct bfz_process *bfz_process_start(const char *command, bool may_end, const struct bfz_coverage *coverage,
                                      struct bfz_error *error)
{
    struct bfz_process *process = malloc(sizeof *process);
    if (!process) {
        bfz_fail_memory(error);
        return NULL;
    }
    *process = (struct bfz_process){.may_end = may_end,
                                    .input = {-1, -1},
                                    .output = {-1, -1},
                                    .alarm = -1,
                                    .quit = -1,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
    if (launch(process, command, coverage, error))
        return process;
    bfz_process_stop(process, NULL, NULL);
    return NULL;
}

void bfz_process_stop(struct bfz_process *process, struct bfz_fault *fault, struct bfz_buffer *output)
{
    if (!process)
        return;
    pthread_mutex_lock(&process->lock);
    process->is_stopping = true;
    if (process->root > 0 && !process->is_root_gone)
        kill(-process->root, SIGKILL);
    BFZ_EACH (struct bfz_tracee, tracee, process->tracees)
        kill(tracee->thread, SIGKILL);
    pthread_mutex_unlock(&process->lock);
    if (process->has_tracer)
        bfz_thread_join(&process->tracer);
    if (process->has_reader) {
        eventfd_write(process->quit, 1);
        bfz_thread_join(&process->reader);
    }
    if (fault)
        *fault = process->fault;
    if (output)
        bfz_buffer_add(output, bfz_buffer_bytes(&process->tail.text));
    int *files[] = {&process->input[0],  &process->input[1], &process->output[0],
                    &process->output[1], &process->alarm,    &process->quit};
    for (size_t i = 0; i < BFZ_COUNT_OF(files); i++)
        close_file(files[i]);
    bfz_buffer_release(&process->tracees);
    bfz_buffer_release(&process->tail.text);
    free(process);
}

void bfz_process_set_ready(struct bfz_process *process)
{
    pthread_mutex_lock(&process->lock);
    process->is_ready = true;
    pthread_mutex_unlock(&process->lock);
    bfz_stuck_note_health(process);
}

int bfz_process_alarm(const struct bfz_process *process)
{
    return process->alarm;
}

bool bfz_process_has_fault(const struct bfz_process *process)
{
    return atomic_load(&process->has_fault);
}

bool bfz_process_has_ended(const struct bfz_process *process)
{
    return atomic_load(&process->has_ended);
}

int bfz_process_exit_status(const struct bfz_process *process)
{
    return bfz_process_has_ended(process) ? process->exit_status : 0;
}

bool bfz_process_has_ended_well(struct bfz_process *process)
{
    pthread_mutex_lock(&process->lock);
    bool has_ended_well = process->fault.kind == BFZ_FAULT_EXIT && process->fault.code == 0;
    pthread_mutex_unlock(&process->lock);
    return has_ended_well;
}

bool bfz_process_is_reporting(struct bfz_process *process)
{
    pthread_mutex_lock(&process->lock);
    bool is_reporting = process->tail.report == BFZ_REPORTING && process->fault.kind == BFZ_FAULT_SANITIZER;
    pthread_mutex_unlock(&process->lock);
    return is_reporting;
}

bool bfz_process_is_traced(const struct bfz_process *process)
{
    return process->is_traced;
}

void bfz_process_list_threads(struct bfz_process *process, struct bfz_buffer *out)
{
    pthread_mutex_lock(&process->lock);
    BFZ_EACH (struct bfz_tracee, tracee, process->tracees)
        bfz_buffer_append(out, &tracee->thread, sizeof tracee->thread);
    pthread_mutex_unlock(&process->lock);
}

size_t bfz_process_count_at_rest(struct bfz_process *process)
{
    /* The tracer has the lock only while a thread is stopped for it, and must not wait for us. */
    for (size_t left = SIZE_MAX, count = 0; pthread_mutex_trylock(&process->lock) == 0;) {
        size_t now = BFZ_LENGTH(struct bfz_tracee, process->tracees);
        bool has_changed = count && now != count;
        left = BFZ_MIN(left, count = now);
        pid_t next = left ? BFZ_AT(struct bfz_tracee, process->tracees, --left)->thread : 0;
        pthread_mutex_unlock(&process->lock);
        if (has_changed || (next && bfz_proc_is_busy(next)))
            break;
        if (!next)
            return count;
    }
    return 0;
}

size_t bfz_process_await_rest(struct bfz_process *process)
{
    enum { MOST_US = 2000 };
    size_t count;
    for (int64_t until_us = bfz_now_us() + MOST_US;
         !(count = bfz_process_count_at_rest(process)) && bfz_now_us() < until_us;)
        sched_yield();
    return count;
}

void bfz_process_declare_hang(struct bfz_process *process)
{
    struct bfz_fault fault = {.kind = BFZ_FAULT_HANG};
    bfz_process_sample(process, &fault.stack);
    pthread_mutex_lock(&process->lock);
    if (!bfz_process_has_ended(process))
        bfz_process_note_fault(process, &fault);
    pthread_mutex_unlock(&process->lock);
}
