/* Finds the TCP segment or UDP datagram in a captured frame. */
#ifndef BFZC_CONVERT_IMPORT_PACKET_H
#define BFZC_CONVERT_IMPORT_PACKET_H

#include "core/basics/bytes.h"

/* It has no padding, so that it can be compared and hashed as bytes. */
struct bfzc_endpoint {
    uint8_t address[16];
    uint16_t family; /* AF_INET or AF_INET6 */
    uint16_t port;
};

struct bfzc_packet {
    struct bfzc_endpoint from, to;
    bool is_udp;
    bool is_syn, is_ack;
    uint32_t sequence;
    struct bfz_bytes payload;
    const char *flaw; /* why the payload is not whole, or NULL */
};

/* `link_type` is one of libpcap's DLT_ values. */
bool bfzc_link_is_supported(int link_type);
/* False for anything but TCP and UDP over IP. */
bool bfzc_packet_decode(int link_type, struct bfz_bytes frame, struct bfzc_packet *packet);

#endif
