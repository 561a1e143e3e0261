/* What `report` writes, which `run` and `merge` end with too. */
#ifndef BFZ_CLI_REPORT_H
#define BFZ_CLI_REPORT_H

#include "cli/invocation.h"
#include "record/store.h"

/* Adds the findings and the summary, and returns the exit status that they make. BFZ_EXIT_FAILED without an
 * error in the invocation means that something stayed untested. */
int bfz_summarise(struct bfz_invocation *invocation, struct bfz_store *store, const char *record,
                  struct bfz_buffer *out);
/* Whether the options send a file to standard output, which then gets nothing else. */
bool bfz_is_output_taken(const struct bfz_options *options);
/* Writes the files that the options ask for. */
BFZ_MUST_USE bool bfz_write_exports(struct bfz_invocation *invocation, struct bfz_store *store, const char *record);

#endif
