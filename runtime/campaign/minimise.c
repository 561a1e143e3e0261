/* Makes a case smaller along its definition: fewer edits, fewer messages, shorter values. The renderer keeps its
 * lengths, checksums and tokens right. */
#include "campaign/run.h"
#include "core/cases/mutation.h"

/* One case of a series that is being made smaller. */
struct shrinking {
    struct bfz_triage *triage;
    bfz_case_ref ref; /* unnumbered, and changed in place for each trial */
    struct bfz_case best;
    bool has_shrunk;
};

static bool try_case(struct shrinking *shrinking, const struct bfz_case *trial)
{
    struct bfz_triage *triage = shrinking->triage;
    size_t count = BFZ_LENGTH(bfz_case_ref, triage->series);
    struct bfz_case *stored = BFZ_AT(struct bfz_case, triage->campaign->unnumbered, -shrinking->ref - 1);
    bfz_case_copy(stored, trial);
    /* A single case that works at once is tried on the same target for as long as that lives. */
    bool shows =
        bfz_triage_try(triage, (const bfz_case_ref *)triage->series.data, count, count > 1 || triage->linger_ms);
    if (shows)
        bfz_case_copy(&shrinking->best, trial);
    shrinking->has_shrunk |= shows;
    bfz_case_copy(stored, &shrinking->best);
    return shows;
}

static void drop_edits(struct shrinking *shrinking)
{
    for (uint32_t i = shrinking->best.edit_count; i-- > 0 && shrinking->best.edit_count > 1;) {
        struct bfz_case trial = shrinking->best;
        bfz_case_remove_edit(&trial, i);
        try_case(shrinking, &trial);
    }
}

static bool try_adding(struct shrinking *shrinking, enum bfz_edit_op op, int64_t argument)
{
    struct bfz_case trial = shrinking->best;
    for (uint32_t i = 0; i < trial.edit_count; i++) {
        if (trial.edits[i].op == BFZ_EDIT_FIRST || (trial.edits[i].op == op && trial.edits[i].argument == argument))
            return true;
    }
    if (trial.edit_count == BFZ_MAX_EDITS)
        return false;
    trial.edits[trial.edit_count++] = (struct bfz_edit){.op = op, .argument = argument};
    return try_case(shrinking, &trial);
}

static void drop_messages(struct shrinking *shrinking)
{
    uint32_t earlier = shrinking->triage->campaign->rig->protocol->paths[shrinking->best.path].length - 1;
    if (earlier == 0 || try_adding(shrinking, BFZ_EDIT_FIRST, 0) || earlier == 1)
        return;
    for (uint32_t position = earlier; position > 0 && !shrinking->triage->is_over; position--)
        try_adding(shrinking, BFZ_EDIT_SKIP, position);
}

/* Finds the least amount, from `least` up to `enough`, that still shows it. It is the edit's argument or its length. */
static void bisect(struct shrinking *shrinking, uint32_t index, bool is_length, uint64_t least, uint64_t enough)
{
    for (bool is_first = true; least < enough && !shrinking->triage->is_over; is_first = false) {
        /* Many a value is short already, which one trial shows. Limits are small, so the search leans that way. */
        uint64_t amount = is_first ? enough - 1 : BFZ_MIN(least + (enough - least) / 2, 4 * least + 64);
        struct bfz_case trial = shrinking->best;
        if (is_length)
            trial.edits[index].shortened = (uint32_t)amount + 1;
        else
            trial.edits[index].argument = (int64_t)amount;
        if (try_case(shrinking, &trial))
            enough = amount;
        else
            least = amount + 1;
    }
}

static void shorten(struct shrinking *shrinking, uint32_t index)
{
    struct bfz_campaign *campaign = shrinking->triage->campaign;
    const struct bfz_edit edit = shrinking->best.edits[index];
    const struct bfz_node *node = &bfz_path_request(campaign->rig->protocol, shrinking->best.path)->nodes[edit.node];
    struct bfz_arena arena = {0};
    struct bfz_value value;
    if (edit.op == BFZ_EDIT_TIMES || edit.op == BFZ_EDIT_AGAIN)
        bisect(shrinking, index, false, 2, (uint64_t)edit.argument);
    else if ((edit.op == BFZ_EDIT_GROW && edit.argument > 0) || edit.op == BFZ_EDIT_LINE || edit.op == BFZ_EDIT_COPY)
        bisect(shrinking, index, false, 1, (uint64_t)edit.argument);
    else if (edit.op == BFZ_EDIT_MUTATE && node->kind == BFZ_REPEAT && (uint64_t)edit.argument < node->mutations->own)
        bisect(shrinking, index, false, 0, (uint64_t)edit.argument);
    else if (edit.op == BFZ_EDIT_MUTATE && node->kind == BFZ_DATA && !node->has_size && !edit.shortened &&
             bfz_candidate_value(campaign->rig->protocol, node,
                                 bfz_mutation_candidate(node->mutations, (uint64_t)edit.argument), &arena, &value))
        bisect(shrinking, index, true, 0, value.length);
    bfz_arena_release(&arena);
}

bool bfz_triage_minimise(struct bfz_triage *triage)
{
    enum { LONGEST_SERIES = 8 };
    struct bfz_campaign *campaign = triage->campaign;
    bool has_shrunk = false;
    for (size_t i = 0;
         i < BFZ_LENGTH(bfz_case_ref, triage->series) && BFZ_LENGTH(bfz_case_ref, triage->series) <= LONGEST_SERIES;
         i++) {
        bfz_case_ref *ref = BFZ_AT(bfz_case_ref, triage->series, i);
        struct shrinking shrinking = {.triage = triage};
        bfz_case_recall(campaign, *ref, &shrinking.best);
        shrinking.ref = bfz_case_refer(campaign, &shrinking.best, false);
        if (shrinking.ref == 0)
            break;
        *ref = shrinking.ref;
        drop_edits(&shrinking);
        for (uint32_t edit = 0; edit < shrinking.best.edit_count; edit++)
            shorten(&shrinking, edit);
        drop_messages(&shrinking);
        has_shrunk |= shrinking.has_shrunk;
    }
    return has_shrunk;
}
