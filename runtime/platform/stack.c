#include "platform/stack.h"

static bool contains_any(struct bfz_bytes text, const char *const *parts)
{
    while (*parts && bfz_bytes_find(text, bfz_bytes_from_text(*parts)) == BFZ_NOT_FOUND)
        parts++;
    return *parts != NULL;
}

bool bfz_frame_is_foreign(struct bfz_bytes function, struct bfz_bytes module)
{
    static const char *const modules[] = {
        "/libc.so",     "/libc-",    "/ld-linux",     "/ld-musl",  "/libpthread", "/libstdc++",
        "/libc++",      "/libgcc_s", "/libasan",      "/libubsan", "/libtsan",    "libsanitizer/",
        "compiler-rt/", "sysdeps/",  "/usr/include/", "[vdso",     NULL};
    /* Their names in a program that is linked statically. */
    static const char *const functions[] = {
        "abort",     "raise",       "gsignal",  "pthread_kill", "exit",          "_exit",  "malloc_printerr",
        "_int_free", "_int_malloc", "malloc",   "calloc",       "realloc",       "free",   "memcpy",
        "memmove",   "memset",      "memcmp",   "strcpy",       "strncpy",       "strcat", "strlen",
        "sprintf",   "vsprintf",    "snprintf", "vsnprintf",    "printf_common", "_start"};
    for (size_t i = 0; i < BFZ_COUNT_OF(functions); i++) {
        if (bfz_bytes_equal(function, bfz_bytes_from_text(functions[i])))
            return true;
    }
    return bfz_bytes_start_with(function, "__") || contains_any(module, modules);
}

static void copy_text(char *out, size_t size, struct bfz_bytes text)
{
    *bfz_bytes_put((uint8_t *)out, bfz_bytes_slice(text, 0, size - 1)) = 0;
}

void bfz_stack_add(struct bfz_stack *stack, struct bfz_bytes function, struct bfz_bytes module,
                   struct bfz_bytes location)
{
    static const char *const clones[] = {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", "@"};
    stack->is_smashed |= stack->count == 0 && bfz_bytes_start_with(function, "__stack_chk_fail");
    if (stack->count == BFZ_MOST_FRAMES || bfz_frame_is_foreign(function, module))
        return;
    for (size_t i = 0; i < BFZ_COUNT_OF(clones); i++)
        function = bfz_bytes_slice(function, 0, bfz_bytes_find(function, bfz_bytes_from_text(clones[i])));
    for (size_t slash; (slash = bfz_bytes_find(location, bfz_bytes_from_text("/"))) != BFZ_NOT_FOUND;)
        location = bfz_bytes_slice(location, slash + 1, SIZE_MAX);
    struct bfz_frame *frame = &stack->frames[stack->count++];
    copy_text(frame->function, sizeof frame->function, function.length ? function : location);
    copy_text(frame->location, sizeof frame->location, location);
}
