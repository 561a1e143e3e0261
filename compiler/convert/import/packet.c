#include "convert/import/packet.h"

#include <netinet/in.h>
#include <pcap/dlt.h>

#include "core/basics/integer.h"

enum { NO_TYPE = -1 };
enum { TYPE_IPV4 = 0x0800, TYPE_IPV6 = 0x86dd, TYPE_VLAN = 0x8100, TYPE_OUTER_VLAN = 0x88a8 };

/* Where a link's header has no EtherType, the IP version alone tells. */
static const struct link {
    int type, ether_type_at;
    size_t header_bytes;
} links[] = {
    {DLT_EN10MB, 12, 14},   {DLT_LINUX_SLL, 14, 16}, {DLT_LINUX_SLL2, 0, 20}, {DLT_NULL, NO_TYPE, 4},
    {DLT_LOOP, NO_TYPE, 4}, {DLT_RAW, NO_TYPE, 0},   {DLT_IPV4, NO_TYPE, 0},  {DLT_IPV6, NO_TYPE, 0},
};

static const struct link *find_link(int type)
{
    for (size_t i = 0; i < BFZ_COUNT_OF(links); i++) {
        if (links[i].type == type)
            return &links[i];
    }
    return NULL;
}

bool bfzc_link_is_supported(int link_type)
{
    return find_link(link_type) != NULL;
}

/* What lies beyond the end reads as nothing, so this never goes out of bounds. */
static uint32_t number_at(struct bfz_bytes bytes, size_t offset, size_t size)
{
    return (uint32_t)bfz_get_big_endian(bfz_bytes_slice(bytes, offset, size));
}

static struct bfz_bytes after(struct bfz_bytes bytes, size_t length)
{
    return bfz_bytes_slice(bytes, length, SIZE_MAX);
}

/* Drops the link's padding. A length of zero is left by segmentation offload, and means all of it. */
static struct bfz_bytes limit_to(struct bfz_bytes bytes, size_t length, struct bfzc_packet *packet)
{
    if (length > bytes.length)
        packet->flaw = "is cut short in the capture; capture again with a larger snapshot length (tcpdump -s 0)";
    return bfz_bytes_slice(bytes, 0, length ? length : SIZE_MAX);
}

static void set_addresses(struct bfzc_packet *packet, uint16_t family, struct bfz_bytes both)
{
    packet->from.family = packet->to.family = family;
    bfz_bytes_put(packet->from.address, bfz_bytes_slice(both, 0, both.length / 2));
    bfz_bytes_put(packet->to.address, after(both, both.length / 2));
}

/* Only a first fragment has the ports, so the others are passed over. */
static bool accept_fragment(struct bfzc_packet *packet, uint32_t offset, bool has_more)
{
    if (has_more)
        packet->flaw = "is an IP fragment, and fragments are not joined; capture on loopback, where none arise";
    return offset == 0;
}

/* These leave the transport's bytes in the payload, and return its protocol or -1. */
static int decode_ipv4(struct bfz_bytes ip, struct bfzc_packet *packet)
{
    enum { LEAST_HEADER = 20 };
    size_t header = (number_at(ip, 0, 1) & 0x0f) * 4;
    uint32_t fragment = number_at(ip, 6, 2);
    if (header < LEAST_HEADER || ip.length < header || !accept_fragment(packet, fragment & 0x1fff, fragment & 0x2000))
        return -1;
    set_addresses(packet, AF_INET, bfz_bytes_slice(ip, 12, 8));
    packet->payload = after(limit_to(ip, number_at(ip, 2, 2), packet), header);
    return ip.data[9];
}

static int decode_ipv6(struct bfz_bytes ip, struct bfzc_packet *packet)
{
    enum { HEADER = 40, UNIT = 8 };
    if (ip.length < HEADER)
        return -1;
    set_addresses(packet, AF_INET6, bfz_bytes_slice(ip, 8, 32));
    struct bfz_bytes rest = limit_to(after(ip, HEADER), number_at(ip, 4, 2), packet);
    int next = ip.data[6];
    while (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS || next == IPPROTO_FRAGMENT) {
        uint32_t fragment = next == IPPROTO_FRAGMENT ? number_at(rest, 2, 2) : 0;
        if (rest.length < UNIT || !accept_fragment(packet, fragment >> 3, fragment & 1))
            return -1;
        size_t length = next == IPPROTO_FRAGMENT ? UNIT : (rest.data[1] + 1U) * UNIT;
        next = rest.data[0];
        rest = after(rest, length);
    }
    packet->payload = rest;
    return next;
}

static bool decode_transport(int protocol, struct bfzc_packet *packet)
{
    enum { UDP_HEADER = 8, LEAST_TCP_HEADER = 20, SYN = 0x02, RESET = 0x04, ACK = 0x10 };
    struct bfz_bytes bytes = packet->payload;
    packet->is_udp = protocol == IPPROTO_UDP;
    packet->from.port = (uint16_t)number_at(bytes, 0, 2);
    packet->to.port = (uint16_t)number_at(bytes, 2, 2);
    if (packet->is_udp) {
        packet->payload = after(bytes, UDP_HEADER);
        return bytes.length >= UDP_HEADER;
    }
    size_t header = (number_at(bytes, 12, 1) >> 4) * 4;
    uint32_t flags = number_at(bytes, 13, 1);
    packet->sequence = number_at(bytes, 4, 4);
    packet->is_syn = flags & SYN;
    packet->is_ack = flags & ACK;
    packet->payload = after(bytes, header);
    return protocol == IPPROTO_TCP && header >= LEAST_TCP_HEADER && bytes.length >= LEAST_TCP_HEADER &&
           !(flags & RESET);
}

bool bfzc_packet_decode(int link_type, struct bfz_bytes frame, struct bfzc_packet *packet)
{
    const struct link *link = find_link(link_type);
    struct bfz_bytes ip = after(frame, link->header_bytes);
    uint32_t type = link->ether_type_at == NO_TYPE ? TYPE_IPV4 : number_at(frame, (size_t)link->ether_type_at, 2);
    for (; type == TYPE_VLAN || type == TYPE_OUTER_VLAN; ip = after(ip, 4))
        type = number_at(ip, 2, 2);
    uint32_t version = type == TYPE_IPV4 || type == TYPE_IPV6 ? number_at(ip, 0, 1) >> 4 : 0;
    *packet = (struct bfzc_packet){0};
    return (version == 4 || version == 6) &&
           decode_transport(version == 4 ? decode_ipv4(ip, packet) : decode_ipv6(ip, packet), packet);
}
