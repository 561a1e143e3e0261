#include "platform/linux/tracer.h"

#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/linux/process_tree.h"
#include "platform/linux/unwind.h"

static struct bfz_tracee *tracee_of(struct bfz_process *process, pid_t thread)
{
    struct bfz_tracee *tracees = (struct bfz_tracee *)process->tracees.data;
    for (size_t i = process->tracees.length / sizeof *tracees; i-- > 0;) {
        if (tracees[i].thread == thread)
            return &tracees[i];
    }
    struct bfz_tracee *added = (struct bfz_tracee *)bfz_buffer_extend(&process->tracees, sizeof *added);
    if (added)
        *added = (struct bfz_tracee){.thread = thread};
    return added;
}

static void forget(struct bfz_process *process, pid_t thread)
{
    struct bfz_tracee *tracee = tracee_of(process, thread);
    if (tracee) {
        process->tracees.length -= sizeof *tracee;
        memmove(tracee, tracee + 1, process->tracees.length - (size_t)((uint8_t *)tracee - process->tracees.data));
    }
}

/* The child that is being launched writes its id, and waits for a byte. False if there is no child. */
static bool take_hold(struct bfz_process *process)
{
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    pid_t root = 0;
    bool has_child = read(process->output[0], &root, sizeof root) == sizeof root;
    pthread_mutex_lock(&process->lock);
    process->root = root;
    process->stage = has_child ? BFZ_TREE_STARTING : BFZ_TREE_UNLAUNCHED;
    if (has_child) {
        tracee_of(process, root);
        process->is_traced = ptrace(PTRACE_SEIZE, root, 0, options) == 0;
    }
    pthread_cond_broadcast(&process->changed);
    pthread_mutex_unlock(&process->lock);
    if (has_child)
        (void)!write(process->input[1], "", 1);
    return has_child;
}

static bool is_fault_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT ||
           number == SIGTRAP || number == SIGSYS;
}

static struct bfz_fault fault_of(int status)
{
    static const char *const names[] = {
        [SIGSEGV] = "SIGSEGV", [SIGBUS] = "SIGBUS",   [SIGILL] = "SIGILL", [SIGFPE] = "SIGFPE",
        [SIGABRT] = "SIGABRT", [SIGTRAP] = "SIGTRAP", [SIGSYS] = "SIGSYS", [SIGPIPE] = "SIGPIPE",
        [SIGKILL] = "SIGKILL", [SIGTERM] = "SIGTERM"};
    struct bfz_fault fault = {.at_us = bfz_now_us()};
    if (!WIFSIGNALED(status)) {
        fault.kind = status == 0 ? BFZ_FAULT_CLEAN_EXIT : BFZ_FAULT_EXIT;
        snprintf(fault.name, sizeof fault.name, "exit status %d", WEXITSTATUS(status));
        return fault;
    }
    int number = WTERMSIG(status);
    fault.kind = number == SIGABRT ? BFZ_FAULT_ABORT : BFZ_FAULT_SIGNAL;
    if ((size_t)number < BFZ_COUNT_OF(names) && names[number])
        snprintf(fault.name, sizeof fault.name, "%s", names[number]);
    else
        snprintf(fault.name, sizeof fault.name, "signal %d", number);
    return fault;
}

static bool is_allowed_end(const struct bfz_process *process, int status)
{
    return process->plan.may_end && (WIFEXITED(status) || WTERMSIG(status) == SIGPIPE);
}

/* A worker may end in any way but by a fault. The command itself may end well, if it leaves a daemon, and before
 * the target is ready its parts may fail too. */
static bool is_faulty_end(const struct bfz_process *process, pid_t thread, int status)
{
    if (status == 0 || is_allowed_end(process, status))
        return false;
    if (thread == process->root || (WIFSIGNALED(status) && is_fault_signal(WTERMSIG(status))))
        return true;
    return process->stage == BFZ_TREE_READY && bfz_proc_is_command(thread, process->root);
}

static void judge_end(struct bfz_process *process, pid_t thread, int status, bool can_unwind)
{
    if (!bfz_tree_takes_faults(process) || !is_faulty_end(process, thread, status))
        return;
    /* The thread that called exit() has the stack, and is yet to come. */
    if (can_unwind && WIFEXITED(status) && bfz_proc_is_taken_along(thread))
        return;
    struct bfz_fault fault = fault_of(status);
    fault.is_survived = !bfz_proc_is_command(thread, process->root);
    if (can_unwind && !bfz_proc_is_shell(thread))
        bfz_stack_unwind(thread, &fault.stack);
    bfz_tree_note_fault(process, &fault);
}

/* Of the threads that a signal ends, the one that was given it has the stack. */
static bool is_cause(const struct bfz_tracee *tracee, int status)
{
    return !WIFSIGNALED(status) || WTERMSIG(status) == SIGKILL || !tracee || tracee->signal == WTERMSIG(status);
}

/* Returns the signal to pass on, or -1 to leave the thread stopped as job control would. */
static int handle_stop(struct bfz_process *process, pid_t thread, int status)
{
    struct bfz_tracee *tracee = tracee_of(process, thread);
    int number = WSTOPSIG(status);
    unsigned long detail = 0;
    ptrace(PTRACE_GETEVENTMSG, thread, 0, &detail);
    switch (status >> 16) {
    case 0:
        if (number == SIGSTOP && thread == process->sampled) {
            bfz_stack_unwind(thread, &process->sample);
            process->sampled = 0;
            pthread_cond_broadcast(&process->changed);
            return 0;
        }
        if (tracee)
            tracee->signal = number;
        return number;
    case PTRACE_EVENT_STOP:
        return number == SIGTRAP ? 0 : -1;
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        /* The new thread may have come and gone already, and its id be another's. */
        if (waitid(P_PID, (id_t)detail, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) == 0)
            tracee_of(process, (pid_t)detail);
        return 0;
    case PTRACE_EVENT_EXEC:
        if ((pid_t)detail != thread)
            forget(process, (pid_t)detail);
        if (bfz_proc_is_canary(thread))
            bfz_tree_note_fault(
                process, &(struct bfz_fault){.kind = BFZ_FAULT_CANARY, .at_us = bfz_now_us(), .is_survived = true});
        return 0;
    case PTRACE_EVENT_EXIT:
        if (is_cause(tracee, (int)detail))
            judge_end(process, thread, (int)detail, true);
        return 0;
    default:
        return 0;
    }
}

void *bfz_tracer_run(void *data)
{
    struct bfz_process *process = data;
    int last_status = 0;
    if (!take_hold(process))
        return NULL;
    /* Other threads have children too: the user's commands, and the targets of other instances. */
    int own = __WALL | (process->is_traced ? __WNOTHREAD : 0);
    idtype_t which = process->is_traced ? P_ALL : P_PID;
    /* The lock is taken before a thread is reaped, so that no signal goes to an id that has been given up. */
    for (siginfo_t next; waitid(which, (id_t)process->root, &next, WEXITED | WNOWAIT | own) == 0;) {
        int status = 0;
        pid_t thread = next.si_pid;
        pthread_mutex_lock(&process->lock);
        if (thread == process->root && !process->is_traced)
            kill(-thread, SIGKILL);
        if (waitpid(thread, &status, WNOHANG | own) != thread) {
            /* It was killed between the two calls, and will be back. */
        } else if (WIFSTOPPED(status)) {
            long passed = handle_stop(process, thread, status);
            if (process->stage == BFZ_TREE_STOPPING)
                kill(thread, SIGKILL);
            ptrace(passed < 0 ? PTRACE_LISTEN : PTRACE_CONT, thread, 0, BFZ_MAX(passed, 0));
        } else {
            last_status = status;
            if (thread == process->root || is_cause(tracee_of(process, thread), status))
                judge_end(process, thread, status, false);
            forget(process, thread);
            if (thread == process->root && WIFEXITED(status))
                process->exit_status = WEXITSTATUS(status);
            if (thread == process->root)
                process->is_root_gone = true;
        }
        pthread_mutex_unlock(&process->lock);
    }
    pthread_mutex_lock(&process->lock);
    struct bfz_fault last = fault_of(last_status);
    if (!is_allowed_end(process, last_status))
        bfz_tree_note_fault(process, &last);
    atomic_store(&process->has_ended, true);
    eventfd_write(process->wakeup, 1);
    pthread_mutex_unlock(&process->lock);
    return NULL;
}
