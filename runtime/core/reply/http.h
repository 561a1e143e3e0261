/* Where one HTTP/1 response ends (RFC 9112, section 6.3). What is not HTTP ends with what has come. */
#ifndef BFZ_CORE_REPLY_HTTP_H
#define BFZ_CORE_REPLY_HTTP_H

#include "core/reply/arrival.h"

/* Returns true and the response's length once it is whole. Otherwise it may raise `needed`: see struct bfz_reader. */
bool bfz_http_frame(const struct bfz_arrival *arrival, size_t *length, size_t *needed);

#endif
