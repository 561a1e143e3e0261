/* Where a node is in the message in hand, and how often. A message may ask that of each of its nodes. */
#include "core/render/sheet.h"

/* Each block's children are measured once a round, as far as they are asked for. In `bits` it counts bits. */
static size_t offset_in_parent(struct bfz_renderer *renderer, uint32_t node)
{
    const struct bfz_node *nodes = renderer->nodes;
    struct bfz_cell *cells = renderer->cells;
    uint32_t parent = nodes[node].parent;
    struct bfz_survey *survey = &cells[parent].survey;
    if (survey->round != renderer->round)
        *survey = (struct bfz_survey){renderer->round, parent + 1, 0};
    for (;;) {
        uint32_t place = survey->place;
        uint32_t occupant = bfz_cell_occupant(cells, place);
        cells[occupant].offset = survey->offset;
        cells[occupant].offset_round = renderer->round;
        if (cells[node].offset_round == renderer->round)
            return cells[node].offset;
        size_t length =
            nodes[parent].kind == BFZ_BITS ? nodes[place].width_bits : bfz_cell_wire_length(renderer, occupant);
        *survey = (struct bfz_survey){renderer->round, nodes[place].end, cells[occupant].offset + length};
    }
}

size_t bfz_cell_offset(struct bfz_renderer *renderer, uint32_t node)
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

/* How many times the node is on the wire, in its parent and through repeats. Copies of a block around the reader each
 * have a reader of their own, so they do not count. */
static uint64_t occurrences(const struct counting *counting, uint32_t node)
{
    struct bfz_renderer *renderer = counting->renderer;
    const struct bfz_node *nodes = renderer->nodes;
    const struct bfz_sheet *sheet = renderer->sheet;
    struct bfz_cell *cell = &renderer->cells[node];
    if (cell->count_stamp == counting->stamp)
        return cell->occurrences;
    if (!bfz_render_descend(renderer, 1)) {
        renderer->depth--;
        return 0;
    }
    bool has_reader = node != counting->wanted && bfz_node_within(nodes, renderer->reader, node);
    uint64_t count = node == 0 ? 1 : nodes[node].off_wire ? 0 : occurrences(counting, nodes[node].parent);
    for (uint32_t i = sheet->first_reader[node], last = 0; !has_reader && i < sheet->first_reader[node + 1];
         last = sheet->readers[i++]) {
        uint32_t repeat = sheet->readers[i];
        if (repeat == last || nodes[repeat].kind != BFZ_REPEAT || nodes[repeat].target != node)
            continue;
        count = bfz_count_add(count, bfz_count_multiply(occurrences(counting, repeat),
                                                        bfz_number_count(bfz_cell_number(renderer, repeat))));
    }
    if (!has_reader)
        count = bfz_count_multiply(count, bfz_cell_copies(renderer, node));
    renderer->depth--;
    cell->count_stamp = counting->stamp;
    cell->occurrences = count;
    return count;
}

uint64_t bfz_cell_count(struct bfz_renderer *renderer, uint32_t node)
{
    return occurrences(&(struct counting){renderer, node, ++renderer->count_stamp}, node);
}
