/* Only fuzzers that are linked statically have this; cmake/Runtime.cmake reads the names below and has the linker
 * --wrap them.
 *
 * The libraries' archives refer to large parts that a fuzzer never runs. What stands in for those here keeps them
 * out of the file. A name that another version of a library does not have does no harm. */
#include <math.h>
#include <stdlib.h>
#ifdef __GLIBC__
#include <nss.h>
#endif

#define IN_PLACE_OF(name) __asm__("__wrap_" #name)

/* SQLite starts its full-text search, R-trees and statistics for each connection; 0 is SQLITE_OK. */
int no_fts3(void) IN_PLACE_OF(sqlite3Fts3Init);
int no_fts3(void)
{
    return 0;
}
#define SUCCEEDS(name) int no_##name(void) IN_PLACE_OF(name) __attribute__((alias("__wrap_sqlite3Fts3Init")))
SUCCEEDS(sqlite3Fts5Init);
SUCCEEDS(sqlite3RtreeInit);
SUCCEEDS(sqlite3DbstatRegister);
/* Patterns are interpreted, so there is no machine code of PCRE2's to free. */
SUCCEEDS(_pcre2_jit_free_8);

/* This is PCRE2_ERROR_JIT_BADOPTION, on which pcre2_match interprets. To libdw any value but 0 is an error. */
int no_jit(void) IN_PLACE_OF(pcre2_jit_match_8);
int no_jit(void)
{
    enum { BAD_OPTION = -45 };
    return BAD_OPTION;
}
#define FAILS(name) int no_##name(void) IN_PLACE_OF(name) __attribute__((alias("__wrap_pcre2_jit_match_8")))
/* libdw unwinds a stack without disassembling, and a running program's files are not bzip2 or xz archives. */
FAILS(i386_disasm);
FAILS(x86_64_disasm);
FAILS(riscv_disasm);
FAILS(bpf_disasm);
FAILS(__libdw_bunzip2);
FAILS(__libdw_unlzma);

/* SQLite offers these in SQL. glibc has several copies of each, with tables, and one small one for long double. */
#define BY_LONG_DOUBLE(name)                         \
    double small_##name(double x) IN_PLACE_OF(name); \
    double small_##name(double x)                    \
    {                                                \
        return (double)name##l(x);                   \
    }
#define BY_LONG_DOUBLES(name)                                  \
    double small_##name(double x, double y) IN_PLACE_OF(name); \
    double small_##name(double x, double y)                    \
    {                                                          \
        return (double)name##l(x, y);                          \
    }
BY_LONG_DOUBLE(sin)
BY_LONG_DOUBLE(cos)
BY_LONG_DOUBLE(tan)
BY_LONG_DOUBLE(asin)
BY_LONG_DOUBLE(acos)
BY_LONG_DOUBLE(atan)
BY_LONG_DOUBLE(sinh)
BY_LONG_DOUBLE(cosh)
BY_LONG_DOUBLE(asinh)
BY_LONG_DOUBLE(acosh)
BY_LONG_DOUBLE(exp)
BY_LONG_DOUBLE(log)
BY_LONG_DOUBLES(atan2)
BY_LONG_DOUBLES(pow)

/* A shared library of the machine that the fuzzer is copied to would bring a second, different libc with it. */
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
