/* A whole record as text for a terminal. */
#ifndef BFZ_REPORT_SUMMARY_H
#define BFZ_REPORT_SUMMARY_H

#include "report/export.h"

/* The counts, what was not run, and the table by request. */
void bfz_text_summary(struct bfz_buffer *out, struct bfz_store *store);
/* The findings, then the summary. */
void bfz_text_report(struct bfz_buffer *out, struct bfz_store *store, const struct bfz_whereabouts *where);
/* That report, and every case with its traffic. */
bfz_exporter bfz_export_text, bfz_export_dump;

#endif
