/* Why a call failed, in words for the user. */
#ifndef BFZ_CORE_BASICS_ERROR_H
#define BFZ_CORE_BASICS_ERROR_H

#include "core/basics/bytes.h"

/* All zeros means no error. The first cause is kept. */
struct bfz_error {
    char text[512];
};

/* Always returns false, so that `return bfz_fail(...)` reads as it should. */
bool bfz_fail(struct bfz_error *error, const char *format, ...) BFZ_PRINTF(2);
bool bfz_fail_memory(struct bfz_error *error);

static inline bool bfz_failed(const struct bfz_error *error)
{
    return error->text[0] != 0;
}

#endif
