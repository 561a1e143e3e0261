/* Finds where a reply ends, reads its layout, and applies its rules. A reply is untrusted input. */
#ifndef BFZ_CORE_REPLY_REPLY_H
#define BFZ_CORE_REPLY_REPLY_H

#include "core/basics/expr.h"
#include "core/basics/variables.h"

/* Where a field of the layout was found; in a `while` block, the last time. */
struct bfz_found {
    size_t offset, length;
    uint64_t count;
    struct bfz_number number;
};

struct bfz_reader {
    struct bfz_scope scope; /* first, so that the scope's functions find the reader */
    const struct bfz_node *nodes;
    struct bfz_bytes input;
    struct bfz_buffer found; /* struct bfz_found, by node */
    size_t needed;           /* the input must grow to this before another try can end otherwise */
    bool fits;               /* the reply follows its layout */
};

/* What has come so far. */
struct bfz_arrival {
    struct bfz_bytes bytes;
    struct bfz_bytes request; /* the message that it answers */
    bool closed;              /* nothing more will come */
    bool is_datagram;
};

void bfz_reader_init(struct bfz_reader *reader, struct bfz_workspace *workspace);
void bfz_reader_release(struct bfz_reader *reader);
/* Sets the values that expressions see, until the next call. */
void bfz_reader_bind(struct bfz_reader *reader, const struct bfz_variable *variables, const struct bfz_datum *sent);
/* Returns true and the reply's length once it is whole. A reply that contradicts its layout counts as whole. */
bool bfz_reader_frame(struct bfz_reader *reader, const struct bfz_reply *reply, const struct bfz_arrival *arrival,
                      size_t *length);

struct bfz_verdict {
    const struct bfz_rule *unmet;     /* the first `expect` or `capture` that failed */
    const struct bfz_rule *forbidden; /* the first `forbid` that holds */
    bool captured;
};

/* Applies the rules to `bytes`, which need not be whole. `expect` counts only if `in_place`. */
struct bfz_verdict bfz_reader_judge(struct bfz_reader *reader, const struct bfz_reply *reply, struct bfz_bytes bytes,
                                    bool in_place, struct bfz_variables *variables);

/* From layout.c: reads `input`, after which nothing follows if `whole`. False if more is needed. */
bool bfz_layout_read(struct bfz_reader *reader, const struct bfz_node *nodes, struct bfz_bytes input, bool whole,
                     size_t *length);
/* From http.c: the same for one HTTP/1 response. */
bool bfz_http_frame(const struct bfz_arrival *arrival, size_t *length, size_t *needed);

#endif
