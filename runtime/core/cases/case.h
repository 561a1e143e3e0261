/* A case: a path through the session, and a short list of edits to its last request. */
#ifndef BFZ_CORE_CASES_CASE_H
#define BFZ_CORE_CASES_CASE_H

#include "core/basics/error.h"
#include "core/basics/number.h"

/* Depth k comes after 2^k cases or more, so no numbered case has more edits than this. */
enum { BFZ_MAX_EDITS = 64, BFZ_MAX_PATH_LENGTH = 1000, BFZ_MAX_AGAIN = 1000 };

/* A search's first number: far from those of `fields` and `structure`, and still exact in a JSON reader's double. */
#define BFZ_FIRST_SEARCHED UINT64_C(1000000000000001)

struct bfz_edit {
    uint32_t node;
    enum bfz_edit_op op;
    int64_t argument;
    uint32_t shortened; /* the minimiser's: 0, or one more than the length that the value is cut to */
    uint32_t at; /* a place in the field; for a request sent on the side, 0 or one of its `fields` cases, from 1 */
};

struct bfz_case {
    uint64_t number; /* 0 if it is not in the sequence */
    uint32_t path;
    uint32_t edit_count;
    struct bfz_edit edits[BFZ_MAX_EDITS];
};

/* Its bytes up to the end of its last edit. */
static inline size_t bfz_case_size(const struct bfz_case *test_case)
{
    return offsetof(struct bfz_case, edits) + test_case->edit_count * sizeof test_case->edits[0];
}

static inline void bfz_case_copy(struct bfz_case *to, const struct bfz_case *from)
{
    memcpy(to, from, bfz_case_size(from));
}

static inline void bfz_case_remove_edit(struct bfz_case *test_case, uint32_t index)
{
    test_case->edit_count--;
    memmove(&test_case->edits[index], &test_case->edits[index + 1],
            (test_case->edit_count - index) * sizeof test_case->edits[0]);
}

static inline bool bfz_edit_changes_session(enum bfz_edit_op op)
{
    return op >= BFZ_EDIT_SKIP;
}

static inline bool bfz_edit_is_bytewise(enum bfz_edit_op op)
{
    return op >= BFZ_EDIT_PUT && op <= BFZ_EDIT_WORD;
}

/* A node can have only one such edit. */
static inline bool bfz_edit_is_exclusive(enum bfz_edit_op op)
{
    return op < BFZ_EDIT_PUT && op != BFZ_EDIT_SHOW;
}

/* Whether it sends another request, which is its argument. */
static inline bool bfz_edit_is_aside(enum bfz_edit_op op)
{
    return op == BFZ_EDIT_AFTER || op == BFZ_EDIT_THEN;
}

static inline bool bfz_node_has_children(const struct bfz_node *node)
{
    return node->kind <= BFZ_BITS;
}

/* Whether `node` is `outer` or lies inside it. */
static inline bool bfz_node_within(const struct bfz_node *nodes, uint32_t node, uint32_t outer)
{
    return node >= outer && node < nodes[outer].end;
}

static inline const struct bfz_request *bfz_path_request(const struct bfz_protocol *protocol, uint32_t path)
{
    return &protocol->requests[protocol->paths[path].request];
}

/* One message of a case. */
struct bfz_step {
    uint32_t request;
    bfz_hook_fn *callback;
    bool mutated;
    uint32_t own_case; /* of a request sent on the side: 0, or one of its `fields` cases, from 1 */
    bool in_place;     /* unmutated, with nothing unusual before it: its `expect` rules must hold */
};

/* Replaces the contents of `steps` with the case's struct bfz_step array, and returns their number: 0 if its
 * edits make no sense on its path, or memory ran out. */
size_t bfz_case_steps(const struct bfz_protocol *protocol, const struct bfz_case *test_case, struct bfz_buffer *steps);

#endif
