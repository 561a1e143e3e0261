/* Finds where a reply ends, reads its layout, and applies its rules. A reply is untrusted input. */
#ifndef BFZ_CORE_REPLY_REPLY_H
#define BFZ_CORE_REPLY_REPLY_H

#include "core/basics/variables.h"
#include "core/reply/arrival.h"
#include "core/reply/layout.h"

void bfz_reader_init(struct bfz_reader *reader, struct bfz_workspace *workspace);
void bfz_reader_release(struct bfz_reader *reader);
/* Sets the values that expressions see, until the next call. */
void bfz_reader_bind(struct bfz_reader *reader, const struct bfz_variable *variables, const struct bfz_datum *sent);
/* Returns true and the reply's length once it is whole. A reply that contradicts its layout counts as whole. */
bool bfz_reader_frame(struct bfz_reader *reader, const struct bfz_reply *reply, const struct bfz_arrival *arrival,
                      size_t *length);

struct bfz_rule_results {
    const struct bfz_rule *unmet;     /* the first `expect` or `capture` that failed */
    const struct bfz_rule *forbidden; /* the first `forbid` that holds */
    bool captured;
};

/* Applies the rules to `bytes`, which need not be whole. */
struct bfz_rule_results bfz_reader_apply_rules(struct bfz_reader *reader, const struct bfz_reply *reply,
                                               struct bfz_bytes bytes, struct bfz_variables *variables);

#endif
