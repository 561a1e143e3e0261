/* Presence, numbers, lengths and bytes of the nodes of a message. What is not dirty comes from the normal message. */
#include "core/cases/mutation.h"
#include "core/render/sheet.h"

/* An expression takes more of the stack than the other steps do. */
enum { EXPRESSION_DEPTH = 4 };

static struct bfz_datum evaluate(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr, bool bytes)
{
    struct bfz_datum result = {0};
    uint32_t outer_reader = renderer->reader;
    renderer->reader = node;
    if (bfz_render_descend(renderer, EXPRESSION_DEPTH) && expr) {
        if (bytes)
            result.bytes = bfz_expr_bytes(&renderer->scope, expr);
        else
            result.number = bfz_expr_number(&renderer->scope, expr);
    }
    renderer->depth -= EXPRESSION_DEPTH;
    renderer->reader = outer_reader;
    return result;
}

struct bfz_number bfz_cell_evaluate(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr)
{
    return evaluate(renderer, node, expr, false).number;
}

struct bfz_bytes bfz_cell_evaluate_bytes(struct bfz_renderer *renderer, uint32_t node, const struct bfz_expr *expr)
{
    return evaluate(renderer, node, expr, true).bytes;
}

static uint32_t chosen_alternative(const struct bfz_renderer *renderer, uint32_t choice)
{
    const struct bfz_node *nodes = renderer->nodes;
    uint32_t chosen = choice + 1;
    if (bfz_cell_has_edit(&renderer->cells[choice], BFZ_EDIT_MUTATE)) {
        for (int64_t i = 0; i <= renderer->cells[choice].edit->argument; i++)
            chosen = nodes[chosen].end;
        return chosen;
    }
    for (uint32_t i = 0; i < renderer->edit_count; i++) {
        uint32_t edited = renderer->edits[i].node;
        if (edited != choice && bfz_node_within(nodes, edited, choice)) {
            while (nodes[edited].parent != choice)
                edited = nodes[edited].parent;
            return edited;
        }
    }
    return chosen;
}

static uint64_t find_copies(struct bfz_renderer *renderer, uint32_t index)
{
    const struct bfz_node *node = &renderer->nodes[index];
    const struct bfz_cell *cell = &renderer->cells[index];
    if (cell->force == BFZ_FORCED_OUT)
        return 0;
    if (renderer->nodes[node->parent].kind == BFZ_CHOICE && chosen_alternative(renderer, node->parent) != index)
        return 0;
    if (node->condition && cell->force != BFZ_FORCED_IN &&
        !bfz_number_is_true(bfz_cell_evaluate(renderer, index, node->condition)))
        return 0;
    return bfz_cell_has_edit(cell, BFZ_EDIT_TIMES) ? (uint64_t)cell->edit->argument : 1;
}

uint64_t bfz_cell_copies(struct bfz_renderer *renderer, uint32_t node)
{
    struct bfz_cell *cell = &renderer->cells[node];
    if (!cell->dirty)
        return cell->normal.copies;
    if (!(cell->known & BFZ_KNOWN_COPIES)) {
        cell->copies = find_copies(renderer, node);
        cell->known |= BFZ_KNOWN_COPIES;
    }
    return cell->copies;
}

static struct bfz_number find_number(struct bfz_renderer *renderer, uint32_t index)
{
    const struct bfz_node *node = &renderer->nodes[index];
    const struct bfz_cell *cell = &renderer->cells[index];
    if (bfz_cell_has_edit(cell, BFZ_EDIT_MUTATE))
        return bfz_mutation_number(node, (uint64_t)cell->edit->argument);
    if (bfz_cell_has_edit(cell, BFZ_EDIT_SET))
        return bfz_number_wrap((uint64_t)cell->edit->argument, node->width_bits, node->is_signed);
    if (bfz_cell_has_edit(cell, BFZ_EDIT_KEEP))
        return cell->normal.number;
    if (cell->setting)
        return cell->setting->number;
    struct bfz_number number = node->expr ? bfz_cell_evaluate(renderer, index, node->expr) : node->number;
    if (bfz_cell_has_edit(cell, BFZ_EDIT_OFF))
        return bfz_number_apply(BFZ_OP_ADD, number, bfz_signed(cell->edit->argument));
    return number;
}

struct bfz_number bfz_cell_number(struct bfz_renderer *renderer, uint32_t index)
{
    const struct bfz_node *node = &renderer->nodes[index];
    struct bfz_cell *cell = &renderer->cells[index];
    if (!cell->dirty)
        return cell->normal.number;
    if (!(cell->known & BFZ_KNOWN_NUMBER)) {
        cell->number = find_number(renderer, index);
        if (node->kind == BFZ_INTEGER && node->format == BFZ_BINARY)
            cell->number = bfz_number_wrap(cell->number.bits, node->width_bits, node->is_signed);
        cell->known |= BFZ_KNOWN_NUMBER;
    }
    return cell->number;
}

static size_t length_of_copies(struct bfz_renderer *renderer, uint32_t node)
{
    uint64_t copies = bfz_cell_copies(renderer, node);
    return copies ? bfz_render_bound(renderer, copies * bfz_cell_length(renderer, node)) : 0;
}

size_t bfz_cell_wire_length(struct bfz_renderer *renderer, uint32_t node)
{
    return renderer->nodes[node].off_wire ? 0 : length_of_copies(renderer, node);
}

static size_t inner_length(struct bfz_renderer *renderer, uint32_t node)
{
    const struct bfz_cell *cells = renderer->cells;
    uint64_t length = cells[node].normal.inner.length;
    for (uint32_t child = cells[node].first_dirty_child; child; child = cells[child].next_dirty_sibling)
        length += (uint64_t)bfz_cell_wire_length(renderer, child) - cells[child].normal.wire_length;
    return bfz_render_bound(renderer, length);
}

static size_t padding_after(const struct bfz_node *node, size_t length)
{
    if (node->align == 0)
        return 0;
    size_t missing = node->align - length % node->align;
    return missing == node->align && !node->always_pad ? 0 : missing;
}

/* The value of a dirty node. One that holds a checksum's stand-in zeros is used once and not kept. */
static const struct bfz_value *value_of(struct bfz_renderer *renderer, uint32_t node)
{
    struct bfz_cell *cell = &renderer->cells[node];
    if (cell->known & BFZ_KNOWN_CONTENT)
        return &cell->value;
    uint64_t zeros_before = renderer->zeros_written;
    if (bfz_render_descend(renderer, 1))
        bfz_leaf_value(renderer, node, &cell->value);
    else
        bfz_value_set(&cell->value, bfz_bytes_of(NULL, 0));
    renderer->depth--;
    if (bfz_cell_has_edit(cell, BFZ_EDIT_CUT) || bfz_cell_has_edit(cell, BFZ_EDIT_TRIM))
        bfz_value_cut(&cell->value, (size_t)cell->edit->argument);
    bfz_value_cut(&cell->value, bfz_render_bound(renderer, cell->value.length));
    if (renderer->zeros_written == zeros_before)
        cell->known |= BFZ_KNOWN_CONTENT;
    return &cell->value;
}

size_t bfz_cell_true_length(struct bfz_renderer *renderer, uint32_t node)
{
    return value_of(renderer, node)->length;
}

/* Lengths that need no value come first: that lets sizes and checksums cover each other. */
static size_t find_length(struct bfz_renderer *renderer, uint32_t index)
{
    const struct bfz_node *node = &renderer->nodes[index];
    const struct bfz_cell *cell = &renderer->cells[index];
    if (bfz_node_is_plain_block(node)) {
        size_t length = inner_length(renderer, index);
        return length + padding_after(node, length);
    }
    if (node->settles)
        return cell->guess;
    size_t length = 0;
    if (node->kind == BFZ_INTEGER && node->format == BFZ_BINARY)
        length = (node->width_bits + 7U) / 8;
    else if (node->kind == BFZ_CHECKSUM || node->kind == BFZ_BITS)
        length = node->size;
    else if (node->kind == BFZ_REPEAT)
        length = bfz_render_bound(renderer, bfz_count_multiply(bfz_number_count(bfz_cell_number(renderer, index)),
                                                               length_of_copies(renderer, node->target)));
    else
        return value_of(renderer, index)->length;
    bool is_cut = bfz_cell_has_edit(cell, BFZ_EDIT_CUT) || bfz_cell_has_edit(cell, BFZ_EDIT_TRIM);
    return is_cut ? BFZ_MIN(length, (size_t)cell->edit->argument) : length;
}

size_t bfz_cell_length(struct bfz_renderer *renderer, uint32_t node)
{
    struct bfz_cell *cell = &renderer->cells[node];
    if (!cell->dirty)
        return cell->normal.content.length;
    if (!(cell->known & BFZ_KNOWN_LENGTH)) {
        cell->length = bfz_render_descend(renderer, 1) ? find_length(renderer, node) : 0;
        renderer->depth--;
        cell->known |= BFZ_KNOWN_LENGTH;
    }
    return cell->length;
}

/* Copies the normal bytes around the dirty children. */
static uint8_t *write_inner(struct bfz_renderer *renderer, uint32_t node, uint8_t *out)
{
    const struct bfz_cell *cells = renderer->cells;
    struct bfz_bytes normal = cells[node].normal.inner;
    size_t at = 0;
    for (uint32_t child = cells[node].first_dirty_child; child; child = cells[child].next_dirty_sibling) {
        out = bfz_bytes_put(out, bfz_bytes_slice(normal, at, cells[child].normal.at - at));
        out = bfz_cell_write(renderer, bfz_cell_occupant(cells, child), out);
        at = cells[child].normal.at + cells[child].normal.wire_length;
    }
    return bfz_bytes_put(out, bfz_bytes_slice(normal, at, SIZE_MAX));
}

/* Writes one copy, which is `length` bytes. Once a limit is passed lengths no longer add up, so nothing is written. */
static void write_content(struct bfz_renderer *renderer, uint32_t index, size_t length, uint8_t *out)
{
    const struct bfz_node *node = &renderer->nodes[index];
    struct bfz_cell *cell = &renderer->cells[index];
    if (renderer->status != BFZ_RENDERED) {
        memset(out, 0, length);
        return;
    }
    if (!cell->dirty) {
        bfz_bytes_put(out, cell->normal.content);
    } else if (bfz_node_is_plain_block(node) && !(cell->known & BFZ_KNOWN_CONTENT)) {
        uint64_t zeros_before = renderer->zeros_written;
        uint8_t *end = write_inner(renderer, index, out);
        bfz_bytes_fill(end, length - (size_t)(end - out), node->pad);
        bfz_value_set(&cell->value, bfz_bytes_of(out, length));
        cell->known |= renderer->zeros_written == zeros_before ? BFZ_KNOWN_CONTENT : 0;
    } else if (value_of(renderer, index)->length == length) {
        bfz_value_write(&cell->value, out);
    } else {
        /* A wrong guess, to be put right in the next round. */
        memset(out, 0, length);
    }
}

uint8_t *bfz_cell_write(struct bfz_renderer *renderer, uint32_t node, uint8_t *out)
{
    size_t wire_length = bfz_cell_wire_length(renderer, node);
    if (wire_length > 0) {
        size_t length = bfz_cell_length(renderer, node);
        write_content(renderer, node, length, out);
        if (wire_length > length)
            bfz_bytes_repeat(out, length, wire_length);
    }
    return out + wire_length;
}

/* Scratch memory, as long as the case stays within bounds. */
static uint8_t *take_scratch(struct bfz_renderer *renderer, size_t length)
{
    bfz_render_bound(renderer, renderer->scope.scratch.total / BFZ_PARTS_IN_MEMORY);
    return renderer->status == BFZ_RENDERED ? bfz_arena_take(&renderer->scope.scratch, length) : NULL;
}

struct bfz_bytes bfz_cell_inner(struct bfz_renderer *renderer, uint32_t node)
{
    size_t length = inner_length(renderer, node);
    size_t padding = padding_after(&renderer->nodes[node], length);
    uint8_t *out = take_scratch(renderer, length + padding);
    if (out)
        bfz_bytes_fill(write_inner(renderer, node, out), padding, renderer->nodes[node].pad);
    return bfz_bytes_of(out, out ? length + padding : 0);
}

struct bfz_bytes bfz_cell_content(struct bfz_renderer *renderer, uint32_t node)
{
    struct bfz_cell *cell = &renderer->cells[node];
    if (!cell->dirty)
        return cell->normal.content;
    if (bfz_node_is_plain_block(&renderer->nodes[node]) && !(cell->known & BFZ_KNOWN_CONTENT)) {
        size_t length = bfz_cell_length(renderer, node);
        uint8_t *out = take_scratch(renderer, length);
        if (out)
            write_content(renderer, node, length, out);
        return bfz_bytes_of(out, out ? length : 0);
    }
    struct bfz_bytes content = bfz_value_bytes(value_of(renderer, node), &renderer->scope.scratch);
    if (content.length == cell->value.length)
        bfz_value_set(&cell->value, content);
    return content;
}

struct bfz_bytes bfz_cell_field_bytes(struct bfz_scope *scope, uint32_t node)
{
    struct bfz_renderer *renderer = (struct bfz_renderer *)scope;
    uint64_t copies = bfz_cell_copies(renderer, node);
    struct bfz_bytes content = copies ? bfz_cell_content(renderer, node) : bfz_bytes_of(NULL, 0);
    renderer->bytes_read += content.length;
    if (renderer->bytes_read / BFZ_PARTS_IN_MEMORY > renderer->max_part) {
        bfz_render_refuse(renderer, BFZ_RENDER_TOO_COSTLY);
        return bfz_bytes_of(NULL, 0);
    }
    if (copies <= 1)
        return content;
    struct bfz_value all = {0};
    bfz_value_add_fill(&all, content, bfz_render_bound(renderer, copies * content.length));
    return bfz_value_bytes(&all, &scope->scratch);
}

bool bfz_cell_is_reached(struct bfz_renderer *renderer, uint32_t node, bool sent)
{
    const struct bfz_node *nodes = renderer->nodes;
    for (; node > 0; node = nodes[node].parent) {
        if (bfz_cell_copies(renderer, nodes[node].parent) == 0 || (sent && nodes[node].off_wire && !nodes[node].copied))
            return false;
    }
    return true;
}

struct bfz_number bfz_cell_field_number(struct bfz_scope *scope, enum bfz_op op, uint32_t node)
{
    struct bfz_renderer *renderer = (struct bfz_renderer *)scope;
    if (op == BFZ_OP_SIZE)
        return bfz_unsigned(bfz_cell_is_reached(renderer, node, false) ? length_of_copies(renderer, node) : 0);
    if (op == BFZ_OP_OFFSET)
        return bfz_unsigned(bfz_cell_offset(renderer, node));
    if (op == BFZ_OP_COUNT)
        return bfz_unsigned(bfz_cell_count(renderer, node));
    return bfz_cell_number(renderer, node);
}
