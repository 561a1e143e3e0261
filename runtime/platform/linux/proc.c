#include "platform/linux/proc.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/cases/catalog.h"

enum { TEXT_BYTES = 4096 };

/* The start of a file, with zeros after it. */
static void read_start(pid_t thread, const char *name, char text[TEXT_BYTES])
{
    snprintf(text, TEXT_BYTES, "/proc/%d/%s", thread, name);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    memset(text, 0, TEXT_BYTES);
    if (file >= 0) {
        (void)!read(file, text, TEXT_BYTES - 1);
        close(file);
    }
}

/* What follows the name in `stat`: " S 123 ...", the state and the parent. */
static const char *state_of(pid_t thread, char text[TEXT_BYTES])
{
    read_start(thread, "stat", text);
    const char *end_of_name = strrchr(text, ')');
    return end_of_name ? end_of_name + 1 : " ? 0";
}

bool bfz_proc_is_busy(pid_t thread)
{
    char text[TEXT_BYTES];
    return strchr("RDt", state_of(thread, text)[1]) != NULL;
}

static const char *value_of(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    return found ? found + strlen(label) : "";
}

static bool is_call_for_work(long call)
{
    /* Newer architectures lack the older calls. */
    static const long calls[] = {
#ifdef SYS_poll
        SYS_poll,    SYS_epoll_wait,
#endif
#ifdef SYS_select
        SYS_select,
#endif
#ifdef SYS_accept
        SYS_accept,
#endif
        SYS_accept4, SYS_epoll_pwait, SYS_ppoll,         SYS_pselect6,       SYS_futex,
        SYS_wait4,   SYS_waitid,      SYS_rt_sigsuspend, SYS_rt_sigtimedwait};
    bool is_listed = false;
    for (size_t i = 0; i < BFZ_COUNT_OF(calls); i++)
        is_listed |= call == calls[i];
    return is_listed;
}

/* `text` is "running", or the call's number, its six arguments and the stack pointer. */
static void read_wait(pid_t thread, const char *text, struct bfz_activity *activity)
{
    enum { CONTENDED = 2, HOLDER_AT = 8 };
    char *rest;
    unsigned long arguments[6];
    long call = strtol(text, &rest, 10);
    if (rest == text || call < 0)
        return;
    for (size_t i = 0; i < BFZ_COUNT_OF(arguments); i++)
        arguments[i] = strtoul(rest, &rest, 16);
    activity->stack_at = strtoul(rest, NULL, 16);
    if (call == SYS_futex && (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && arguments[2] == CONTENDED) {
        struct iovec theirs = {(void *)(arguments[0] + HOLDER_AT), sizeof activity->holder};
        process_vm_readv(thread, &(struct iovec){&activity->holder, sizeof activity->holder}, 1, &theirs, 1, 0);
        activity->wait = BFZ_WAITS_FOR_LOCK;
    } else if (call == SYS_nanosleep || call == SYS_clock_nanosleep) {
        activity->wait = BFZ_WAITS_FOR_TIME;
    } else if (is_call_for_work(call) || (call == SYS_read && arguments[0] == STDIN_FILENO)) {
        activity->wait = BFZ_WAITS_FOR_WORK;
    }
}

struct bfz_activity bfz_proc_activity(pid_t thread)
{
    char text[TEXT_BYTES];
    read_start(thread, "status", text);
    struct bfz_activity activity = {.state = *value_of(text, "\nState:\t"),
                                    .sleeps = strtoul(value_of(text, "\nvoluntary_ctxt_switches:"), NULL, 10)};
    read_start(thread, "syscall", text);
    read_wait(thread, text, &activity);
    return activity;
}

bool bfz_proc_is_taken_along(pid_t thread)
{
    char text[TEXT_BYTES];
    read_start(thread, "syscall", text);
    if (!*text || strtol(text, NULL, 10) == SYS_exit_group)
        return false;
    /* A 32-bit program has other numbers for its calls. */
    read_start(thread, "status", text);
    return strtol(value_of(text, "\nThreads:"), NULL, 10) > 1;
}

bool bfz_proc_is_shell(pid_t thread)
{
    static const char *const shells[] = {"/sh", "/dash", "/bash", "/ksh", "/zsh", "/busybox"};
    char link[TEXT_BYTES];
    char path[TEXT_BYTES] = {0};
    snprintf(link, sizeof link, "/proc/%d/exe", thread);
    const char *name = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    for (size_t i = 0; name && i < BFZ_COUNT_OF(shells); i++) {
        if (strcmp(name, shells[i]) == 0)
            return true;
    }
    return false;
}

bool bfz_proc_is_command(pid_t thread, pid_t root)
{
    char text[TEXT_BYTES];
    while (thread != root) {
        thread = (pid_t)strtol(state_of(thread, text) + strlen(" S"), NULL, 10);
        if (thread == getpid())
            return true;
        if (!bfz_proc_is_shell(thread))
            return false;
    }
    return true;
}

bool bfz_proc_is_canary(pid_t thread)
{
    static const char words[] = BFZ_CANARY_COMMAND "\0" BFZ_CANARY_WORD;
    char text[TEXT_BYTES];
    read_start(thread, "cmdline", text);
    return memcmp(text, words, sizeof words - 1) == 0;
}
