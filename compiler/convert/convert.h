/* Joins the importers and the writers: from a tree to a definition that has been compiled once, as a check. */
#ifndef BFZC_CONVERT_CONVERT_H
#define BFZC_CONVERT_CONVERT_H

#include "convert/import/import.h"
#include "convert/write/write.h"
#include "program.h"

/* A definition in any format, with its comments. Reports why not and returns NULL. */
struct bfzc_item *bfzc_convert_definition(struct bfzc_context *context, const char *path);

struct bfzc_converted {
    struct bfz_bytes text;
    const struct bfzc_program *program;
};

/* Writes a tree as the file at `path` would have it, and compiles that text. The files that the tree names are renamed
 * to be found from there. The result is only whole if no error is reported. */
struct bfzc_converted bfzc_convert_finish(struct bfzc_context *context, struct bfzc_item *items, const char *path,
                                          enum bfzc_format format);

#endif
