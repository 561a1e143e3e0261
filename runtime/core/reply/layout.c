#include "core/reply/layout.h"

#include "core/basics/integer.h"

/* The part of the input that a node may take. */
struct window {
    size_t at, end;
    bool whole; /* nothing follows `end` */
};

static enum bfz_read_status read_node(struct bfz_reader *reader, uint32_t index, struct window *window);

static struct bfz_found *found_of(struct bfz_reader *reader, uint32_t node)
{
    return (struct bfz_found *)reader->found.data + node;
}

static struct bfz_bytes bytes_in(const struct bfz_reader *reader, const struct window *window)
{
    return bfz_bytes_slice(reader->input, window->at, window->end - window->at);
}

/* The node needs `length` bytes, which are not all there. */
static enum bfz_read_status lack(struct bfz_reader *reader, const struct window *window, uint64_t length)
{
    reader->needed = (size_t)BFZ_MIN(bfz_count_add(window->at, length), SIZE_MAX);
    return window->whole ? BFZ_READ_BAD : BFZ_READ_MORE;
}

static bool has_wanted_value(struct bfz_reader *reader, uint32_t index)
{
    const struct bfz_node *node = &reader->nodes[index];
    return !node->expr ||
           bfz_number_compare(found_of(reader, index)->number, bfz_expr_number(&reader->scope, node->expr)) == 0;
}

static enum bfz_read_status read_bits(struct bfz_reader *reader, uint32_t index, struct window *window)
{
    const struct bfz_node *node = &reader->nodes[index];
    struct bfz_bytes bytes = bytes_in(reader, window);
    if (bytes.length < node->size)
        return lack(reader, window, node->size);
    size_t at = 0;
    for (uint32_t child = index + 1; child < node->end; child++) {
        const struct bfz_node *field = &reader->nodes[child];
        struct bfz_found *found = found_of(reader, child);
        uint64_t bits = 0;
        *found = (struct bfz_found){.offset = window->at + at / 8, .length = 1, .count = found->count + 1};
        for (size_t end = at + field->width_bits; at < end; at++)
            bits = bits << 1 | (bytes.data[node->little ? node->size - 1 - at / 8 : at / 8] >> (7 - at % 8) & 1);
        found->number = bfz_number_wrap(bits, field->width_bits, field->is_signed);
        if (!has_wanted_value(reader, child))
            return BFZ_READ_BAD;
    }
    window->at += node->size;
    return BFZ_READ_DONE;
}

static enum bfz_read_status read_integer(struct bfz_reader *reader, uint32_t index, struct window *window)
{
    struct bfz_bytes bytes = bytes_in(reader, window);
    size_t length = 0;
    enum bfz_read_status status =
        bfz_integer_read(&reader->nodes[index], bytes, window->whole, &found_of(reader, index)->number, &length);
    if (status == BFZ_READ_MORE)
        return lack(reader, window, bytes.length + 1);
    if (status != BFZ_READ_DONE)
        return BFZ_READ_BAD;
    window->at += length;
    return has_wanted_value(reader, index) ? BFZ_READ_DONE : BFZ_READ_BAD;
}

static enum bfz_read_status read_data(struct bfz_reader *reader, const struct bfz_node *node, struct window *window)
{
    struct bfz_bytes bytes = bytes_in(reader, window);
    struct bfz_bytes wanted = node->expr ? bfz_expr_bytes(&reader->scope, node->expr) : bytes;
    size_t shared = BFZ_MIN(bytes.length, wanted.length);
    if (!bfz_bytes_equal(bfz_bytes_slice(bytes, 0, shared), bfz_bytes_slice(wanted, 0, shared)))
        return BFZ_READ_BAD;
    if (shared < wanted.length)
        return lack(reader, window, bytes.length + 1);
    window->at += wanted.length;
    return BFZ_READ_DONE;
}

static enum bfz_read_status read_content(struct bfz_reader *reader, uint32_t index, struct window *window)
{
    const struct bfz_node *node = &reader->nodes[index];
    if (node->kind == BFZ_BITS)
        return read_bits(reader, index, window);
    if (node->kind == BFZ_INTEGER)
        return read_integer(reader, index, window);
    if (node->kind == BFZ_DATA)
        return read_data(reader, node, window);
    enum bfz_read_status status = BFZ_READ_DONE;
    for (uint32_t child = index + 1; child < node->end && status == BFZ_READ_DONE; child = reader->nodes[child].end)
        status = read_node(reader, child, window);
    return status;
}

/* Reads one copy, within its `size` or up to its `until` if it has one. */
static enum bfz_read_status read_copy(struct bfz_reader *reader, uint32_t index, struct window *window)
{
    const struct bfz_node *node = &reader->nodes[index];
    struct bfz_bytes bytes = bytes_in(reader, window);
    struct window own = *window;
    bool bounded = node->read_size || node->until.length;
    if (bounded) {
        uint64_t length = node->read_size ? bfz_number_count(bfz_expr_number(&reader->scope, node->read_size))
                                          : bfz_bytes_find(bytes, node->until);
        if (length > bytes.length)
            return lack(reader, window, node->read_size ? length : bytes.length + 1);
        own = (struct window){own.at, own.at + (size_t)length, true};
    }
    struct bfz_found *found = found_of(reader, index);
    found->offset = window->at;
    enum bfz_read_status status = read_content(reader, index, &own);
    found->length = (bounded ? own.end : own.at) - window->at;
    found->count++;
    window->at += found->length + (node->read_size ? 0 : node->until.length);
    return status;
}

static enum bfz_read_status read_node(struct bfz_reader *reader, uint32_t index, struct window *window)
{
    const struct bfz_node *node = &reader->nodes[index];
    if (node->condition && !bfz_expr_holds(&reader->scope, node->condition))
        return BFZ_READ_DONE;
    if (!node->read_while)
        return read_copy(reader, index, window);
    found_of(reader, index)->count = 0;
    for (bool untested = node->read_once; untested || bfz_expr_holds(&reader->scope, node->read_while);
         untested = false) {
        size_t start = window->at;
        enum bfz_read_status status = read_copy(reader, index, window);
        /* A pass that takes nothing would never end. */
        if (status != BFZ_READ_DONE || window->at == start)
            return status;
    }
    return BFZ_READ_DONE;
}

bool bfz_layout_read(struct bfz_reader *reader, const struct bfz_node *nodes, struct bfz_bytes input, bool whole,
                     size_t *length)
{
    struct window window = {0, input.length, whole};
    enum bfz_read_status status = BFZ_READ_BAD;
    reader->nodes = nodes;
    reader->input = input;
    reader->found.length = 0;
    if (bfz_buffer_extend(&reader->found, nodes->end * sizeof(struct bfz_found))) {
        memset(reader->found.data, 0, reader->found.length);
        status = read_node(reader, 0, &window);
    }
    reader->fits = status == BFZ_READ_DONE;
    *length = reader->fits ? window.at : input.length;
    return status != BFZ_READ_MORE;
}
