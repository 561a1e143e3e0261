/* Only fuzzers that are linked statically have this; cmake/Runtime.cmake reads the names below and has the linker
 * --wrap them.
 *
 * Such a fuzzer must not load the shared libraries of the machine that it is copied to. */
#include <stdlib.h>
#ifdef __GLIBC__
#include <nss.h>
#endif

#define IN_PLACE_OF(name) __asm__("__wrap_" #name)

/* A shared library would bring a second, different libc with it. */
void *no_dlopen(void) IN_PLACE_OF(dlopen);
void *no_dlopen(void)
{
    return NULL;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declaration. */
#define FINDS_NOTHING(name) void *no_##name(void) IN_PLACE_OF(name) __attribute__((alias("__wrap_dlopen")))
/* These would load such libraries. libevent and OpenSSL name them, on paths that a fuzzer does not take. */
FINDS_NOTHING(gethostbyname);
FINDS_NOTHING(getservbyname);
FINDS_NOTHING(getprotobynumber);

/* For the same reason, names are looked up only in the ways that glibc has built in, whatever nsswitch.conf says. */
__attribute__((constructor)) static void use_built_in_lookups(void)
{
#ifdef __GLIBC__
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("services", "files");
#endif
}
