/* Where a response ends in HTTP/1 (RFC 9112, section 6.3), RTSP (RFC 2326, section 4.4) or SIP (RFC 3261, section
 * 18.3). Interim responses are part of the final one. What is none of these, or has no valid length, ends with what has
 * come. */
#ifndef BFZ_CORE_REPLY_HTTP_H
#define BFZ_CORE_REPLY_HTTP_H

#include "core/reply/arrival.h"

/* Returns true and the response's length once it is whole. Otherwise it may raise `needed`: see struct bfz_reader. */
bool bfz_http_frame(const struct bfz_arrival *arrival, size_t *length, size_t *needed);

#endif
