/* A raw HTTP/1 request as a definition. */
#ifndef BFZC_CONVERT_IMPORT_HTTP_H
#define BFZC_CONVERT_IMPORT_HTTP_H

#include "convert/import/outline.h"

/* One line of the head, without its end. A folded line has no name. */
struct bfzc_header {
    struct bfz_bytes line, name, value;
};

/* A request as it goes on the wire. */
struct bfzc_http {
    struct bfz_bytes wire;
    struct bfz_bytes method, target, version, body; /* within `wire` */
    struct bfzc_list headers;                       /* struct bfzc_header */
    struct bfzc_list chunks;                        /* struct bfzc_header: the size as `name`, the data as `value` */
    bool is_chunked;
    struct bfzc_list notes; /* const char *: how `wire` differs from the text, and what else to know */

    /* Why the text is not a request. */
    const char *problem;
    struct bfz_bytes problem_text; /* within the text */
};

/* Reads a request, and puts right what pasting or an editor did to it. False if it is not one. */
bool bfzc_http_read(struct bfzc_context *context, struct bfz_bytes text, struct bfzc_http *http);
/* The first header of that name, or NULL. */
const struct bfzc_header *bfzc_http_header(const struct bfzc_http *http, const char *name);
/* Marks the request's parts in an empty outline. */
void bfzc_http_outline(const struct bfzc_http *http, struct bfzc_outline *outline);

/* Both at once for a source. Reports why not and returns false. */
bool bfzc_http_split(struct bfzc_context *context, const struct bfzc_source *source, struct bfzc_http *http,
                     struct bfzc_outline *outline);
/* The whole definition. `path` names the protocol. */
struct bfzc_item *bfzc_http_build(const struct bfzc_http *http, const struct bfzc_outline *outline, const char *path);

/* Splits `rest` at the first `separator`, and returns what is before it. Both keep an address even when empty. */
struct bfz_bytes bfzc_cut(struct bfz_bytes *rest, const char *separator);
/* Without the spaces and tabs around it. */
struct bfz_bytes bfzc_trim(struct bfz_bytes bytes);
/* The offset of `word` in any letter case, or BFZ_NOT_FOUND. */
size_t bfzc_find_word(struct bfz_bytes bytes, const char *word);

#endif
