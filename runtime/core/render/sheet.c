#include "core/render/sheet.h"

#include <stdlib.h>

/* Two more rows of readers follow those of the nodes. */
enum { ROW_ALWAYS, ROW_AFTER_RESHAPING, EXTRA_ROWS };

/* Readers are listed in two passes: one counts them, and one, with `readers` allocated, fills them in. */
struct listing {
    struct bfz_sheet *sheet;
    uint32_t reader;
};

static void add_reader(const struct listing *listing, uint32_t row)
{
    struct bfz_sheet *sheet = listing->sheet;
    if (sheet->readers)
        sheet->readers[--sheet->first_reader[row]] = listing->reader;
    else
        sheet->first_reader[row]++;
}

static void list_reads(const struct bfz_expr *expr, void *context)
{
    const struct listing *listing = context;
    const struct bfz_node *nodes = listing->sheet->nodes;
    if (expr->op == BFZ_OP_VARIABLE || expr->op == BFZ_OP_OFFSET || expr->op == BFZ_OP_COUNT)
        add_reader(listing, nodes->end + ROW_ALWAYS);
    if (expr->op == BFZ_OP_FIELD || expr->op == BFZ_OP_SIZE)
        add_reader(listing, expr->index);
    if (expr->op != BFZ_OP_SIZE)
        return;
    /* A size is zero when anything around its field is gone. */
    add_reader(listing, nodes->end + ROW_AFTER_RESHAPING);
    for (uint32_t outer = nodes[expr->index].parent; outer > 0; outer = nodes[outer].parent) {
        if (nodes[outer].condition || nodes[outer].kind == BFZ_CHOICE)
            add_reader(listing, outer);
    }
}

static void list_readers(struct bfz_sheet *sheet)
{
    for (struct listing listing = {sheet, 0}; listing.reader < sheet->nodes->end; listing.reader++) {
        const struct bfz_node *node = &sheet->nodes[listing.reader];
        bfz_expr_visit(node->expr, list_reads, &listing);
        bfz_expr_visit(node->condition, list_reads, &listing);
        bfz_encoder_visit(node->encoder, list_reads, &listing);
        if (node->kind == BFZ_REPEAT)
            add_reader(&listing, node->target);
    }
}

static void mark(struct bfz_sheet *sheet, uint32_t node)
{
    if (!sheet->cells[node].dirty) {
        sheet->cells[node].dirty = true;
        sheet->dirty[sheet->dirty_count++] = node;
    }
}

static void mark_readers(struct bfz_sheet *sheet, uint32_t row)
{
    for (uint32_t i = sheet->first_reader[row]; i < sheet->first_reader[row + 1]; i++)
        mark(sheet, sheet->readers[i]);
}

static int compare_nodes(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Marks all that depends on what is marked, and chains each block's dirty children in order. */
static void spread_marks(struct bfz_sheet *sheet)
{
    const struct bfz_node *nodes = sheet->nodes;
    for (uint32_t i = 0; i < sheet->dirty_count; i++) {
        uint32_t node = sheet->dirty[i];
        mark(sheet, nodes[node].parent);
        mark_readers(sheet, node);
        for (uint32_t child = node + 1; nodes[node].kind == BFZ_CHOICE && child < nodes[node].end;
             child = nodes[child].end)
            mark(sheet, child);
    }
    qsort(sheet->dirty, sheet->dirty_count, sizeof *sheet->dirty, compare_nodes);
    sheet->settles = false;
    for (uint32_t i = sheet->dirty_count; i-- > 1;) {
        uint32_t node = sheet->dirty[i];
        struct bfz_cell *parent = &sheet->cells[nodes[node].parent];
        sheet->cells[node].next_dirty_sibling = parent->first_dirty_child;
        parent->first_dirty_child = node;
        sheet->settles |= nodes[node].settles;
    }
}

struct bfz_sheet *bfz_sheet_new(const struct bfz_node *nodes)
{
    struct bfz_sheet *sheet = calloc(1, sizeof *sheet);
    if (!sheet)
        return NULL;
    uint32_t rows = nodes->end + EXTRA_ROWS;
    sheet->nodes = nodes;
    sheet->cells = calloc(nodes->end, sizeof *sheet->cells);
    sheet->dirty = calloc(nodes->end, sizeof *sheet->dirty);
    sheet->first_reader = calloc(rows + 1, sizeof *sheet->first_reader);
    if (sheet->cells && sheet->dirty && sheet->first_reader) {
        list_readers(sheet);
        for (uint32_t row = 0; row < rows; row++)
            sheet->first_reader[row + 1] += sheet->first_reader[row];
        sheet->readers = calloc(sheet->first_reader[rows] + 1, sizeof *sheet->readers);
    }
    if (!sheet->readers) {
        bfz_sheet_free(sheet);
        return NULL;
    }
    list_readers(sheet);
    for (uint32_t node = 0; node < nodes->end; node++)
        mark(sheet, node);
    spread_marks(sheet);
    return sheet;
}

void bfz_sheet_free(struct bfz_sheet *sheet)
{
    if (!sheet)
        return;
    bfz_arena_release(&sheet->normal_bytes);
    free(sheet->readers);
    free(sheet->first_reader);
    free(sheet->dirty);
    free(sheet->cells);
    free(sheet);
}

static void force(struct bfz_sheet *sheet, uint32_t node, enum bfz_force how)
{
    mark(sheet, node);
    sheet->cells[node].force = how;
}

/* Drops what follows `node` in its block, or in the whole message. Checksums stay, to be right for what is left. */
static void drop_rest(struct bfz_sheet *sheet, uint32_t node, bool whole_message)
{
    const struct bfz_node *nodes = sheet->nodes;
    do {
        uint32_t parent = nodes[node].parent;
        for (uint32_t later = nodes[node].end; later < nodes[parent].end; later = nodes[later].end) {
            if (nodes[later].kind != BFZ_CHECKSUM)
                force(sheet, later, BFZ_FORCED_OUT);
        }
        node = parent;
    } while (whole_message && node > 0);
}

static void show(struct bfz_sheet *sheet, uint32_t node)
{
    for (; node > 0; node = sheet->nodes[node].parent) {
        if (!sheet->nodes[node].condition)
            continue;
        force(sheet, node, BFZ_FORCED_IN);
        for (const struct bfz_setting *setting = sheet->nodes[node].settings; setting; setting = setting->next) {
            mark(sheet, setting->node);
            if (!sheet->cells[setting->node].setting)
                sheet->cells[setting->node].setting = setting;
        }
    }
}

static void plan_edit(struct bfz_sheet *sheet, const struct bfz_edit *edit)
{
    uint32_t next = sheet->nodes[edit->node].end;
    mark(sheet, edit->node);
    switch (edit->op) {
    case BFZ_EDIT_SWAP:
        mark(sheet, next);
        sheet->cells[edit->node].stand_in = next;
        sheet->cells[next].stand_in = edit->node;
        return;
    case BFZ_EDIT_DROP:
        force(sheet, edit->node, BFZ_FORCED_OUT);
        break;
    case BFZ_EDIT_SHOW:
        show(sheet, edit->node);
        break;
    case BFZ_EDIT_CUT:
    case BFZ_EDIT_TRIM:
        drop_rest(sheet, edit->node, edit->op == BFZ_EDIT_CUT);
        break;
    default:
        return;
    }
    mark_readers(sheet, sheet->nodes->end + ROW_AFTER_RESHAPING);
}

static bool is_planned(const struct bfz_sheet *sheet, const struct bfz_edit *edits, uint32_t count)
{
    if (!sheet->has_plan || count != sheet->planned_count)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (edits[i].node != sheet->planned[i].node || edits[i].op != sheet->planned[i].op)
            return false;
    }
    return true;
}

void bfz_sheet_plan(struct bfz_sheet *sheet, const struct bfz_edit *edits, uint32_t count)
{
    if (is_planned(sheet, edits, count))
        return;
    while (sheet->dirty_count > 0)
        memset(&sheet->cells[sheet->dirty[--sheet->dirty_count]], 0, offsetof(struct bfz_cell, known));
    mark_readers(sheet, sheet->nodes->end + ROW_ALWAYS);
    for (uint32_t i = 0; i < count; i++) {
        sheet->planned[i] = edits[i];
        plan_edit(sheet, &edits[i]);
    }
    sheet->planned_count = count;
    sheet->has_plan = true;
    spread_marks(sheet);
}
