#include "exchange/rig.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "exchange/exchange.h"
#include "exchange/target.h"
#include "platform/process.h"

static void interrupt(evutil_socket_t number, short events, void *rig)
{
    (void)number, (void)events;
    ((struct bfz_rig *)rig)->is_interrupted = true;
}

void bfz_rig_wake(evutil_socket_t fd, short events, void *unused)
{
    (void)fd, (void)events, (void)unused;
}

void bfz_fill_in(struct bfz_buffer *out, const char *text, const char *hole, const char *value)
{
    for (const char *found; (found = strstr(text, hole)); text = found + strlen(hole)) {
        bfz_buffer_append(out, text, (size_t)(found - text));
        bfz_buffer_add_text(out, value);
    }
    bfz_buffer_add_text(out, text);
}

static void fill_port(struct bfz_buffer *out, const char *text, uint16_t port)
{
    char digits[sizeof "65535"];
    snprintf(digits, sizeof digits, "%u", port);
    out->length = 0;
    bfz_fill_in(out, text ? text : "", "{port}", digits);
}

bool bfz_rig_aim(struct bfz_rig *rig)
{
    const struct bfz_settings *settings = rig->settings;
    bfz_endpoint_close(&rig->endpoint);
    fill_port(&rig->url, settings->target, strstr(settings->target, "{port}") ? bfz_free_port() : 0);
    const char *url = bfz_buffer_text(&rig->url);
    if (rig->url.failed)
        return bfz_fail_memory(&rig->error);
    if (!bfz_endpoint_open(&rig->endpoint, url, rig->protocol, &rig->error))
        return false;
    rig->is_per_case |= settings->target_cmd && rig->endpoint.transport->role != BFZ_CONNECTS;
    fill_port(&rig->command, settings->target_cmd, rig->endpoint.port);
    if (rig->command.failed)
        return bfz_fail_memory(&rig->error);
    return bfz_settings_apply(settings, url, &rig->variables, &rig->error);
}

size_t bfz_rig_max_bytes(const struct bfz_rig *rig)
{
    size_t carried = rig->endpoint.max_message;
    return carried ? BFZ_MIN(carried, rig->settings->max_bytes) : rig->settings->max_bytes;
}

bool bfz_rig_init(struct bfz_rig *rig, const struct bfz_protocol *protocol, const struct bfz_settings *settings,
                  bfz_notice_fn *notice, void *notice_context)
{
    *rig = (struct bfz_rig){.protocol = protocol,
                            .settings = settings,
                            .notice = notice,
                            .notice_context = notice_context,
                            .deadline_us = BFZ_NEVER,
                            .base = event_base_new()};
    bfz_reader_init(&rig->reader, &rig->workspace);
    bool made = rig->base && bfz_workspace_init(&rig->workspace, protocol->slot_count) &&
                bfz_variables_init(&rig->variables, protocol) && bfz_pace_init(&rig->pace, protocol->request_count) &&
                (rig->waker = evtimer_new(rig->base, bfz_rig_wake, NULL));
    if (made && (settings->feedback != BFZ_BY_COVERAGE || bfz_coverage_open(&rig->coverage, &rig->error)) &&
        bfz_rig_aim(rig)) {
        rig->renderer = bfz_renderer_new(protocol, bfz_rig_max_bytes(rig));
        rig->exchange = bfz_exchange_new(rig, NULL, NULL);
    }
    return (rig->renderer && rig->exchange) || bfz_fail_memory(&rig->error);
}

bool bfz_rig_catch_signals(struct bfz_rig *rig)
{
    static const int stop_signals[BFZ_STOP_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};
    bool made = true;
    for (size_t i = 0; made && i < BFZ_STOP_SIGNALS; i++) {
        /* Under nohup a hang-up stays ignored. */
        struct sigaction present;
        if (stop_signals[i] == SIGHUP && sigaction(SIGHUP, NULL, &present) == 0 && present.sa_handler == SIG_IGN)
            continue;
        rig->signals[i] = evsignal_new(rig->base, stop_signals[i], interrupt, rig);
        made = rig->signals[i] && event_add(rig->signals[i], NULL) == 0;
    }
    return made || bfz_fail_memory(&rig->error);
}

void bfz_rig_release(struct bfz_rig *rig)
{
    bfz_exchange_free(rig->exchange);
    rig->exchange = NULL;
    bfz_target_stop(rig, NULL);
    bfz_coverage_close(&rig->coverage);
    for (size_t i = 0; i < BFZ_STOP_SIGNALS; i++) {
        if (rig->signals[i])
            event_free(rig->signals[i]);
    }
    if (rig->waker)
        event_free(rig->waker);
    if (rig->base)
        event_base_free(rig->base);
    bfz_dialogue_release(&rig->probe_dialogue);
    bfz_pace_release(&rig->pace);
    bfz_variables_release(&rig->variables);
    bfz_reader_release(&rig->reader);
    bfz_workspace_release(&rig->workspace);
    bfz_renderer_free(rig->renderer);
    bfz_endpoint_close(&rig->endpoint);
    bfz_buffer_release(&rig->url);
    bfz_buffer_release(&rig->command);
}

void bfz_rig_notice(struct bfz_rig *rig, const char *format, ...)
{
    struct bfz_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    bfz_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    rig->notice(rig->notice_context, bfz_buffer_text(&text));
    bfz_buffer_release(&text);
}

bool bfz_rig_has_fault(const struct bfz_rig *rig)
{
    return rig->process && bfz_process_has_fault(rig->process);
}

struct event *bfz_rig_every_tick(struct bfz_rig *rig, event_callback_fn callback, void *data)
{
    struct event *ticker = rig->base ? event_new(rig->base, -1, EV_PERSIST, callback, data) : NULL;
    if (!ticker || event_add(ticker, &(struct timeval){0, BFZ_TICK_US}) != 0)
        bfz_fail_memory(&rig->error);
    return ticker;
}

void bfz_rig_turn(struct bfz_rig *rig, int64_t until_us)
{
    until_us = BFZ_MIN(until_us, rig->deadline_us);
    int64_t wait_us = until_us == BFZ_NEVER ? BFZ_NEVER : until_us - bfz_now_us();
    if (wait_us > 0 && wait_us != BFZ_NEVER)
        evtimer_add(rig->waker, (&(struct timeval){wait_us / 1000000, wait_us % 1000000}));
    bfz_rig_unlock(rig);
    int status = event_base_loop(rig->base, wait_us > 0 ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK);
    bfz_rig_lock(rig);
    if (status < 0)
        bfz_fail(&rig->error, "the event loop has failed");
}

void bfz_rig_wait(struct bfz_rig *rig, int fd, int64_t until_us)
{
    /* libevent's timers are too coarse for the short waits that matter here. */
    enum { SLICE_US = 20000 };
    struct pollfd wanted = {fd, POLLIN, 0};
    for (int64_t left; !wanted.revents && !bfz_rig_must_stop(rig) && (left = until_us - bfz_now_us()) > 0;) {
        bfz_rig_unlock(rig);
        ppoll(&wanted, 1, &(struct timespec){0, BFZ_MIN(left, SLICE_US) * 1000}, NULL);
        bfz_rig_lock(rig);
        bfz_rig_turn(rig, 0);
    }
}

void bfz_rig_back_off(struct bfz_rig *rig, int fd, int64_t since_us)
{
    enum { LEAST_US = 200, MOST_US = 250000 };
    int64_t now = bfz_now_us();
    bfz_rig_wait(rig, fd, now + BFZ_MIN(LEAST_US + (now - since_us) / 16, MOST_US));
}

void bfz_rig_pace_start(struct bfz_rig *rig)
{
    /* A start that comes late is made up for, as far as a timer can be late. */
    enum { TIMER_SLACK_US = 5000 };
    if (rig->settings->rate) {
        int64_t gap_us =
            (int64_t)((1000000 * rig->settings->instances + rig->settings->rate - 1) / rig->settings->rate);
        rig->next_start_us =
            BFZ_MAX(rig->next_start_us, bfz_now_us() - (gap_us < TIMER_SLACK_US ? TIMER_SLACK_US : 0)) + gap_us;
    }
    bfz_rig_pace_end(rig);
}

void bfz_rig_pace_end(struct bfz_rig *rig)
{
    if (rig->settings->sleep_between_ms)
        rig->next_start_us =
            BFZ_MAX(rig->next_start_us, bfz_now_us() + (int64_t)rig->settings->sleep_between_ms * 1000);
}
