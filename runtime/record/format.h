/* A record's tables: making them, checking them, and bringing those of an earlier format up to date.
 * A failure stays with the store. */
#ifndef BFZ_RECORD_FORMAT_H
#define BFZ_RECORD_FORMAT_H

#include "record/store.h"

/* Makes the tables in an empty database, inside its present transaction. */
void bfz_format_lay_out(struct bfz_store *store);
/* The record's format, or 0 unless it is one that this version reads and its tables are those of that format. */
int bfz_format_check(struct bfz_store *store);
/* Turns a checked record of format 1 into one of the present format, inside its present transaction. */
void bfz_format_migrate(struct bfz_store *store);

#endif
