/* The reports that sanitizers print, among whatever else a target does. */
#ifndef BFZ_PLATFORM_SANITIZER_H
#define BFZ_PLATFORM_SANITIZER_H

#include "platform/stack.h"

/* Where the first report of ASan, MSan or TSan begins, or BFZ_NOT_FOUND. */
size_t bfz_sanitizer_find_report(struct bfz_bytes output);
/* Whether this part of a report has its last line. */
bool bfz_sanitizer_has_summary(struct bfz_bytes report);
/* Reads that report or, if the target `has_aborted`, a complaint of UBSan's. `what` names the fault, and is not empty.
 * False if there is neither. */
bool bfz_sanitizer_read(struct bfz_bytes output, bool has_aborted, struct bfz_bytes *what, struct bfz_stack *stack);

#endif
