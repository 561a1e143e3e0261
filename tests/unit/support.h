/* What the unit tests share. */
#ifndef BFZ_TESTS_SUPPORT_H
#define BFZ_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/basics/random.h"
#include "program.h"
#include "read/read.h"

struct compiled {
    struct bfzc_context context;
    struct bfzc_source source;
    struct bfzc_program program;
};

static inline void compile_source(struct bfzc_context *context, void *data)
{
    struct compiled *compiled = data;
    bfzc_compile_tree(&compiled->program, bfzc_read_bfz(context, &compiled->source), "test");
}

/* Returns NULL if the definition has errors. Release `compiled->context` either way. */
static inline const struct bfz_protocol *compile(struct compiled *compiled, struct bfz_bytes text)
{
    *compiled = (struct compiled){.source = {"test.bfz", text, 0}, .program = {.context = &compiled->context}};
    return bfzc_attempt(&compiled->context, compile_source, compiled) ? &compiled->program.protocol : NULL;
}

#endif
