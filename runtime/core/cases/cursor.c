#include "core/cases/cursor.h"

void bfz_cursor_start(struct bfz_cursor *cursor, const struct bfz_selection *selection)
{
    *cursor = (struct bfz_cursor){.selection = selection, .next = selection->start, .spread = {.high = 1}};
}

/* Moves to case `next`, and returns how far on the next wanted case can be: 0 if this is one. */
static uint64_t locate(struct bfz_cursor *cursor)
{
    const struct bfz_selection *selection = cursor->selection;
    struct bfz_case *current = &cursor->current;
    struct bfz_position *position = &cursor->position;
    bfz_sequence_locate(selection->sequence, cursor->next, current, position);
    if (!bfz_selection_has_path(selection, position->tier, current->path))
        return selection->sequence->before[position->tier][current->path + 1] + 1 - cursor->next;
    uint32_t unwanted = bfz_selection_first_unwanted(selection, position->tier, current);
    if (unwanted < current->edit_count)
        return position->beyond[unwanted];
    /* A request that is left out is not sent as a detour either. */
    return current->edits->op == BFZ_EDIT_AFTER && selection->nodes_off[current->edits->argument][0];
}

static const struct bfz_case *next_numbered(struct bfz_cursor *cursor)
{
    const struct bfz_selection *selection = cursor->selection;
    struct bfz_case *current = &cursor->current;
    while (cursor->next <= selection->end) {
        if (selection->shard_count > 1) {
            uint64_t shard = (cursor->next - 1) % selection->shard_count;
            cursor->next += (selection->shard + selection->shard_count - shard) % selection->shard_count;
            if (cursor->next > selection->end)
                break;
        }
        uint64_t step = cursor->next - current->number;
        if (step <= cursor->position.following) {
            cursor->position.following -= step;
            current->number += step;
            current->edits[current->edit_count - 1].argument += (int64_t)step;
        } else if ((step = locate(cursor)) > 0) {
            cursor->position.following = 0;
            cursor->next += step;
            continue;
        }
        if (bfz_selection_has_number(selection, cursor->next++))
            return current;
    }
    return NULL;
}

static const struct bfz_case *next_spread(struct bfz_cursor *cursor)
{
    const struct bfz_selection *selection = cursor->selection;
    while ((cursor->next = bfz_spread_next(&cursor->spread, selection)) > 0) {
        if (bfz_selection_has_number(selection, cursor->next) && locate(cursor) == 0)
            return &cursor->current;
    }
    return NULL;
}

const struct bfz_case *bfz_cursor_next(struct bfz_cursor *cursor)
{
    return cursor->selection->spread ? next_spread(cursor) : next_numbered(cursor);
}
