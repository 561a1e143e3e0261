#include "network.h"

#include <errno.h>
#include <stdlib.h>

#include "core/basics/arena.h"
#include "device.h"
#include "transport/transport.h"

static struct {
    bool is_datagram;
    uint16_t last_port;
    struct bfz_arena arena;
    struct bfz_buffer links; /* struct sim_link *, by handle */
} network;

void sim_network_begin(const struct sim_scenario *scenario)
{
    network.is_datagram = scenario->is_datagram;
    network.last_port = SIM_REMOTE_PORT;
    network.links.length = 0;
    bfz_arena_reset(&network.arena);
}

static struct sim_link *link_at(intptr_t handle)
{
    return *BFZ_AT(struct sim_link *, network.links, handle);
}

bool sim_link_is_readable(intptr_t handle)
{
    return handle >= 0 && (link_at(handle)->reply[0] || link_at(handle)->server != SIM_SERVED);
}

static enum bfz_io open_link(struct bfz_link *link)
{
    struct sim_link *own = bfz_arena_take(&network.arena, sizeof *own);
    *own = (struct sim_link){.device = sim_device_at(link->endpoint->port)};
    link->fd = (int)BFZ_LENGTH(struct sim_link *, network.links);
    bfz_buffer_append(&network.links, &own, sizeof(struct sim_link *));
    sim_device_connect(own);
    return BFZ_IO_DONE;
}

/* A refusal is told once. */
static enum bfz_io take_refusal(struct bfz_link *link)
{
    link_at(link->fd)->server = network.is_datagram ? SIM_SERVED : SIM_RESET;
    link->cause = ECONNREFUSED;
    return BFZ_IO_REFUSED;
}

static enum bfz_io send_bytes(struct bfz_link *link, struct bfz_bytes bytes, size_t *sent)
{
    struct sim_link *own = link_at(link->fd);
    if (own->server == SIM_REFUSED)
        return take_refusal(link);
    if (own->server == SIM_RESET)
        return BFZ_IO_RESET;
    sim_device_send(own, bytes);
    *sent = bytes.length;
    return BFZ_IO_DONE;
}

static enum bfz_io receive_bytes(struct bfz_link *link, uint8_t *out, size_t size, size_t *received)
{
    struct sim_link *own = link_at(link->fd);
    *received = BFZ_MIN(strlen(own->reply), size);
    memcpy(out, own->reply, *received);
    own->reply[0] = 0;
    if (*received > 0)
        return BFZ_IO_DONE;
    if (own->server == SIM_REFUSED)
        return take_refusal(link);
    if (own->server == SIM_SERVED)
        return BFZ_IO_WANT_READ;
    return own->server == SIM_RESET ? BFZ_IO_RESET : BFZ_IO_CLOSED;
}

static void end_sending(struct bfz_link *link)
{
    link_at(link->fd)->client = SIM_HALF_CLOSED;
    sim_device_notice_close(link_at(link->fd));
}

static void close_link(struct bfz_link *link, bool abruptly)
{
    (void)abruptly;
    link_at(link->fd)->client = SIM_ABANDONED;
    sim_device_notice_close(link_at(link->fd));
    link->fd = -1;
}

static const struct bfz_transport stream = {
    .open = open_link, .send = send_bytes, .receive = receive_bytes, .end_sending = end_sending, .close = close_link};
static const struct bfz_transport datagrams = {
    .is_datagram = true, .open = open_link, .send = send_bytes, .receive = receive_bytes, .close = close_link};

/* The linker puts these in place of the real ones. */
bool sim_endpoint_open(struct bfz_endpoint *endpoint, const char *url) __asm__("__wrap_bfz_endpoint_open");
uint16_t sim_free_port(void) __asm__("__wrap_bfz_free_port");

bool sim_endpoint_open(struct bfz_endpoint *endpoint, const char *url)
{
    *endpoint = (struct bfz_endpoint){.transport = network.is_datagram ? &datagrams : &stream,
                                      .port = (uint16_t)strtol(strchr(url, ':') + 1, NULL, 10),
                                      .address_count = 1,
                                      .shared_fd = -1};
    return true;
}

uint16_t sim_free_port(void)
{
    return ++network.last_port;
}
