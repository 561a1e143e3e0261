/* An HTTP server on 127.0.0.1, for GET and POST. It has a thread and a loop of its own, so no request holds up its
 * owner. */
#ifndef BFZ_PLATFORM_HTTP_SERVER_H
#define BFZ_PLATFORM_HTTP_SERVER_H

#include "core/basics/error.h"

struct bfz_http_server;
struct bfz_http_request; /* valid until its handler returns */

/* Both functions are called on the server's thread. */
struct bfz_http_options {
    uint16_t port;         /* 0 for any */
    unsigned later_ports;  /* how many more are tried if `port` is taken */
    size_t max_body_bytes; /* of a request */
    /* Answers with exactly one call of bfz_http_reply. */
    void (*handle)(struct bfz_http_request *request, void *data);
    void *data;
    /* Says that the server has run out of memory and has closed its port. It may have done so within a bfz_http_
     * function, which then never returns to the handler. */
    void (*gives_up)(void);
};

struct bfz_http_header {
    const char *name, *value;
};

/* The process must outlive its readers; see program.h. NULL with an error that gives only the cause. */
struct bfz_http_server *bfz_http_server_start(const struct bfz_http_options *options, struct bfz_error *error);
uint16_t bfz_http_server_port(const struct bfz_http_server *server);
/* Ends the server, from any thread but its own, and frees it. No handler runs afterwards. False if it had given up:
 * what it holds then stays until the process ends. */
bool bfz_http_server_stop(struct bfz_http_server *server);

enum bfz_http_sender {
    BFZ_HTTP_UNKNOWN_USER,
    BFZ_HTTP_OTHER_USER,
    BFZ_HTTP_OWN_USER, /* or the administrator, from whom nothing can be kept */
};

/* Whose process has sent the request. */
enum bfz_http_sender bfz_http_sender(const struct bfz_http_request *request);
bool bfz_http_is_post(const struct bfz_http_request *request);
/* NULL if the request has none. */
const char *bfz_http_path(const struct bfz_http_request *request);
const char *bfz_http_header(const struct bfz_http_request *request, const char *name);
/* Whether the URL's query, if it has one, is NAME=VALUE pairs. */
bool bfz_http_has_sound_query(const struct bfz_http_request *request);
/* A decoded value of the query, or NULL. */
const char *bfz_http_query(const struct bfz_http_request *request, const char *name);
struct bfz_bytes bfz_http_body(struct bfz_http_request *request);

/* Copies all that it is given. If a header is refused, the answer is an empty 500. */
void bfz_http_reply(struct bfz_http_request *request, int status, const struct bfz_http_header *headers,
                    size_t header_count, struct bfz_bytes body);

#endif
