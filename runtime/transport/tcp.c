/* TCP, as a client. */
#include <errno.h>
#include <netinet/tcp.h>

#include "platform/clock.h"
#include "transport/inet.h"

/* Closing the sending side first leaves every connection in TIME_WAIT for a minute, and at our rate that would use up
 * the local ports in seconds. But Linux lets a socket that is bound by hand take over a TIME_WAIT at once, if the peer
 * uses TCP timestamps. So the ports above those that Linux hands out are used in turn, over and over. */
enum { FIRST_OWN_PORT = 61000, OWN_PORTS = 65536 - FIRST_OWN_PORT };

struct tcp {
    struct bfz_inet inet;
    unsigned next_port;
};

static bool tcp_prepare(struct bfz_endpoint *endpoint, struct bfz_error *error)
{
    if (!bfz_inet_resolve(endpoint, sizeof(struct tcp), error))
        return false;
    /* Fuzzers that start together start at different ports. */
    ((struct tcp *)endpoint->state)->next_port = (unsigned)bfz_now_us();
    return true;
}

/* On loopback a case costs what its segments cost, so the end of sending goes with the data. A device's small stack may
 * never have met that, and its network is the limit anyway. */
static bool saves_segments(const struct bfz_link *link)
{
    const struct sockaddr *address = bfz_inet_address(link->endpoint)->ai_addr;
    return address->sa_family == AF_INET
               ? ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static bool bind_own_port(struct bfz_link *link, int family)
{
    struct tcp *tcp = link->endpoint->state;
    uint16_t port = (uint16_t)(FIRST_OWN_PORT + tcp->next_port++ % OWN_PORTS);
    struct sockaddr_in6 local = {.sin6_family = (sa_family_t)family, .sin6_port = htons(port)};
    /* While a local target is down its port is free, and a socket on it would connect to itself. */
    errno = EADDRINUSE;
    return port != link->endpoint->port && bfz_socket_set(link->fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
           bind(link->fd, (struct sockaddr *)&local, sizeof local) == 0;
}

/* The last try leaves the port to the kernel. */
static enum bfz_io tcp_open(struct bfz_link *link)
{
    enum { TRIES = 3 };
    const struct addrinfo *address = bfz_inet_address(link->endpoint);
    enum bfz_io result = BFZ_IO_BUSY;
    for (int left = TRIES; left-- > 0 && result == BFZ_IO_BUSY;) {
        link->fd = bfz_socket_new(address->ai_family, SOCK_STREAM, 0);
        if (link->fd >= 0 && (left == 0 || bind_own_port(link, address->ai_family)) &&
            (connect(link->fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            if (left > 0 || bfz_inet_local_port(link->fd) != link->endpoint->port)
                return BFZ_IO_DONE;
            errno = EADDRINUSE;
        }
        result = bfz_socket_failure(link, BFZ_IO_BUSY);
        if (link->fd >= 0)
            bfz_socket_close(link, true);
    }
    return result;
}

enum bfz_io bfz_tcp_send(struct bfz_link *link, struct bfz_bytes bytes, size_t *sent)
{
    if (link->sequel == BFZ_THEN_MORE)
        bfz_socket_set(link->fd, IPPROTO_TCP, TCP_NODELAY, 1);
    return bfz_socket_send_with(link, bytes, link->sequel == BFZ_THEN_END && saves_segments(link) ? MSG_MORE : 0, sent);
}

/* A server that writes a reply in parts may hold back the second until the first is acknowledged. */
void bfz_tcp_acknowledge(struct bfz_link *link)
{
    bfz_socket_set(link->fd, IPPROTO_TCP, TCP_QUICKACK, 1);
}

const struct bfz_transport bfz_transport_tcp = {
    .scheme = "tcp",
    .can_start_tls = true,
    .prepare = tcp_prepare,
    .release = bfz_inet_release,
    .open = tcp_open,
    .send = bfz_tcp_send,
    .receive = bfz_socket_receive,
    .expect_more = bfz_tcp_acknowledge,
    .end_sending = bfz_socket_end_sending,
    .close = bfz_socket_close,
};
