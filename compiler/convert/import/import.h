/* The importers: from what users already have to a tree. */
#ifndef BFZC_CONVERT_IMPORT_IMPORT_H
#define BFZC_CONVERT_IMPORT_IMPORT_H

#include "base/tree.h"

/* Each of these reports why not and returns NULL. */

/* The text of an HTTP request; `-` is standard input. */
struct bfzc_item *bfzc_convert_http(struct bfzc_context *context, const char *path);
/* `stream` counts from 1. With 0 there must be only one; otherwise they are listed on standard output. */
struct bfzc_item *bfzc_convert_capture(struct bfzc_context *context, const char *path, uint64_t stream);
/* Runs a boofuzz script. `arguments` are its own, and end in NULL. */
struct bfzc_item *bfzc_convert_script(struct bfzc_context *context, const char *path, char *const *arguments);

/* Whether the file starts as a pcap or pcapng file does. */
bool bfzc_is_capture(struct bfzc_context *context, const char *path);

/* Gives the comments in a .bfz or YAML source to the items that they stand above or beside. */
void bfzc_attach_comments(struct bfzc_context *context, struct bfzc_item *items, bool is_bfz);

#endif
