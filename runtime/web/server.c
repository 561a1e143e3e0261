#include "web/server.h"

#include <ctype.h>
#include <stdlib.h>

#include "platform/http_server.h"
#include "record/json.h"

enum { PORTS_TRIED = 100 };

struct bfz_web {
    struct bfz_http_server *server;
    struct bfz_web_options options;
};

struct bfz_web_request {
    struct bfz_http_request *http;
    json_t *body;
};

void bfz_web_reply(struct bfz_web_request *request, int status, const char *content_type, struct bfz_bytes body)
{
    const struct bfz_http_header headers[] = {
        {"Content-Type", content_type},
        {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                                    "img-src 'self' data:; base-uri 'none'; form-action 'none'; "
                                    "frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
    };
    bfz_http_reply(request->http, status, headers, BFZ_COUNT_OF(headers), body);
}

static void reply_value(struct bfz_web_request *request, int status, json_t *value)
{
    struct bfz_buffer text = {0};
    bfz_json_write(&text, value);
    if (text.failed)
        bfz_web_reply(request, BFZ_WEB_FAILED, "application/json",
                      bfz_bytes_from_text("{\"error\":\"the answer could not be made\"}"));
    else
        bfz_web_reply(request, status, "application/json", bfz_buffer_bytes(&text));
    bfz_buffer_release(&text);
}

void bfz_web_reply_json(struct bfz_web_request *request, json_t *value)
{
    reply_value(request, BFZ_WEB_OK, value);
}

void bfz_web_reply_error(struct bfz_web_request *request, int status, const char *message)
{
    reply_value(request, status, json_pack("{ss}", "error", message));
}

const char *bfz_web_query(const struct bfz_web_request *request, const char *name)
{
    return bfz_http_query(request->http, name);
}

json_t *bfz_web_body(const struct bfz_web_request *request)
{
    return request->body;
}

/* What follows `start` in `text`, in either case of letters; NULL if the text begins otherwise. */
static const char *after(const char *text, const char *start)
{
    for (; *start; text++, start++) {
        if (tolower((unsigned char)*text) != tolower((unsigned char)*start))
            return NULL;
    }
    return text;
}

static bool is_port_or_nothing(const char *text)
{
    if (*text == ':')
        text += 1 + strspn(text + 1, "0123456789");
    return *text == 0;
}

/* A name that a stranger's DNS points here is refused. Any port will do, since a tunnel may change it. */
static bool is_own_host(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < BFZ_COUNT_OF(names); i++) {
        const char *rest = after(host, names[i]);
        if (rest)
            return is_port_or_nothing(rest);
    }
    return false;
}

static bool is_origin_of(const char *origin, const char *host)
{
    static const char scheme[] = "http://";
    if (strncmp(origin, scheme, strlen(scheme)) != 0)
        return false;
    const char *rest = after(origin + strlen(scheme), host);
    return rest && *rest == 0;
}

static bool is_from_own_page(const struct bfz_web_request *request)
{
    const char *host = bfz_http_header(request->http, "Host");
    const char *origin = bfz_http_header(request->http, "Origin");
    if (!host || !is_own_host(host))
        return false;
    return !origin || is_origin_of(origin, host);
}

static bool has_json_type(const struct bfz_web_request *request)
{
    const char *type = bfz_http_header(request->http, "Content-Type");
    const char *rest = type ? after(type, "application/json") : NULL;
    return rest && (*rest == 0 || *rest == ';' || *rest == ' ');
}

static const char *type_of_asset(const char *path)
{
    static const char *const types[][2] = {
        {".css", "text/css; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"}, {".svg", "image/svg+xml"}};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < BFZ_COUNT_OF(types); i++) {
        if (strcmp(ending, types[i][0]) == 0)
            return types[i][1];
    }
    return "text/html; charset=utf-8";
}

static const struct bfz_web_route *find_route(const struct bfz_web *web, const char *path)
{
    static const struct bfz_web_route shared = {.path = "/base.css", .asset = &bfz_web_base_css};
    for (const struct bfz_web_route *route = web->options.routes; route->path; route++) {
        if (strcmp(route->path, path) == 0)
            return route;
    }
    return strcmp(shared.path, path) == 0 ? &shared : NULL;
}

/* Another site's form cannot send JSON's type, and its scripts may only after asking, which is never granted. */
static void serve_post(struct bfz_web_request *request, bfz_web_handler_fn *post, void *data)
{
    if (!has_json_type(request)) {
        bfz_web_reply_error(request, BFZ_WEB_WRONG_TYPE, "a POST must be application/json");
        return;
    }
    struct bfz_error error = {0};
    request->body = bfz_json_parse(bfz_http_body(request->http), JSON_ALLOW_NUL, &error);
    if (bfz_failed(&error))
        bfz_web_reply_error(request, BFZ_WEB_FAILED, error.text);
    else if (json_is_object(request->body))
        post(request, data);
    else
        bfz_web_reply_error(request, BFZ_WEB_BAD_REQUEST, "the body must be a JSON object");
}

static void serve(struct bfz_http_request *http, void *data)
{
    const struct bfz_web *web = data;
    struct bfz_web_request request = {.http = http};
    const char *path = bfz_http_path(http);
    const struct bfz_web_route *route = path ? find_route(web, path) : NULL;
    bool is_post = bfz_http_is_post(http);
    enum bfz_http_sender sender = bfz_http_sender(http);
    if (sender == BFZ_HTTP_UNKNOWN_USER)
        bfz_web_reply_error(&request, BFZ_WEB_FORBIDDEN, "the system does not tell which user is asking");
    else if (sender == BFZ_HTTP_OTHER_USER)
        bfz_web_reply_error(&request, BFZ_WEB_FORBIDDEN, "this page is only for the user who started it");
    else if (!is_from_own_page(&request))
        bfz_web_reply_error(&request, BFZ_WEB_FORBIDDEN, "only this machine's own page is served");
    else if (!route)
        bfz_web_reply_error(&request, BFZ_WEB_NOT_FOUND, "there is no such page");
    else if (is_post != (route->post != NULL))
        bfz_web_reply_error(&request, BFZ_WEB_WRONG_METHOD, is_post ? "this takes GET" : "this takes POST");
    else if (!bfz_http_has_sound_query(http))
        bfz_web_reply_error(&request, BFZ_WEB_BAD_REQUEST, "a query is NAME=VALUE pairs");
    else if (is_post)
        serve_post(&request, route->post, web->options.data);
    else if (route->get)
        route->get(&request, web->options.data);
    else
        bfz_web_reply(&request, BFZ_WEB_OK, type_of_asset(path), *route->asset);
    json_decref(request.body);
}

struct bfz_web *bfz_web_start(const struct bfz_web_options *options, struct bfz_error *error)
{
    struct bfz_error cause = {0};
    struct bfz_web *web = malloc(sizeof *web);
    if (!web) {
        bfz_fail_memory(error);
        return NULL;
    }
    struct bfz_http_options http = {.port = options->port,
                                    .later_ports = options->or_next_port ? PORTS_TRIED : 0,
                                    .max_body_bytes = options->max_body_bytes,
                                    .handle = serve,
                                    .data = web,
                                    .gives_up = options->gives_up};
    web->options = *options;
    web->server = bfz_http_server_start(&http, &cause);
    if (web->server)
        return web;
    bfz_fail(error, "cannot serve the page on 127.0.0.1:%u: %s", options->port, cause.text);
    free(web);
    return NULL;
}

uint16_t bfz_web_port(const struct bfz_web *web)
{
    return bfz_http_server_port(web->server);
}

bool bfz_web_stop(struct bfz_web *web)
{
    bool has_lasted = !web || bfz_http_server_stop(web->server);
    free(web);
    return has_lasted;
}
