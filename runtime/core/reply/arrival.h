/* What has come of a reply so far. */
#ifndef BFZ_CORE_REPLY_ARRIVAL_H
#define BFZ_CORE_REPLY_ARRIVAL_H

#include "core/basics/bytes.h"

struct bfz_arrival {
    struct bfz_bytes bytes;
    struct bfz_bytes request; /* the message that it answers */
    bool closed;              /* nothing more will come */
    bool is_datagram;
};

#endif
