/* A record in other tools' formats. Each writes to a stream, whose errors the caller checks. */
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
bfz_exporter bfz_export_text, bfz_export_dump, bfz_export_json, bfz_export_junit, bfz_export_csv, bfz_export_pcap;

/* Writes out the text so far, if that is much. False once anything has failed. */
bool bfz_export_flush(struct bfz_export *export);
/* Runs `exporter` into `path`, which is only replaced by a whole file; `-` is standard output. The caller sets the
 * first three members of `export`. */
BFZ_MUST_USE bool bfz_export_file(bfz_exporter *exporter, struct bfz_export export, const char *path,
                                  struct bfz_error *error);
/* Writes a folder for each finding into `folder`: its messages, the target's output, and a script that sends them. */
BFZ_MUST_USE bool bfz_export_findings(struct bfz_store *store, const char *folder, struct bfz_error *error);

#endif
