/* The renderer's insides. A sheet holds one request's normal bytes, and which of its nodes a case changes:
 * sheet.c works that out, and render.c recomputes those nodes only. */
#ifndef BFZ_CORE_RENDER_SHEET_H
#define BFZ_CORE_RENDER_SHEET_H

#include "core/render/render.h"

/* A node in the normal message. */
struct bfz_normal {
    struct bfz_bytes content; /* one copy, even if it is hidden */
    struct bfz_bytes inner;   /* a block's children, before padding and encoding */
    size_t at, wire_length;   /* its place in its parent's `inner` */
    uint64_t copies;
    struct bfz_number number;
};

enum bfz_known { BFZ_KNOWN_COPIES = 1, BFZ_KNOWN_NUMBER = 2, BFZ_KNOWN_LENGTH = 4, BFZ_KNOWN_CONTENT = 8 };

struct bfz_cell {
    /* Set for as long as cases edit the same nodes. Node 0 is nobody's child, so 0 can mean none. */
    bool dirty;
    enum bfz_force { BFZ_UNFORCED, BFZ_FORCED_OUT, BFZ_FORCED_IN } force;
    uint32_t first_dirty_child, next_dirty_sibling;
    uint32_t stand_in; /* the sibling that takes its place */
    const struct bfz_setting *setting;

    /* Set for one case. */
    const struct bfz_edit *edit;
    unsigned known;
    bool summing; /* a checksum that is being computed, and so reads as zeros */
    uint64_t copies;
    struct bfz_number number;
    size_t length;
    size_t guess; /* the length of a node that settles */
    struct bfz_value value;

    /* Of position.c, each valid while its round or stamp is the renderer's. */
    struct bfz_survey {
        uint64_t round;
        uint32_t place;
        size_t offset;
    } survey;
    uint64_t offset_round;
    size_t offset;
    uint64_t count_stamp, occurrences;
    struct bfz_normal normal;
};

struct bfz_sheet {
    const struct bfz_node *nodes;
    struct bfz_cell *cells;
    /* Node n is read by readers[first_reader[n]] up to readers[first_reader[n + 1]]. */
    uint32_t *first_reader, *readers;
    uint32_t *dirty;
    uint32_t dirty_count;
    bool settles; /* some dirty node does */
    struct bfz_edit planned[BFZ_MAX_EDITS];
    uint32_t planned_count;
    bool has_plan;
    struct bfz_arena normal_bytes;
};

/* Every node is dirty at first, for the render that finds the normal bytes. NULL when memory runs out. */
struct bfz_sheet *bfz_sheet_new(const struct bfz_node *nodes);
void bfz_sheet_free(struct bfz_sheet *sheet);
/* Marks the nodes that these edits can change. It costs little if the last call edited the same nodes. */
void bfz_sheet_plan(struct bfz_sheet *sheet, const struct bfz_edit *edits, uint32_t count);

/* The memory for one message is at most this many times `max_part`. */
enum { BFZ_PARTS_IN_MEMORY = 8 };

struct bfz_renderer {
    struct bfz_scope scope; /* first, so that the scope's functions find the renderer */
    const struct bfz_protocol *protocol;
    size_t max_bytes;
    size_t max_part; /* what is compressed or off the wire may be longer than the message */
    struct bfz_workspace workspace;
    struct bfz_buffer encoded;
    struct bfz_sheet **sheets;
    uint32_t sheet_count; /* so that it can be freed after its protocol */

    /* The message in hand. */
    struct bfz_sheet *sheet;
    const struct bfz_node *nodes;
    struct bfz_cell *cells;
    const struct bfz_edit *edits;
    uint32_t edit_count;
    uint32_t reader;        /* the node whose expression is being evaluated */
    uint64_t zeros_written; /* for checksums; what was written meanwhile is not kept */
    uint64_t bytes_read;    /* by expressions */
    uint64_t round;         /* of computing values afresh */
    uint64_t count_stamp;
    unsigned depth; /* of values that wait for other values */
    enum bfz_render_status status;
};

/* Values of nodes in the message in hand, from cell.c. Each is computed once, when it is first asked for. */

/* How many times the node stands in its parent: 0 if hidden or dropped. */
uint64_t bfz_cell_copies(struct bfz_renderer *renderer, uint32_t node);
struct bfz_number bfz_cell_number(struct bfz_renderer *renderer, uint32_t index);
/* The length of one copy. */
size_t bfz_cell_length(struct bfz_renderer *renderer, uint32_t node);
/* The length of all its copies in its parent. */
size_t bfz_cell_wire_length(struct bfz_renderer *renderer, uint32_t node);
/* The bytes of one copy. */
struct bfz_bytes bfz_cell_content(struct bfz_renderer *renderer, uint32_t node);
/* A block's children before padding and encoding. */
struct bfz_bytes bfz_cell_inner(struct bfz_renderer *renderer, uint32_t node);
/* Writes bfz_cell_wire_length bytes, and returns the byte after. */
uint8_t *bfz_cell_write(struct bfz_renderer *renderer, uint32_t node, uint8_t *out);
/* Whether the node's ancestors are all there; if `sent`, whether it also reaches the wire. */
bool bfz_cell_is_reached(struct bfz_renderer *renderer, uint32_t node, bool sent);
/* The length that a node which settles really has, given the present guesses. */
size_t bfz_cell_true_length(struct bfz_renderer *renderer, uint32_t node);

struct bfz_number bfz_cell_field_number(struct bfz_scope *scope, enum bfz_op op, uint32_t node);
struct bfz_bytes bfz_cell_field_bytes(struct bfz_scope *scope, uint32_t node);

/* offset() and count(), from position.c. */
size_t bfz_cell_offset(struct bfz_renderer *renderer, uint32_t node);
uint64_t bfz_cell_count(struct bfz_renderer *renderer, uint32_t node);

/* The value of a node that is not a plain block, from leaf.c. */
void bfz_leaf_value(struct bfz_renderer *renderer, uint32_t index, struct bfz_value *out);
/* These evaluate an expression that belongs to `node`. */
struct bfz_bytes bfz_cell_evaluate_bytes(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr);
struct bfz_number bfz_cell_evaluate(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr);

/* The first cause is kept. */
static inline void bfz_render_refuse(struct bfz_renderer *renderer, enum bfz_render_status status)
{
    if (renderer->status == BFZ_RENDERED)
        renderer->status = status;
}

/* Bounds the recursion. The caller takes `depth` off again, whatever the answer. */
static inline bool bfz_render_descend(struct bfz_renderer *renderer, unsigned depth)
{
    enum { MAX_DEPTH = 1000 };
    renderer->depth += depth;
    if (renderer->depth > MAX_DEPTH)
        bfz_render_refuse(renderer, BFZ_RENDER_TOO_DEEP);
    return renderer->status == BFZ_RENDERED;
}

/* `length` if it is within the limit; else the case is refused and it is 0. */
static inline size_t bfz_render_bound(struct bfz_renderer *renderer, uint64_t length)
{
    if (length <= renderer->max_part)
        return (size_t)length;
    bfz_render_refuse(renderer, BFZ_RENDER_TOO_LARGE);
    return 0;
}

static inline bool bfz_cell_has_edit(const struct bfz_cell *cell, enum bfz_edit_op op)
{
    return cell->edit && cell->edit->op == op;
}

static inline uint32_t bfz_cell_occupant(const struct bfz_cell *cells, uint32_t place)
{
    return cells[place].stand_in ? cells[place].stand_in : place;
}

/* Whether its bytes are simply its children's, and padding. */
static inline bool bfz_node_is_plain_block(const struct bfz_node *node)
{
    return node->kind <= BFZ_CHOICE && !node->encoder;
}

#endif
