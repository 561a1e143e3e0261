/* One conversation of a capture, as the messages that each side sent. */
#ifndef BFZC_CONVERT_IMPORT_CAPTURE_H
#define BFZC_CONVERT_IMPORT_CAPTURE_H

#include "base/context.h"
#include "convert/import/packet.h"

/* A datagram, or all that one side of a stream sent before the other spoke. */
struct bfzc_turn {
    bool is_client;
    struct bfz_bytes bytes; /* of the server's, only the start */
    uint64_t length;
    uint64_t packet; /* the number of its first in the capture */
};

struct bfzc_dialogue {
    uint64_t stream;
    bool is_udp;
    struct bfzc_endpoint client, server;
    struct bfzc_list turns; /* struct bfzc_turn */
    const char *cut;        /* why the turns end before the conversation does, or NULL */
};

/* `stream` is as for bfzc_convert_capture. Reports why not and returns false. */
bool bfzc_capture_read(struct bfzc_context *context, const char *path, uint64_t stream, struct bfzc_dialogue *dialogue);
const char *bfzc_endpoint_host(struct bfzc_context *context, const struct bfzc_endpoint *endpoint);

/* Joins a conversation's packets into turns, in a dialogue that is otherwise filled in. */
struct bfzc_joiner {
    struct bfzc_context *context;
    struct bfzc_dialogue *dialogue;
    struct bfzc_side {
        bool has_origin;
        uint32_t origin; /* the sequence number of offset 0 */
        int64_t end;     /* the furthest offset so far */
        int64_t turn_start;
        struct bfzc_list segments; /* private */
    } sides[2];                    /* by `is_client` */
    struct bfzc_list starts;       /* private */
    size_t kept_bytes;
};

/* `number` is the packet's in the capture. */
void bfzc_joiner_add(struct bfzc_joiner *joiner, const struct bfzc_packet *packet, uint64_t number, bool is_client);
void bfzc_joiner_finish(struct bfzc_joiner *joiner);

#endif
