/* Turns a request and a case's edits into bytes. */
#ifndef BFZ_CORE_RENDER_RENDER_H
#define BFZ_CORE_RENDER_RENDER_H

#include "core/basics/expr.h"
#include "core/basics/value.h"
#include "core/cases/case.h"

enum { BFZ_DEFAULT_MAX_BYTES = 1 << 20, BFZ_LARGEST_MAX_BYTES = 256 << 20 };

enum bfz_render_status {
    BFZ_RENDERED,
    /* These skip the case. */
    BFZ_RENDER_TOO_LARGE,
    BFZ_RENDER_OFF_WIRE,
    BFZ_RENDER_INAPPLICABLE,
    BFZ_RENDER_NO_STABLE_WIDTH,
    BFZ_RENDER_TOO_DEEP,
    BFZ_RENDER_TOO_COSTLY,
    BFZ_RENDER_DECLINED,
    /* This ends the command. */
    BFZ_RENDER_NO_MEMORY,
};

/* How a message goes out, where that is part of the case. */
struct bfz_delivery {
    size_t split_at; /* pause after this many bytes; 0 for no pause */
    enum bfz_ending { BFZ_END_READ, BFZ_END_CLOSE, BFZ_END_RESET } ending;
};

/* NULL when memory runs out. A message longer than `max_bytes` is too large. */
struct bfz_renderer *bfz_renderer_new(const struct bfz_protocol *protocol, size_t max_bytes);
void bfz_renderer_free(struct bfz_renderer *renderer);

/* Appends the message to `out`, or leaves it as it was. `mutation` is NULL for the normal message. */
BFZ_MUST_USE enum bfz_render_status bfz_render(struct bfz_renderer *renderer, uint32_t request,
                                               const struct bfz_case *mutation, const struct bfz_variable *variables,
                                               struct bfz_buffer *out, struct bfz_delivery *delivery);
/* Completes "the case is skipped because ...". */
const char *bfz_render_status_text(enum bfz_render_status status);

/* The rest looks into the last message rendered, and needs its case and buffer unchanged. */

/* For expressions over its fields. */
struct bfz_scope *bfz_renderer_scope(struct bfz_renderer *renderer);
/* The value of a data node's expression, before it is fitted to the field. */
struct bfz_bytes bfz_renderer_evaluate(struct bfz_renderer *renderer, uint32_t node);

struct bfz_node_facts {
    size_t length; /* of one copy, even if it is hidden */
    struct bfz_number number;
    bool is_present; /* in its parent */
};

/* A node as it is in that request's normal message. */
struct bfz_node_facts bfz_renderer_normal(const struct bfz_renderer *renderer, uint32_t node);

/* A stretch of the message: a field, an encoded block, padding, or the further copies of a block. */
struct bfz_span {
    uint32_t node;
    size_t offset;
    size_t length;
};

/* Appends a struct bfz_span for each stretch, in order. They cover the message as it was before any chop. */
void bfz_renderer_spans(struct bfz_renderer *renderer, struct bfz_buffer *spans);

#endif
