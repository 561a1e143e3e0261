/* Opens any kind of record for reading: ours, JSON Lines, or boofuzz's database. */
#ifndef BFZ_REPORT_LOAD_H
#define BFZ_REPORT_LOAD_H

#include "record/store.h"

/* NULL with an error. A JSON Lines file that is damaged gives the lines before the damage, and the error too. */
struct bfz_store *bfz_record_load(const char *path, struct bfz_error *error);

/* Whether the file starts as a record does. */
bool bfz_is_record(const char *path);

#endif
