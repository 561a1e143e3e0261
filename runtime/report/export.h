/* Runs an exporter, which turns a record into one file. */
#ifndef BFZ_REPORT_EXPORT_H
#define BFZ_REPORT_EXPORT_H

#include <stdio.h>

#include "report/text.h"

struct bfz_export {
    struct bfz_store *store;
    struct bfz_whereabouts where;
    void *context; /* the exporter's own */
    FILE *file;
    struct bfz_buffer text; /* on its way to `file` */
};

typedef void bfz_exporter(struct bfz_export *export);

/* Writes out the text so far, if that is much. False once anything has failed. */
bool bfz_export_flush(struct bfz_export *export);
/* Runs `exporter` into `path`, which is only replaced by a whole file that no one else may read; `-` is standard
 * output. The caller sets the first three members of `export`. */
BFZ_MUST_USE bool bfz_export_file(bfz_exporter *exporter, struct bfz_export export, const char *path,
                                  struct bfz_error *error);

#endif
