#include "campaign/blame.h"

#include <stdlib.h>

#include "core/cases/id.h"
#include "harness/probe.h"
#include "triage/evidence.h"

bool bfz_blame_was_one_by_one(const struct bfz_blame *blame)
{
    return blame->was_isolating || blame->harness->plan.settings->jobs == 1 || bfz_harness_is_exclusive(blame->harness);
}

static int compare_starts(const void *a, const void *b)
{
    return ((const struct bfz_suspect *)a)->started < ((const struct bfz_suspect *)b)->started ? -1 : 1;
}

void bfz_blame_sort(struct bfz_blame *blame)
{
    struct bfz_worklist *work = blame->work;
    if (work->suspects.length)
        qsort(work->suspects.data, bfz_suspect_count(work), sizeof(struct bfz_suspect), compare_starts);
}

size_t bfz_blame_likely_count(const struct bfz_blame *blame)
{
    size_t count = bfz_suspect_count(blame->work);
    /* A target may answer a case, and fail just after. */
    if (!blame->was_isolating && !bfz_target_is_per_case(&blame->harness->target))
        count += blame->harness->plan.settings->jobs + 1;
    return BFZ_MIN(count, bfz_history_count(&blame->work->history));
}

/* A fault that we watched belongs to a case that was still going. A target that is found dead or stuck was fine until
 * the first case that went wrong. */
static bool is_likelier(const struct bfz_blame *blame, enum bfz_finding_kind kind, const struct bfz_suspect *later,
                        const struct bfz_suspect *earlier)
{
    if (kind == BFZ_FINDING_HANG)
        return later->result.timed_out && !earlier->result.timed_out;
    return blame->harness->plan.settings->target_cmd && !earlier->is_accused;
}

struct bfz_suspect *bfz_blame_likeliest(const struct bfz_blame *blame, enum bfz_finding_kind kind)
{
    struct bfz_suspect *found = NULL;
    BFZ_EACH (struct bfz_suspect, suspect, blame->work->suspects) {
        if (suspect->result.reached && (!found || is_likelier(blame, kind, suspect, found)))
            found = suspect;
    }
    return found;
}

void bfz_blame_likeliest_case(const struct bfz_blame *blame, enum bfz_finding_kind kind, struct bfz_case *out)
{
    const struct bfz_worklist *work = blame->work;
    const struct bfz_suspect *suspect = bfz_blame_likeliest(blame, kind);
    if (suspect) {
        bfz_case_table_recall(&work->cases, suspect->ticket.ref, out);
        return;
    }
    for (size_t i = bfz_history_count(&work->history); i-- > 0;) {
        bfz_case_ref ref = bfz_history_at(&work->history, i)->ref;
        if (!bfz_worklist_suspect(work, ref)) {
            bfz_case_table_recall(&work->cases, ref, out);
            return;
        }
    }
    bfz_valid_case(work->cases.protocol->probe, out);
}

static void list_suspect(const struct bfz_worklist *work, bfz_case_ref ref, struct bfz_finding *finding)
{
    const struct bfz_suspect *suspect = bfz_worklist_suspect(work, ref);
    struct bfz_case test_case;
    if (suspect && !suspect->result.reached)
        return;
    struct bfz_dialogue *dialogue = bfz_dialogues_add(&finding->reproducer);
    if (!dialogue)
        return;
    bfz_case_table_recall(&work->cases, ref, &test_case);
    if (suspect)
        bfz_dialogue_copy(dialogue, &suspect->dialogue);
    dialogue->number = test_case.number;
    bfz_id_write(work->cases.protocol, &test_case, &dialogue->id);
    bfz_buffer_printf(&finding->suspects, "%s\n", bfz_buffer_text(&dialogue->id));
}

void bfz_blame_list_suspects(const struct bfz_blame *blame, struct bfz_finding *finding)
{
    const struct bfz_history *history = &blame->work->history;
    size_t count = bfz_history_count(history);
    finding->suspects.length = 0;
    bfz_dialogues_release(&finding->reproducer);
    for (size_t i = count - bfz_blame_likely_count(blame); i < count; i++)
        list_suspect(blame->work, bfz_history_at(history, i)->ref, finding);
    bfz_evidence_add_probe(finding, blame->harness);
}

void bfz_blame_convict(struct bfz_blame *blame, struct bfz_listed_finding *listed, bfz_case_ref ref,
                       const struct bfz_dialogue *dialogue)
{
    struct bfz_worklist *work = blame->work;
    struct bfz_suspect *suspect = bfz_worklist_suspect(work, ref);
    struct bfz_ticket waiting;
    struct bfz_dialogue recorded = {0};
    struct bfz_case test_case;
    bool is_recorded = !suspect || suspect->ticket.is_recorded;
    if (bfz_worklist_take_retry(work, ref, &waiting) && !waiting.is_recorded)
        is_recorded = false;
    bfz_dialogue_copy(&recorded, suspect && suspect->result.reached ? &suspect->dialogue : dialogue);
    recorded.id.length = 0;
    if (suspect)
        bfz_worklist_dismiss(work, suspect);
    bfz_history_remove(&work->history, ref);

    bfz_case_table_recall(&work->cases, ref, &test_case);
    bfz_source_note_crash(blame->source, &test_case, &listed->finding);
    bfz_case_log_add_guilty(work->log, &test_case, &recorded, is_recorded, &listed->finding);
    listed->is_unsaved = true;
    bfz_dialogue_release(&recorded);
}

static bool is_out_of_tries(const struct bfz_blame *blame, const struct bfz_suspect *suspect)
{
    enum { MOST_TRIES_ALONE = 4, MOST_TRIES = 100 };
    bool was_alone = bfz_blame_was_one_by_one(blame) && suspect->result.reached;
    return suspect->ticket.tries >= (was_alone ? MOST_TRIES_ALONE : MOST_TRIES);
}

void bfz_blame_retry_suspects(struct bfz_blame *blame, enum bfz_rerun rerun)
{
    struct bfz_worklist *work = blame->work;
    bool isolates = rerun == BFZ_IN_ISOLATION;
    size_t likely = isolates ? bfz_blame_likely_count(blame) : 0;
    for (size_t i = bfz_suspect_count(work); i-- > 0;) {
        struct bfz_suspect *suspect = BFZ_AT(struct bfz_suspect, work->suspects, i);
        if (isolates)
            suspect->ticket.is_isolated = true;
        if (is_out_of_tries(blame, suspect))
            bfz_worklist_record(work, suspect);
        else
            bfz_worklist_retry(work, suspect->ticket);
    }
    for (size_t i = 1; i <= likely; i++) {
        bfz_case_ref ref = bfz_history_at(&work->history, bfz_history_count(&work->history) - i)->ref;
        if (!bfz_worklist_suspect(work, ref))
            bfz_worklist_retry(work, (struct bfz_ticket){ref, .is_recorded = true, .is_isolated = true});
    }
    /* They did not show that they are harmless, and will have their turn. */
    BFZ_EACH (struct bfz_ticket, waiting, work->retries)
        bfz_history_remove(&work->history, waiting->ref);
    bfz_worklist_dismiss_all(work, &work->suspects);
}
