#include "core/render/position.h"

#include "core/render/node.h"

/* Each block's children are measured once a round, as far as they are asked for. In `bits` it counts bits. */
static size_t offset_in_parent(struct bfz_renderer *renderer, uint32_t node)
{
    const struct bfz_node *nodes = renderer->nodes;
    struct bfz_node_state *states = renderer->states;
    uint32_t parent = nodes[node].parent;
    struct bfz_survey *survey = &states[parent].survey;
    if (survey->round != renderer->round)
        *survey = (struct bfz_survey){renderer->round, parent + 1, 0};
    for (;;) {
        uint32_t position = survey->position;
        uint32_t occupant = bfz_state_occupant(states, position);
        states[occupant].offset = survey->offset;
        states[occupant].offset_round = renderer->round;
        if (states[node].offset_round == renderer->round)
            return states[node].offset;
        size_t length =
            nodes[parent].kind == BFZ_BITS ? nodes[position].width_bits : bfz_node_wire_length(renderer, occupant);
        *survey = (struct bfz_survey){renderer->round, nodes[position].end, states[occupant].offset + length};
    }
}

size_t bfz_node_offset(struct bfz_renderer *renderer, uint32_t node)
{
    const struct bfz_node *nodes = renderer->nodes;
    size_t offset = 0;
    for (; node > 0; node = nodes[node].parent)
        offset += offset_in_parent(renderer, node) / (nodes[nodes[node].parent].kind == BFZ_BITS ? 8 : 1);
    return offset;
}

struct counting {
    struct bfz_renderer *renderer;
    uint32_t wanted;
    uint64_t stamp;
};

static uint64_t occurrences(const struct counting *counting, uint32_t node);

static uint64_t occurrences_in_repeats(const struct counting *counting, uint32_t node)
{
    struct bfz_renderer *renderer = counting->renderer;
    const struct bfz_render_plan *plan = renderer->plan;
    uint64_t count = 0;
    uint32_t previous = 0; /* a reader is listed once for each time that it names the node */
    for (uint32_t i = plan->first_reader[node]; i < plan->first_reader[node + 1]; i++) {
        uint32_t reader = plan->readers[i];
        bool repeats_it = renderer->nodes[reader].kind == BFZ_REPEAT && renderer->nodes[reader].target == node;
        if (repeats_it && reader != previous) {
            uint64_t times = bfz_number_count(bfz_node_number(renderer, reader));
            count = bfz_count_add(count, bfz_count_multiply(occurrences(counting, reader), times));
        }
        previous = reader;
    }
    return count;
}

/* How many times the node is on the wire, in its parent and through repeats. Copies of a block around the reader each
 * have a reader of their own, so they do not count. */
static uint64_t occurrences(const struct counting *counting, uint32_t node)
{
    struct bfz_renderer *renderer = counting->renderer;
    const struct bfz_node *nodes = renderer->nodes;
    struct bfz_node_state *state = &renderer->states[node];
    if (state->count_stamp == counting->stamp)
        return state->occurrences;
    if (!bfz_renderer_descend(renderer, 1)) {
        renderer->depth--;
        return 0;
    }
    bool has_reader = node != counting->wanted && bfz_node_within(nodes, renderer->reader, node);
    uint64_t count = 0;
    if (node == 0)
        count = 1;
    else if (!nodes[node].off_wire)
        count = occurrences(counting, nodes[node].parent);
    if (!has_reader) {
        count = bfz_count_add(count, occurrences_in_repeats(counting, node));
        count = bfz_count_multiply(count, bfz_node_copies(renderer, node));
    }
    renderer->depth--;
    state->count_stamp = counting->stamp;
    state->occurrences = count;
    return count;
}

uint64_t bfz_node_count(struct bfz_renderer *renderer, uint32_t node)
{
    return occurrences(&(struct counting){renderer, node, ++renderer->count_stamp}, node);
}
