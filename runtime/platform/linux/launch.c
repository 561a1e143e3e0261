#include "platform/linux/launch.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/linux/words.h"

struct child {
    const struct bfz_launch *launch;
    char **environment;
    char **words; /* if not NULL, tried first, without the shell */
};

static bool is_named(const char *entry, const char *name)
{
    return strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

/* Sanitizers must end in a signal, which the tracer sees in a worker too. The leak check cannot run under ptrace.
 * The user's own options come after these, and so win. */
static void add_own_variables(struct bfz_buffer *text, const struct bfz_coverage *coverage)
{
    static const char *const defaults[][2] = {{"ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0"},
                                              {"UBSAN_OPTIONS", "halt_on_error=1:abort_on_error=1:print_stacktrace=1"}};
    for (size_t i = 0; i < BFZ_COUNT_OF(defaults); i++) {
        const char *own = getenv(defaults[i][0]);
        bfz_buffer_printf(text, "%s=%s:%s%c", defaults[i][0], defaults[i][1], own ? own : "", 0);
    }
    if (coverage->counts)
        bfz_buffer_printf(text, "__AFL_SHM_ID=%d%cAFL_MAP_SIZE=%d%c", coverage->id, 0, BFZ_COVERAGE_BYTES, 0);
}

static bool is_inherited(const char *entry, const struct bfz_coverage *coverage)
{
    bool is_for_afl =
        is_named(entry, "__AFL_SHM_ID") || is_named(entry, "AFL_MAP_SIZE") || is_named(entry, "AFL_DUMP_MAP_SIZE");
    return !is_named(entry, "ASAN_OPTIONS") && !is_named(entry, "UBSAN_OPTIONS") && !(coverage->counts && is_for_afl);
}

static void add_entry(struct bfz_buffer *entries, const char *entry)
{
    bfz_buffer_append(entries, &entry, sizeof entry);
}

/* The entries point into `own`, and into our environment. */
static void make_environment(struct bfz_buffer *entries, struct bfz_buffer *own, const struct bfz_coverage *coverage)
{
    add_own_variables(own, coverage);
    for (size_t at = 0; !own->failed && at < own->length; at += strlen((const char *)own->data + at) + 1)
        add_entry(entries, (const char *)own->data + at);
    for (char **entry = environ; *entry; entry++) {
        if (is_inherited(*entry, coverage))
            add_entry(entries, *entry);
    }
    add_entry(entries, NULL);
}

/* It runs in our memory, on a part of our stack, so it allocates nothing and leaves no marks of ASan's there. */
__attribute__((no_sanitize_address)) static int become_target(void *data)
{
    enum { CANNOT_RUN = 127 };
    const struct child *child = data;
    char *through_shell[] = {"/bin/sh", "-c", (char *)child->launch->command, NULL};
    pid_t self = getpid();
    struct rlimit core;
    sigset_t none;
    char go;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (write(child->launch->output, &self, sizeof self) != sizeof self)
        return CANNOT_RUN;
    /* Its input stays open and silent, since some servers stop or spin at the end of it. */
    if (dup2(child->launch->input, STDIN_FILENO) < 0 || dup2(child->launch->output, STDOUT_FILENO) < 0 ||
        dup2(child->launch->output, STDERR_FILENO) < 0)
        return CANNOT_RUN;
#ifdef SYS_close_range
    /* What we have inherited is not for the target: a build by AFL++ that finds 198 and 199 open never serves. */
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
#endif
    /* A core file for each crash would take longer than the restart. */
    getrlimit(RLIMIT_CORE, &core);
    core.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &core);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (read(STDIN_FILENO, &go, 1) != 1)
        return CANNOT_RUN;
    if (child->words)
        execvpe(child->words[0], child->words, child->environment);
    execve(through_shell[0], through_shell, child->environment);
    return CANNOT_RUN;
}

/* fork() would copy our page tables and make each page that we write fault again, which costs more than the exec. */
static int start_child(struct child *child)
{
    enum { STACK_BYTES = 64 << 10 };
    _Alignas(max_align_t) char stack[STACK_BYTES];
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = clone(become_target, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, child) < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return cause;
}

bool bfz_launch(const struct bfz_launch *launch, struct bfz_error *error)
{
    struct bfz_arena arena = {0};
    struct bfz_buffer own = {0};
    struct bfz_buffer entries = {0};
    make_environment(&entries, &own, launch->coverage);
    struct child child = {launch, (char **)entries.data,
                          launch->may_skip_shell ? bfz_plain_words(&arena, launch->command) : NULL};
    int cause = own.failed || entries.failed ? ENOMEM : start_child(&child);
    bfz_buffer_release(&entries);
    bfz_buffer_release(&own);
    bfz_arena_release(&arena);
    return cause == 0 || bfz_fail(error, "cannot start the target: %s", strerror(cause));
}
