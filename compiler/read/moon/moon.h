/* moon-boofuzz's JSON definitions, schema version 1. */
#ifndef BFZC_READ_MOON_H
#define BFZC_READ_MOON_H

#include "read/builder.h"
#include "read/document.h"

struct bfzc_item *bfzc_read_moon(struct bfzc_context *context, const struct bfzc_datum *root);

/* The rest is for its parts. */
struct bfzc_moon {
    struct bfzc_context *context;
    struct bfzc_builder top;
    const struct bfzc_datum *variables; /* their values in hex, or NULL */
    struct bfzc_map declared;           /* by a variable's name there: its item */
    struct bfzc_map variable_names;
};

/* Reads a request's nodes into `request`. */
void bfzc_moon_read_nodes(struct bfzc_moon *moon, const struct bfzc_datum *datum, struct bfzc_item *request);

/* These take a mapping and a key. They report a value of the wrong type, and then act as if it were absent. */

/* NULL if it is absent. */
const struct bfzc_datum *bfzc_moon_get(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                                       unsigned shape);
/* The same, but its absence is reported. */
const struct bfzc_datum *bfzc_moon_need(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                                        unsigned shape);
const char *bfzc_moon_text(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                           const char *otherwise);
uint64_t bfzc_moon_number(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                          uint64_t otherwise);
/* The index of its value in `words`, which end in NULL. */
int bfzc_moon_word(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key,
                   const char *const *words, int otherwise);
bool bfzc_moon_flag(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *key, bool otherwise);
/* Reports what is not a mapping, and keys that are not among the words of `allowed`. Returns whether it is a mapping.
 */
bool bfzc_moon_check_keys(struct bfzc_context *context, const struct bfzc_datum *mapping, const char *allowed);

/* These take a single value. */
uint64_t bfzc_moon_decimal(struct bfzc_context *context, const struct bfzc_datum *scalar);
/* Empty for NULL. */
struct bfz_bytes bfzc_moon_unhex(struct bfzc_context *context, const struct bfzc_datum *scalar);
/* The number that up to 8 bytes stand for. */
uint64_t bfzc_moon_integer(struct bfz_bytes bytes, bool is_big);

/* One request's nodes by their full paths there, and the references to them. */
struct bfzc_moon_paths {
    struct bfzc_context *context;
    struct bfzc_map nodes;
    struct bfzc_list references;
};

/* What a full path there is here. */
struct bfzc_moon_node {
    const char *path;
    const struct bfzc_item *item;
    uint32_t scope; /* for the names inside it */
};

const struct bfzc_moon_node *bfzc_moon_add_node(struct bfzc_moon_paths *paths, const struct bfzc_datum *datum,
                                                const char *their_path, const char *path, const struct bfzc_item *item);
/* A name that bfzc_moon_resolve fills in. `compared` is the bytes that it must equal, chained; or NULL. */
struct bfzc_expr *bfzc_moon_refer(struct bfzc_moon_paths *paths, const struct bfzc_datum *path,
                                  struct bfzc_expr *compared);
void bfzc_moon_resolve(const struct bfzc_moon_paths *paths);

#endif
