/* The table by request that a report ends with, as text. */
#ifndef BFZ_REPORT_TABLE_H
#define BFZ_REPORT_TABLE_H

#include "record/store.h"

/* Adds an empty line, the table, and the requests and fields that were nearly always refused. Nothing without cases. */
void bfz_text_table(struct bfz_buffer *out, struct bfz_store *store);

#endif
