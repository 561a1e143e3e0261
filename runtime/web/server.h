/* A web server for pages that only the user's own browser may reach. Handlers run on its own thread. */
#ifndef BFZ_WEB_SERVER_H
#define BFZ_WEB_SERVER_H

#include <jansson.h>

#include "core/basics/error.h"

enum {
    BFZ_WEB_OK = 200,
    BFZ_WEB_BAD_REQUEST = 400,
    BFZ_WEB_FORBIDDEN = 403,
    BFZ_WEB_NOT_FOUND = 404,
    BFZ_WEB_WRONG_METHOD = 405,
    BFZ_WEB_CONFLICT = 409,
    BFZ_WEB_WRONG_TYPE = 415,
    BFZ_WEB_FAILED = 500,
};

struct bfz_web;
struct bfz_web_request; /* valid until its handler returns */

/* Answers with exactly one bfz_web_reply call. */
typedef void bfz_web_handler_fn(struct bfz_web_request *request, void *data);

/* A path has one of the three. Whatever changes state is a `post`. */
struct bfz_web_route {
    const char *path;
    const struct bfz_bytes *asset; /* its type is from the path's ending; HTML if that has none */
    bfz_web_handler_fn *get;
    bfz_web_handler_fn *post;
};

struct bfz_web_options {
    uint16_t port;                      /* 0 for any */
    bool or_next_port;                  /* if `port` is taken */
    size_t max_body_bytes;              /* of a POST */
    const struct bfz_web_route *routes; /* borrowed; ends in an empty one. /base.css is always served. */
    void *data;                         /* for the handlers */
    void (*gives_up)(void);             /* called by the server's thread if it ends for lack of memory */
};

/* The design that all pages share. */
extern const struct bfz_bytes bfz_web_base_css;

/* Listens on 127.0.0.1. A request must be from this user, name this machine as its Host and come from no other
 * Origin, and a POST must be a JSON object. Pages may load nothing from elsewhere, and have no inline script or style.
 * The process must outlive its readers; see platform/program.h. NULL with an error. */
struct bfz_web *bfz_web_start(const struct bfz_web_options *options, struct bfz_error *error);
uint16_t bfz_web_port(const struct bfz_web *web);
/* Ends and frees the server, which may be NULL. False if it had given up. */
bool bfz_web_stop(struct bfz_web *web);

/* A decoded parameter of the URL, or NULL. */
const char *bfz_web_query(const struct bfz_web_request *request, const char *name);
/* A POST's object, borrowed. Its strings may hold NULs. */
json_t *bfz_web_body(const struct bfz_web_request *request);

/* Copies `body`. */
void bfz_web_reply(struct bfz_web_request *request, int status, const char *content_type, struct bfz_bytes body);
/* Takes over `value`; NULL, as from a failed json_pack, is answered as an error. */
void bfz_web_reply_json(struct bfz_web_request *request, json_t *value);
/* Answers {"error": message}. */
void bfz_web_reply_error(struct bfz_web_request *request, int status, const char *message);

#endif
