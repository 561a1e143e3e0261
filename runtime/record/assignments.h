/* The values of --set in a record. They are facts of their own, which no report shows. */
#ifndef BFZ_RECORD_ASSIGNMENTS_H
#define BFZ_RECORD_ASSIGNMENTS_H

#include "core/basics/arena.h"
#include "record/store.h"

enum bfz_assignments {
    BFZ_LATEST_ASSIGNMENTS, /* those that the run last went on with */
    BFZ_ALL_ASSIGNMENTS,    /* those of every run that was resumed or merged into the record, too */
};

/* Appends a const char * for each NAME=VALUE, which `texts` then holds. */
void bfz_store_list_assignments(struct bfz_store *store, enum bfz_assignments which, struct bfz_arena *texts,
                                struct bfz_buffer *out);
/* Sets the latest, from a list of const char *. */
void bfz_store_set_assignments(struct bfz_store *store, const struct bfz_buffer *assignments);
/* Whether two records, which must not be one, have the same latest. */
bool bfz_stores_assign_alike(struct bfz_store *a, struct bfz_store *b);
/* Adds all of another record's to all of this one's. */
void bfz_store_join_assignments(struct bfz_store *into, struct bfz_store *from);
/* Format 1 has them among its options. */
void bfz_store_migrate_assignments(struct bfz_store *store);
bool bfz_fact_has_assignments(struct bfz_bytes key);

#endif
