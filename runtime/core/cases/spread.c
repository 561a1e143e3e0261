#include "core/cases/spread.h"

#include "core/cases/mutation.h"

/* Moves one step along a stretch of numbers, taken as they come. Returns 0 once the round has had its share. */
static uint64_t next_in_stretch(struct bfz_spread *spread, const struct bfz_selection *selection, uint64_t before,
                                uint64_t last)
{
    before = BFZ_MAX(before, selection->start - 1);
    last = BFZ_MIN(last, selection->end);
    uint64_t count = last > before ? last - before : 0;
    if (count > spread->high)
        spread->any_left = true;
    return spread->rank < BFZ_MIN(count, spread->high) ? before + ++spread->rank : 0;
}

static bool is_clipped(const struct bfz_selection *selection, uint64_t before, uint64_t last)
{
    return before + 1 < selection->start || last > selection->end || last == BFZ_SATURATED;
}

static uint64_t next_in_runs(struct bfz_spread *spread, const struct bfz_selection *selection)
{
    const struct bfz_request *request = bfz_path_request(selection->sequence->protocol, spread->path);
    const struct bfz_runs *runs = bfz_request_runs(request, spread->tier);
    const bool *off = bfz_selection_nodes_off(selection, spread->path);
    uint64_t path_before = selection->sequence->before[spread->tier][spread->path];
    for (; spread->run < runs->count; spread->run++, spread->rank = spread->low) {
        const struct bfz_run *run = &runs->runs[spread->run];
        uint64_t before = bfz_count_add(path_before, run->first);
        uint64_t last = bfz_count_add(path_before, spread->run + 1 < runs->count ? run[1].first : runs->cases);
        uint64_t number = run->inner_count || !off[run->node] ? next_in_stretch(spread, selection, before, last) : 0;
        if (number == 0)
            continue;
        if (is_clipped(selection, before, last) || (run->op != BFZ_EDIT_MUTATE && run->inner_count == 0))
            return number;
        uint64_t rank = number - before - 1;
        return before + 1 +
               (run->inner_count ? bfz_scatter(rank, last - before)
                                 : bfz_mutation_by_rank(&request->nodes[run->node], rank));
    }
    return 0;
}

/* One path's fields, as the combinations of one depth see them. */
struct fields {
    const struct bfz_node *nodes;
    const struct bfz_subsets *subsets;
    const bool *off;
    uint32_t depth;
};

static const struct bfz_node *node_at(const struct fields *fields, uint32_t index)
{
    return &fields->nodes[fields->subsets->nodes[index]];
}

/* Puts the edits from `edit` on at the first wanted fields from `index` on. */
static bool fill_indexes(struct bfz_spread *spread, const struct fields *fields, uint32_t edit, uint32_t index)
{
    for (; edit < fields->depth && index < fields->subsets->count; index++) {
        if (!fields->off[fields->subsets->nodes[index]])
            spread->indexes[edit++] = index;
    }
    return edit == fields->depth;
}

static bool next_indexes(struct bfz_spread *spread, const struct fields *fields)
{
    for (uint32_t edit = fields->depth; edit-- > 0;) {
        if (fill_indexes(spread, fields, edit, spread->indexes[edit] + 1))
            return true;
    }
    return false;
}

/* Counts the ranks up like an odometer. False when they have come round to zero. */
static bool next_ranks(struct bfz_spread *spread, const struct fields *fields)
{
    for (uint32_t edit = fields->depth; edit-- > 0;) {
        uint64_t count = bfz_mutation_count(node_at(fields, spread->indexes[edit]));
        if (count > spread->high)
            spread->any_left = true;
        if (++spread->ranks[edit] < BFZ_MIN(count, spread->high))
            return true;
        spread->ranks[edit] = 0;
    }
    return false;
}

static uint64_t next_combination(struct bfz_spread *spread, const struct bfz_selection *selection, bool is_first)
{
    const struct bfz_sequence *sequence = selection->sequence;
    const uint64_t *before = sequence->before[spread->tier] + spread->path;
    if (before[0] + 1 < selection->start || before[1] > selection->end)
        return next_in_stretch(spread, selection, before[0], before[1]);
    struct fields fields = {bfz_path_request(sequence->protocol, spread->path)->nodes,
                            &sequence->subsets[sequence->protocol->paths[spread->path].request],
                            bfz_selection_nodes_off(selection, spread->path), spread->tier};
    for (;; is_first = false) {
        if (is_first && !fill_indexes(spread, &fields, 0, 0))
            return 0;
        if (!is_first && !next_ranks(spread, &fields) && !next_indexes(spread, &fields))
            return 0;
        uint64_t highest = 0;
        for (uint32_t edit = 0; edit < fields.depth; edit++)
            highest = BFZ_MAX(highest, spread->ranks[edit]);
        if (highest < spread->low) {
            /* Earlier rounds had these. */
            spread->ranks[fields.depth - 1] = spread->low - 1;
            continue;
        }
        uint64_t mutations[BFZ_MAX_EDITS];
        for (uint32_t edit = 0; edit < fields.depth; edit++)
            mutations[edit] = bfz_mutation_by_rank(node_at(&fields, spread->indexes[edit]), spread->ranks[edit]);
        uint64_t number = bfz_sequence_combination(sequence, spread->path, fields.depth, spread->indexes, mutations);
        if (number)
            return number;
    }
}

static void end_round(struct bfz_spread *spread)
{
    spread->path = 0;
    if (spread->tier == BFZ_TIER_FIELDS) {
        spread->tier = BFZ_TIER_STRUCTURE;
        return;
    }
    spread->low = spread->any_left ? spread->high : 0;
    spread->high = bfz_count_add(spread->low, spread->low / 2 + 1);
    if (!spread->any_left)
        spread->tier++;
    else if (spread->tier == BFZ_TIER_STRUCTURE)
        spread->tier = BFZ_TIER_FIELDS;
    spread->any_left = false;
}

uint64_t bfz_spread_next(struct bfz_spread *spread, const struct bfz_selection *selection)
{
    const struct bfz_sequence *sequence = selection->sequence;
    while (spread->tier < sequence->tier_count) {
        bool is_first = !spread->in_path;
        if (is_first) {
            spread->in_path = bfz_selection_has_path(selection, spread->tier, spread->path);
            spread->run = 0;
            spread->rank = spread->low;
        }
        if (spread->in_path) {
            uint64_t number = spread->tier < BFZ_TIER_PAIRS ? next_in_runs(spread, selection)
                                                            : next_combination(spread, selection, is_first);
            if (number)
                return number;
        }
        spread->in_path = false;
        if (++spread->path == sequence->protocol->path_count)
            end_round(spread);
    }
    return 0;
}
