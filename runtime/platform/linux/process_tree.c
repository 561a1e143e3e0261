#include "platform/linux/process_tree.h"

#include <sched.h>
#include <sys/eventfd.h>

#include "platform/clock.h"

bool bfz_tree_takes_faults(const struct bfz_process *process)
{
    enum bfz_fault_kind kind = process->fault.kind;
    bool is_open = kind == BFZ_FAULT_NONE || kind == BFZ_FAULT_REPORT_BEGUN || kind == BFZ_FAULT_REPORT;
    return is_open && process->stage != BFZ_TREE_STOPPING;
}

void bfz_tree_note_fault(struct bfz_process *process, const struct bfz_fault *fault)
{
    if (!bfz_tree_takes_faults(process))
        return;
    process->fault = *fault;
    atomic_store(&process->has_new_fault, true);
    eventfd_write(process->wakeup, 1);
}

void bfz_tree_list_threads(struct bfz_process *process, struct bfz_buffer *out)
{
    pthread_mutex_lock(&process->lock);
    BFZ_EACH (struct bfz_tracee, tracee, process->tracees)
        bfz_buffer_append(out, &tracee->thread, sizeof tracee->thread);
    pthread_mutex_unlock(&process->lock);
}

/* The tracer has the lock only while a thread is stopped for it, and must not wait for us. So the lock is only tried,
 * and is not held while /proc is read. */
static size_t count_at_rest(struct bfz_process *process)
{
    size_t count = 0;
    for (size_t seen = 0; pthread_mutex_trylock(&process->lock) == 0; seen++) {
        size_t now = BFZ_LENGTH(struct bfz_tracee, process->tracees);
        pid_t newest_unseen = seen < now ? BFZ_AT(struct bfz_tracee, process->tracees, now - 1 - seen)->thread : 0;
        pthread_mutex_unlock(&process->lock);
        if (seen > 0 && now != count)
            return 0;
        count = now;
        if (seen == count)
            return count;
        if (bfz_proc_is_busy(newest_unseen))
            return 0;
    }
    return 0;
}

size_t bfz_tree_count_at_rest(struct bfz_process *process, int64_t patience_us)
{
    int64_t until_us = bfz_now_us() + patience_us;
    size_t count = count_at_rest(process);
    while (count == 0 && bfz_now_us() < until_us) {
        sched_yield();
        count = count_at_rest(process);
    }
    return count;
}
