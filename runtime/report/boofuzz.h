/* Reads boofuzz's database. Its failures become unconfirmed findings, grouped by the field that was mutated. */
#ifndef BFZ_REPORT_BOOFUZZ_H
#define BFZ_REPORT_BOOFUZZ_H

#include "record/store.h"

/* `database` is from bfz_sql_connect. */
bool bfz_is_of_boofuzz(struct bfz_store *database);
/* A temporary record that is yet to be committed, or NULL. Either may come with an error. */
struct bfz_store *bfz_import_boofuzz(struct bfz_store *database, struct bfz_error *error);

#endif
