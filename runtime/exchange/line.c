#include "exchange/line.h"

#include <errno.h>
#include <poll.h>

#include "exchange/steps.h"
#include "platform/process.h"

const struct bfz_transport *bfz_line_transport(const struct bfz_exchange *exchange)
{
    return exchange->link.fd >= 0 ? exchange->link.transport : exchange->rig->endpoint.transport;
}

int64_t bfz_line_timeout_us(const struct bfz_exchange *exchange)
{
    return (int64_t)exchange->rig->settings->timeout_ms * 1000;
}

void bfz_line_await(struct bfz_exchange *exchange, short events)
{
    if (events == exchange->awaited)
        return;
    if (exchange->awaited)
        event_del(exchange->io);
    exchange->awaited = events;
    if (events && (event_assign(exchange->io, exchange->rig->base, exchange->link.fd, events | EV_PERSIST,
                                bfz_exchange_on_ready, exchange) != 0 ||
                   event_add(exchange->io, NULL) != 0))
        bfz_fail(&exchange->rig->error, "cannot wait for a socket: %s", strerror(errno));
}

bool bfz_line_is_deserted(const struct bfz_exchange *exchange)
{
    return exchange->rig->owner == exchange && bfz_line_transport(exchange)->role == BFZ_LISTENS &&
           bfz_line_transport(exchange)->is_datagram && bfz_process_has_ended(exchange->rig->process);
}

void bfz_line_await_reply(struct bfz_exchange *exchange)
{
    bfz_line_await(exchange, EV_READ);
    if (exchange->link.has_buffered || bfz_line_is_deserted(exchange))
        event_active(exchange->io, EV_READ, 0);
}

void bfz_line_set_timer(struct bfz_exchange *exchange, int64_t wait_us)
{
    wait_us = BFZ_MAX(wait_us, 0);
    if (evtimer_add(exchange->timer, (&(struct timeval){wait_us / 1000000, wait_us % 1000000})) != 0)
        bfz_fail_memory(&exchange->rig->error);
}

void bfz_line_set_deadline(struct bfz_exchange *exchange, int64_t wait_us)
{
    exchange->deadline_us = bfz_now_us() + wait_us;
    bfz_line_set_timer(exchange, wait_us);
}

static bool forbids(const struct bfz_reply *reply)
{
    for (uint32_t i = 0; i < reply->rule_count; i++) {
        if (reply->rules[i].kind == BFZ_FORBID)
            return true;
    }
    return false;
}

/* A search sends many messages that get no reply. Only coverage proves that the process is the server and no proxy,
 * so without it the last reply is still awaited. */
static bool can_see_silence(const struct bfz_exchange *exchange)
{
    const struct bfz_rig *rig = exchange->rig;
    return exchange->task.may_watch_target &&
           (!bfz_steps_is_last(exchange) || (rig->coverage.counts && !exchange->dialogue.half_closed)) &&
           !exchange->link.has_buffered && !exchange->link.backlog_us;
}

/* Whether the target comes to rest without having answered. */
static bool falls_silent(const struct bfz_exchange *exchange, int64_t usual_us)
{
    enum { LEAST_US = 50, MOST_US = 5000 };
    struct pollfd reply = {exchange->link.fd, POLLIN, 0};
    for (int64_t step_us = LEAST_US + usual_us; step_us < MOST_US; step_us *= 2) {
        if (ppoll(&reply, 1, &(struct timespec){0, step_us * 1000}, NULL) != 0)
            return false;
        if (bfz_process_count_at_rest(exchange->rig->process))
            return poll(&reply, 1, 0) == 0;
    }
    return false;
}

/* A reply that a `forbid` looks at is always awaited in full, since it could be a finding. */
void bfz_line_set_reply_deadline(struct bfz_exchange *exchange, const struct bfz_reply *reply)
{
    const struct bfz_rig *rig = exchange->rig;
    struct bfz_step step = bfz_steps_present(exchange);
    uint32_t request =
        step.request == BFZ_NO_REQUEST ? rig->protocol->paths[rig->protocol->probe].request : step.request;
    int64_t wait_us = reply->timeout_ms ? (int64_t)reply->timeout_ms * 1000 : bfz_line_timeout_us(exchange);
    bool may_stay_out = !step.in_place || (step.request != BFZ_NO_REQUEST && rig->pace.requests[request].is_mute);
    bool is_fitted =
        exchange->task.patience == BFZ_WAIT_FITTED && may_stay_out && !forbids(reply) && !rig->settings->full_wait;
    if (is_fitted || exchange->task.patience == BFZ_WAIT_BRIEFLY)
        wait_us = BFZ_MIN(wait_us, bfz_pace_wait_us(&rig->pace, request) * (is_fitted ? 1 : 4));
    if (exchange->task.most_wait_us)
        wait_us = BFZ_MIN(wait_us, exchange->task.most_wait_us);
    exchange->sent_us = bfz_now_us();
    exchange->deadline_us = exchange->sent_us + exchange->link.backlog_us + wait_us;
    exchange->probe_at_us = BFZ_NEVER;
    exchange->wants_probe = false;
    if (is_fitted && can_see_silence(exchange)) {
        if (!exchange->inbox.length && falls_silent(exchange, rig->pace.requests[request].mean_us))
            exchange->deadline_us = exchange->sent_us;
    } else if (is_fitted && exchange->task.may_probe_behind && !rig->pace.out_of_order &&
               !bfz_line_transport(exchange)->carrier) {
        exchange->probe_at_us = exchange->sent_us + bfz_pace_probe_delay_us(&rig->pace, request);
    }
}

int64_t bfz_line_waited_us(const struct bfz_exchange *exchange, int64_t now_us)
{
    if (exchange->phase != BFZ_RECEIVING)
        return bfz_line_timeout_us(exchange);
    return exchange->deadline_us > exchange->sent_us ? now_us - exchange->sent_us : 0;
}

bool bfz_line_should_end_sending(const struct bfz_exchange *exchange)
{
    const struct bfz_rig *rig = exchange->rig;
    const struct bfz_reply *reply = bfz_steps_reply(exchange);
    if (!bfz_steps_is_last(exchange) || !bfz_line_transport(exchange)->end_sending || rig->settings->keep_open ||
        exchange->task.keep_open)
        return false;
    if (exchange->task.recorded)
        return exchange->task.recorded->half_closed;
    return !reply->keep_open && reply->policy != BFZ_REPLY_NONE &&
           !rig->pace.requests[bfz_steps_present(exchange).request].keep_open &&
           (!rig->settings->reuse_connection || exchange->task.is_probe);
}

enum bfz_sequel bfz_line_sequel(const struct bfz_exchange *exchange)
{
    if (exchange->message.delivery.ending == BFZ_END_READ && bfz_line_should_end_sending(exchange))
        return BFZ_THEN_END;
    return !bfz_steps_is_last(exchange) && bfz_steps_reply(exchange)->policy == BFZ_REPLY_NONE ? BFZ_THEN_MORE
                                                                                               : BFZ_THEN_REPLY;
}

bool bfz_line_wait_for(struct bfz_exchange *exchange, enum bfz_io result)
{
    bfz_line_await(exchange, result == BFZ_IO_WANT_READ ? EV_READ : EV_WRITE);
    if (exchange->deadline_us == 0)
        bfz_line_set_deadline(exchange, bfz_line_timeout_us(exchange));
    return false;
}

void bfz_line_close(struct bfz_exchange *exchange, bool abruptly)
{
    bfz_line_await(exchange, 0);
    if (exchange->link.fd >= 0)
        bfz_line_transport(exchange)->close(&exchange->link, abruptly);
}

bool bfz_line_has_unread(struct bfz_link *link)
{
    uint8_t byte;
    size_t length;
    return link->transport->receive(link, &byte, 1, &length) != BFZ_IO_WANT_READ;
}

void bfz_exchange_hang_up(struct bfz_exchange *exchange)
{
    bfz_line_close(exchange, false);
    if (exchange->silent_link.fd >= 0)
        exchange->silent_link.transport->close(&exchange->silent_link, false);
}

/* Keeps the socket of an unanswered datagram until the next such, to learn whether answers can overtake. */
static void retire_silent_link(struct bfz_exchange *exchange)
{
    struct bfz_link unanswered = exchange->link;
    if (exchange->silent_link.fd >= 0 && bfz_line_has_unread(&exchange->silent_link))
        exchange->rig->pace.out_of_order = true;
    bfz_line_await(exchange, 0);
    exchange->link.fd = -1;
    exchange->link.state = NULL;
    bfz_exchange_hang_up(exchange);
    exchange->silent_link = unanswered;
}

static bool can_serve_again(const struct bfz_exchange *exchange)
{
    const struct bfz_rig *rig = exchange->rig;
    if (exchange->dialogue.outcome != BFZ_OUTCOME_OK || exchange->facts.timed_out || exchange->facts.cut_short ||
        exchange->inbox.length || exchange->message.delivery.ending != BFZ_END_READ)
        return false;
    if (rig->is_per_case || rig->endpoint.is_single_use || bfz_line_transport(exchange)->role != BFZ_CONNECTS ||
        (rig->endpoint.is_exclusive && exchange->task.is_probe))
        return false;
    if (bfz_transport_is_connectionless(bfz_line_transport(exchange)))
        return !rig->pace.repeats_replies && (exchange->step_count == 1 || rig->settings->reuse_connection);
    return rig->settings->reuse_connection && !exchange->task.is_probe && !exchange->dialogue.half_closed;
}

void bfz_line_release(struct bfz_exchange *exchange)
{
    if (exchange->wants_probe && exchange->dialogue.outcome == BFZ_OUTCOME_TIMEOUT && exchange->link.fd >= 0)
        retire_silent_link(exchange);
    else if (!can_serve_again(exchange))
        bfz_line_close(exchange, exchange->facts.timed_out || exchange->facts.cut_short ||
                                     exchange->message.delivery.ending == BFZ_END_RESET);
}
