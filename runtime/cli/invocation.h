/* One call of a fuzzer: what it was asked to do, and how that ended. */
#ifndef BFZ_CLI_INVOCATION_H
#define BFZ_CLI_INVOCATION_H

#include "cli/options.h"
#include "core/basics/arena.h"
#include "core/cases/sequence.h"
#include "record/secrets.h"

enum { BFZ_EXIT_CLEAN = 0, BFZ_EXIT_FINDING = 1, BFZ_EXIT_FAILED = 2, BFZ_EXIT_INTERRUPTED = 130 };

struct bfz_invocation {
    const struct bfz_protocol *protocol;
    enum bfz_command_id command;
    struct bfz_options options;
    const char *program; /* how to call this fuzzer, ready for a shell */
    struct bfz_sequence *sequence;
    struct bfz_secrets secrets; /* see hiding.h */
    struct bfz_arena arena;     /* for texts that options point at */
    struct bfz_error error;     /* printed by bfz_main, which then exits with BFZ_EXIT_FAILED */
};

/* The first operand, or NULL. */
static inline const char *bfz_operand(const struct bfz_invocation *invocation)
{
    return invocation->options.operands.length ? *BFZ_AT(const char *, invocation->options.operands, 0) : NULL;
}

#endif
