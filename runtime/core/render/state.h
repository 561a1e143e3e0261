/* What the renderer keeps for each node of a request. */
#ifndef BFZ_CORE_RENDER_STATE_H
#define BFZ_CORE_RENDER_STATE_H

#include "core/basics/value.h"
#include "core/cases/case.h"

/* A node in the normal message. */
struct bfz_normal {
    struct bfz_bytes content;   /* one copy, even if it is hidden */
    struct bfz_bytes inner;     /* a block's children, before padding and encoding */
    size_t offset, wire_length; /* in its parent's `inner` */
    uint64_t copies;
    struct bfz_number number;
};

/* Whether a case's edits overrule a node's condition. */
enum bfz_presence { BFZ_AS_DEFINED, BFZ_ALWAYS_ABSENT, BFZ_ALWAYS_PRESENT };

/* The members of a node's state that hold their value for this round. */
enum bfz_computed {
    BFZ_COMPUTED_COPIES = 1,
    BFZ_COMPUTED_NUMBER = 2,
    BFZ_COMPUTED_LENGTH = 4,
    BFZ_COMPUTED_CONTENT = 8
};

struct bfz_node_state {
    /* Set for as long as cases edit the same nodes. Node 0 is nobody's child, so 0 can mean none. */
    bool dirty;
    enum bfz_presence presence;
    uint32_t first_dirty_child, next_dirty_sibling;
    uint32_t stand_in; /* the sibling that takes its place */
    const struct bfz_setting *setting;

    /* Set for one case. */
    const struct bfz_edit *edit;
    unsigned computed; /* enum bfz_computed */
    bool summing;      /* a checksum that is being computed, and so reads as zeros */
    uint64_t copies;
    struct bfz_number number;
    size_t length;
    size_t guess; /* the length of a self-sized node, in this round */
    struct bfz_value value;

    /* Of position.c, each valid while its round or stamp is the renderer's. */
    struct bfz_survey {
        uint64_t round;
        uint32_t position; /* the next child to measure */
        size_t offset;
    } survey;
    uint64_t offset_round;
    size_t offset;
    uint64_t count_stamp, occurrences;
    struct bfz_normal normal;
};

static inline bool bfz_state_has_edit(const struct bfz_node_state *state, enum bfz_edit_op op)
{
    return state->edit && state->edit->op == op;
}

static inline bool bfz_state_is_cut(const struct bfz_node_state *state)
{
    return bfz_state_has_edit(state, BFZ_EDIT_CUT) || bfz_state_has_edit(state, BFZ_EDIT_TRIM);
}

/* The node that stands where the definition has node `position`: another one after a swap. */
static inline uint32_t bfz_state_occupant(const struct bfz_node_state *states, uint32_t position)
{
    return states[position].stand_in ? states[position].stand_in : position;
}

#endif
