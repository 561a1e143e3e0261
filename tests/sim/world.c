#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "core/basics/random.h"
#include "platform/threads.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#define START_SWITCH __sanitizer_start_switch_fiber
#define FINISH_SWITCH __sanitizer_finish_switch_fiber
#else
#define START_SWITCH(...) (void)0
#define FINISH_SWITCH(...) (void)0
#endif

enum { MOST_THREADS = 8, STACK_BYTES = 1 << 20, START_US = 1000000, MOST_WAITS = 20000000 };

struct thread {
    enum { UNUSED, RUNNABLE, WAITING, ENDED } state;
    const void *channel;
    int64_t until_us;
    ucontext_t context;
    const void *stack;
    size_t stack_bytes;
    void *(*run)(void *);
    void *data;
};

struct event {
    int64_t at_us;
    sim_event_fn *function;
    void *subject;
    uint64_t detail;
};

const char sim_io;

static struct {
    uint64_t seed, random;
    int64_t now_us;
    uint64_t waits;
    struct bfz_buffer events; /* struct event, the next one last */
    struct thread threads[MOST_THREADS];
    struct thread *present, *previous;
    bool is_verbose;
} world;

void sim_world_begin(uint64_t seed)
{
    world.seed = world.random = seed;
    world.now_us = START_US;
    world.waits = 0;
    world.events.length = 0;
    world.present = &world.threads[0];
    world.present->state = RUNNABLE;
}

uint64_t sim_draw(uint64_t count)
{
    return bfz_random_next(&world.random) % count;
}

bool sim_chance(unsigned percent)
{
    return sim_draw(100) < percent;
}

void sim_set_verbose(bool is_verbose)
{
    world.is_verbose = is_verbose;
}

void sim_log(const char *format, ...)
{
    va_list arguments;
    if (!world.is_verbose)
        return;
    printf("%11.6f  ", (double)(world.now_us - START_US) / 1e6);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

void sim_give_up(const char *why)
{
    printf("seed %llu: %s\n", (unsigned long long)world.seed, why);
    fflush(stdout);
    abort();
}

int64_t bfz_now_us(void)
{
    return world.now_us;
}

int64_t bfz_wall_ms(void)
{
    return world.now_us / 1000;
}

void sim_after(int64_t delay_us, sim_event_fn *function, void *subject, uint64_t detail)
{
    struct event event = {world.now_us + delay_us, function, subject, detail};
    size_t index = BFZ_LENGTH(struct event, world.events);
    if (!bfz_buffer_extend(&world.events, sizeof event))
        sim_give_up("out of memory");
    struct event *events = BFZ_AT(struct event, world.events, 0);
    for (; index > 0 && events[index - 1].at_us <= event.at_us; index--)
        events[index] = events[index - 1];
    events[index] = event;
}

void sim_wake(const void *channel)
{
    for (struct thread *thread = world.threads; thread < world.threads + MOST_THREADS; thread++) {
        if (thread->state == WAITING && thread->channel == channel)
            thread->state = RUNNABLE;
    }
}

/* The next event happens, or else the next wait ends. */
static void pass_time(void)
{
    struct thread *first = NULL;
    for (struct thread *thread = world.threads; thread < world.threads + MOST_THREADS; thread++) {
        if (thread->state == WAITING && thread->until_us != BFZ_NEVER && (!first || thread->until_us < first->until_us))
            first = thread;
    }
    size_t count = BFZ_LENGTH(struct event, world.events);
    if (count > 0 && (!first || BFZ_AT(struct event, world.events, count - 1)->at_us <= first->until_us)) {
        struct event event = *BFZ_AT(struct event, world.events, count - 1);
        world.events.length -= sizeof event;
        world.now_us = BFZ_MAX(world.now_us, event.at_us);
        event.function(event.subject, event.detail);
    } else if (first) {
        world.now_us = BFZ_MAX(world.now_us, first->until_us);
        first->state = RUNNABLE;
    } else {
        sim_give_up("every thread waits for another");
    }
}

static struct thread *next_runnable(void)
{
    size_t present = (size_t)(world.present - world.threads);
    for (size_t i = 1; i <= MOST_THREADS; i++) {
        struct thread *thread = &world.threads[(present + i) % MOST_THREADS];
        if (thread->state == RUNNABLE)
            return thread;
    }
    return NULL;
}

static void yield(void)
{
    struct thread *self = world.present;
    struct thread *next = next_runnable();
    for (; !next; next = next_runnable())
        pass_time();
    if (next == self)
        return;
    void *fake_stack = NULL;
    world.previous = self;
    world.present = next;
    START_SWITCH(self->state == ENDED ? NULL : &fake_stack, next->stack, next->stack_bytes);
    swapcontext(&self->context, &next->context);
    FINISH_SWITCH(fake_stack, &world.previous->stack, &world.previous->stack_bytes);
    (void)fake_stack;
}

void sim_wait(const void *channel, int64_t until_us)
{
    if (++world.waits > MOST_WAITS)
        sim_give_up("the run does not end");
    world.present->state = WAITING;
    world.present->channel = channel;
    world.present->until_us = until_us;
    yield();
}

static void run_thread(void)
{
    struct thread *self = world.present;
    FINISH_SWITCH(NULL, &world.previous->stack, &world.previous->stack_bytes);
    self->run(self->data);
    self->state = ENDED;
    sim_wake(self);
    yield();
}

bool bfz_thread_start(struct bfz_thread *handle, void *(*run)(void *), void *data, struct bfz_error *error)
{
    static _Alignas(max_align_t) char stacks[MOST_THREADS][STACK_BYTES];
    handle->room[0] = 0;
    while (handle->room[0] < MOST_THREADS && world.threads[handle->room[0]].state != UNUSED)
        handle->room[0]++;
    if (handle->room[0] == MOST_THREADS)
        return bfz_fail(error, "the simulator has too few threads");
    struct thread *thread = &world.threads[handle->room[0]];
    *thread = (struct thread){RUNNABLE, .stack = stacks[handle->room[0]], .stack_bytes = STACK_BYTES, .run = run,
                              .data = data};
    getcontext(&thread->context);
    thread->context.uc_stack = (stack_t){.ss_sp = stacks[handle->room[0]], .ss_size = STACK_BYTES};
    makecontext(&thread->context, run_thread, 0);
    return true;
}

void bfz_thread_join(struct bfz_thread *thread)
{
    struct thread *joined = &world.threads[thread->room[0]];
    while (joined->state != ENDED)
        sim_wait(joined, BFZ_NEVER);
    joined->state = UNUSED;
}

void bfz_mutex_lock(struct bfz_mutex *mutex)
{
    while (mutex->room[0])
        sim_wait(mutex, BFZ_NEVER);
    mutex->room[0] = 1;
}

void bfz_mutex_unlock(struct bfz_mutex *mutex)
{
    if (!mutex->room[0])
        sim_give_up("a mutex is unlocked that is not held");
    mutex->room[0] = 0;
    sim_wake(mutex);
}

void bfz_condition_wait(struct bfz_condition *condition, struct bfz_mutex *mutex)
{
    bfz_mutex_unlock(mutex);
    sim_wait(condition, BFZ_NEVER);
    bfz_mutex_lock(mutex);
}

void bfz_condition_broadcast(struct bfz_condition *condition)
{
    sim_wake(condition);
}
