/* Makes the values that catalog_lists.c describes. */
#include "core/cases/catalog_lists.h"

#include <ctype.h>

/* Each offset in the window gets every edge value; each one beyond it gets the first few, which are one byte. */
enum { EDGE_WINDOW = 1024, FAR_EDGES = 3 };

static const struct bfz_bytes edges[] = {BFZ_BYTES("\xff"),
                                         BFZ_BYTES("\x00"),
                                         BFZ_BYTES("\x80"),
                                         BFZ_BYTES("\x7f"),
                                         BFZ_BYTES("\x01"),
                                         BFZ_BYTES("\xff\xff"),
                                         BFZ_BYTES("\x00\x00"),
                                         BFZ_BYTES("\x7f\xff"),
                                         BFZ_BYTES("\x80\x00"),
                                         BFZ_BYTES("\xff\x7f"),
                                         BFZ_BYTES("\x00\x80"),
                                         BFZ_BYTES("\xff\xff\xff\xff"),
                                         BFZ_BYTES("\x00\x00\x00\x00"),
                                         BFZ_BYTES("\x7f\xff\xff\xff"),
                                         BFZ_BYTES("\x80\x00\x00\x00"),
                                         BFZ_BYTES("\xff\xff\xff\x7f"),
                                         BFZ_BYTES("\x00\x00\x00\x80")};

uint64_t bfz_catalog_distinct_from(const struct bfz_catalog *catalog, size_t normal_length)
{
    uint64_t count = catalog->overwrites ? BFZ_MIN(normal_length, EDGE_WINDOW) * BFZ_COUNT_OF(edges) : 0;
    for (uint32_t i = 0; i < catalog->recipe_count; i++)
        count += catalog->recipes[i].text_count * catalog->recipes[i].length_count;
    return count;
}

uint64_t bfz_catalog_count(const struct bfz_catalog *catalog, size_t normal_length)
{
    size_t far = catalog->overwrites && normal_length > EDGE_WINDOW ? normal_length - EDGE_WINDOW : 0;
    return bfz_catalog_distinct_from(catalog, normal_length) + far * FAR_EDGES;
}

/* The normal value with `text` in place of `length` bytes from `start`. */
static void splice(struct bfz_value *out, struct bfz_bytes normal, size_t start, size_t length, struct bfz_bytes text)
{
    bfz_value_add(out, bfz_bytes_slice(normal, 0, start));
    bfz_value_add(out, text);
    bfz_value_add(out, bfz_bytes_slice(normal, start + length, SIZE_MAX));
}

static void overwrite(struct bfz_value *out, struct bfz_bytes normal, uint64_t index)
{
    size_t window = BFZ_MIN(normal.length, EDGE_WINDOW);
    size_t offset;
    struct bfz_bytes edge;
    if (index < window * BFZ_COUNT_OF(edges)) {
        offset = index % window;
        edge = bfz_bytes_slice(edges[index / window], 0, window - offset);
    } else {
        index -= window * BFZ_COUNT_OF(edges);
        offset = window + index / FAR_EDGES;
        edge = edges[index % FAR_EDGES];
        if (edge.data[0] == normal.data[offset])
            edge = edges[FAR_EDGES];
    }
    splice(out, normal, offset, edge.length, edge);
    out->family = BFZ_FAMILY_OVERWRITE;
}

/* A value without digits is replaced whole. */
static void replace_number(struct bfz_value *out, struct bfz_bytes normal, struct bfz_bytes text)
{
    size_t start = 0;
    while (start < normal.length && !isdigit(normal.data[start]))
        start++;
    size_t end = start;
    while (end < normal.length && isdigit(normal.data[end]))
        end++;
    start = start == end ? 0 : start;
    splice(out, normal, start, end - start, text);
}

static void extend(struct bfz_value *out, struct bfz_bytes normal, struct bfz_bytes fill, size_t length)
{
    bfz_value_add(out, bfz_bytes_slice(normal, 0, length));
    bfz_value_add_fill(out, fill, length - out->length);
}

static void copies(struct bfz_value *out, struct bfz_bytes normal, struct bfz_bytes text, size_t count,
                   struct bfz_arena *arena)
{
    enum { MOST_BYTES = 200000 };
    struct bfz_value unit = {0};
    splice(&unit, normal, normal.length, 0, text);
    size_t fitting = BFZ_MAX(MOST_BYTES / BFZ_MAX(unit.length, 1), 2);
    bfz_value_add_fill(out, bfz_value_bytes(&unit, arena), unit.length * BFZ_MIN(count, fitting));
}

static struct bfz_bytes other_case(struct bfz_bytes normal, struct bfz_arena *arena)
{
    struct bfz_bytes copy = bfz_arena_copy(arena, normal);
    for (size_t i = 0; i < copy.length; i++)
        ((uint8_t *)copy.data)[i] ^= copy.data[i] < 0x80 && isalpha(copy.data[i]) ? 0x20 : 0;
    return copy;
}

static void follow(enum bfz_shape shape, struct bfz_bytes text, size_t length, struct bfz_bytes normal,
                   struct bfz_arena *arena, struct bfz_value *out)
{
    switch (shape) {
    case BFZ_SHAPE_ALONE:
        bfz_value_add(out, text);
        break;
    case BFZ_SHAPE_BEFORE:
        splice(out, normal, 0, 0, text);
        break;
    case BFZ_SHAPE_AFTER:
        splice(out, normal, normal.length, 0, text);
        break;
    case BFZ_SHAPE_INSIDE:
        splice(out, normal, normal.length / 2, 0, text);
        break;
    case BFZ_SHAPE_AROUND:
        splice(out, normal, 0, 0, text);
        bfz_value_add(out, text);
        break;
    case BFZ_SHAPE_AS_NUMBER:
        replace_number(out, normal, text);
        break;
    case BFZ_SHAPE_FILL:
        bfz_value_add_fill(out, text, length);
        break;
    case BFZ_SHAPE_EXTEND:
        extend(out, normal, text, length);
        break;
    case BFZ_SHAPE_LONG_BEFORE:
        bfz_value_add_fill(out, text, length);
        bfz_value_add(out, normal);
        break;
    case BFZ_SHAPE_LONG_THEN:
        extend(out, normal, bfz_bytes_from_text("A"), length);
        bfz_value_add(out, text);
        break;
    case BFZ_SHAPE_COPIES:
        copies(out, normal, text, length, arena);
        break;
    case BFZ_SHAPE_HEAD:
        bfz_value_add(out, bfz_bytes_slice(normal, 0, length));
        break;
    case BFZ_SHAPE_LESS:
        bfz_value_add(out, bfz_bytes_slice(normal, 0, normal.length - BFZ_MIN(length, normal.length)));
        break;
    case BFZ_SHAPE_TAIL:
        bfz_value_add(out, bfz_bytes_slice(normal, length, SIZE_MAX));
        break;
    case BFZ_SHAPE_OTHER_CASE:
        bfz_value_add(out, other_case(normal, arena));
        break;
    }
}

void bfz_catalog_make(const struct bfz_catalog *catalog, struct bfz_bytes normal, uint64_t candidate,
                      struct bfz_arena *arena, struct bfz_value *out)
{
    bfz_value_set(out, bfz_bytes_of(NULL, 0));
    for (const struct bfz_recipe *recipe = catalog->recipes; recipe < catalog->recipes + catalog->recipe_count;
         recipe++) {
        uint32_t count = recipe->text_count * recipe->length_count;
        if (candidate < count) {
            uint32_t index = (uint32_t)candidate;
            follow(recipe->shape, recipe->texts[index % recipe->text_count],
                   recipe->lengths[index / recipe->text_count], normal, arena, out);
            out->family = recipe->family;
            return;
        }
        candidate -= count;
    }
    overwrite(out, normal, candidate);
}
