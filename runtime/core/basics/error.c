#include "core/basics/error.h"

#include <stdio.h>

bool bfz_fail(struct bfz_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!bfz_failed(error))
        vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
    return false;
}

bool bfz_fail_memory(struct bfz_error *error)
{
    return bfz_fail(error, "out of memory");
}
