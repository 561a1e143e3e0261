/* What the start of a reply says of its request, in the text protocols that have a custom for it. */
#ifndef BFZ_CORE_REPLY_STATUS_H
#define BFZ_CORE_REPLY_STATUS_H

#include "core/basics/bytes.h"

enum bfz_reply_status {
    BFZ_STATUS_PLAIN,   /* success, or nothing that can be told */
    BFZ_STATUS_ERROR,   /* as "HTTP/1.1 404", "550 " or "-ERR" */
    BFZ_STATUS_FAILURE, /* the server's own: 500, 502 or 504 in HTTP, RTSP and SIP */
    BFZ_STATUS_BUSY,    /* come back later: 429 or 503 in those, and 421 in FTP and SMTP */
};

enum bfz_reply_status bfz_reply_status(struct bfz_bytes reply);

#endif
