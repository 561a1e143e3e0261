/* A folder for each finding, to hand to whoever fixes it. */
#ifndef BFZ_REPORT_REPRODUCER_H
#define BFZ_REPORT_REPRODUCER_H

#include "record/store.h"

/* Each has the finding's messages, the target's output, and a script that sends them. Only the owner may read those. */
BFZ_MUST_USE bool bfz_export_findings(struct bfz_store *store, const char *folder, struct bfz_error *error);

#endif
