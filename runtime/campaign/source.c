#include "campaign/source.h"

#include <stdlib.h>

struct range {
    uint64_t first, last;
};

static void start_pass(struct bfz_source *source, struct bfz_store *store)
{
    uint64_t stride = source->selection->shard_count;
    bfz_cursor_start(&source->cursor, source->selection);
    source->recorded.length = 0;
    bfz_store_list_numbers(store, stride, &source->recorded);
    source->produced = source->skipped = source->dropped = 0;
    source->progress = BFZ_SOURCE_FLOWING;
    source->is_selection_over = false;
    /* A search takes turns with the selection, so all that is recorded counts towards the limit from the start. */
    if (source->settings->feedback) {
        BFZ_EACH (const struct range, range, source->recorded)
            source->produced += (range->last - range->first) / stride + 1;
    }
}

bool bfz_source_init(struct bfz_source *source, const struct bfz_source_plan *plan)
{
    struct bfz_harness *harness = plan->harness;
    const struct bfz_settings *settings = harness->plan.settings;
    *source = (struct bfz_source){.settings = settings,
                                  .selection = plan->selection,
                                  .single = plan->single,
                                  .filter = {.protocol = harness->plan.protocol, .settings = settings}};
    start_pass(source, plan->store);
    if (!bfz_store_commit(plan->store, false, plan->error) ||
        !bfz_prefilter_init(&source->prefilter, &harness->client, plan->error))
        return false;
    if (settings->feedback)
        source->feedback = bfz_feedback_new(harness, plan->selection, plan->store, plan->seeds);
    return !bfz_failed(&harness->error);
}

void bfz_source_release(struct bfz_source *source)
{
    bfz_feedback_free(source->feedback);
    bfz_prefilter_release(&source->prefilter);
    bfz_crash_filter_release(&source->filter);
    bfz_buffer_release(&source->recorded);
}

bool bfz_source_failed(const struct bfz_source *source)
{
    return bfz_crash_filter_failed(&source->filter) || source->recorded.failed;
}

void bfz_source_start_last_pass(struct bfz_source *source, struct bfz_recorder *recorder)
{
    source->is_last_pass = true;
    if (source->put_off)
        start_pass(source, bfz_recorder_pause(recorder));
}

static int compare_to_range(const void *wanted, const void *item)
{
    uint64_t number = *(const uint64_t *)wanted;
    const struct range *range = item;
    if (number < range->first)
        return -1;
    return number > range->last ? 1 : 0;
}

static bool is_recorded(const struct bfz_source *source, uint64_t number)
{
    size_t count = BFZ_LENGTH(struct range, source->recorded);
    return count > 0 && bsearch(&number, source->recorded.data, count, sizeof(struct range), compare_to_range);
}

static bool is_searched(const struct bfz_source *source, uint64_t number)
{
    return source->feedback && number >= BFZ_FIRST_SEARCHED;
}

bool bfz_source_admits(struct bfz_source *source, const struct bfz_case *test_case)
{
    enum bfz_admission admission = bfz_crash_filter_admit(&source->filter, test_case);
    if (admission == BFZ_ADMIT || is_searched(source, test_case->number))
        return admission == BFZ_ADMIT;
    if (admission == BFZ_DROP)
        source->dropped++;
    else if (!source->is_last_pass)
        source->put_off++;
    return admission == BFZ_PUT_OFF && source->is_last_pass;
}

bool bfz_source_locate(void *data, uint64_t number, struct bfz_case *out)
{
    const struct bfz_source *source = data;
    if (is_searched(source, number))
        return bfz_search_recall(&source->feedback->search, number, out);
    bfz_sequence_locate(source->selection->sequence, number, out, NULL);
    return true;
}

void bfz_source_note_skipped(struct bfz_source *source)
{
    source->skipped++;
    source->produced--;
}

void bfz_source_note_crash(struct bfz_source *source, const struct bfz_case *test_case,
                           const struct bfz_finding *finding)
{
    bfz_crash_filter_learn(&source->filter, test_case, finding);
    bfz_crash_filter_count(&source->filter, test_case);
    if (source->feedback)
        bfz_search_note_delay(&source->feedback->search, test_case->number);
}

static bool is_selections_turn(struct bfz_source *source)
{
    enum { TURN_CASES = 64 };
    const struct bfz_search *search = &source->feedback->search;
    if (source->is_selection_over || bfz_search_has_given(search))
        return false;
    bool is_even_turn = source->turn++ / TURN_CASES % 2 == 0;
    return is_even_turn || (source->is_last_pass && source->put_off) || !bfz_search_has_cases(search);
}

static const struct bfz_case *next_candidate(struct bfz_source *source)
{
    struct bfz_feedback *feedback = source->feedback;
    if (source->single)
        return source->produced + source->skipped == 0 ? source->single : NULL;
    if (!feedback)
        return bfz_cursor_next(&source->cursor);
    if (is_selections_turn(source)) {
        const struct bfz_case *next = bfz_cursor_next(&source->cursor);
        if (next)
            return next;
        source->is_selection_over = true;
    }
    return bfz_search_next(&feedback->search, &feedback->next) ? &feedback->next : NULL;
}

static bool takes_searched(struct bfz_source *source, const struct bfz_case *next)
{
    if (next->edit_count == 0 || !bfz_source_admits(source, next) || !bfz_prefilter_passes(&source->prefilter, next))
        return false;
    source->produced++;
    return true;
}

static bool takes_selected(struct bfz_source *source, const struct bfz_case *next)
{
    if (is_recorded(source, next->number)) {
        if (!source->feedback)
            source->produced++;
        return false;
    }
    if (!bfz_prefilter_passes(&source->prefilter, next)) {
        source->skipped++;
        return false;
    }
    source->produced++;
    /* The last pass meets the cases that were put off before any that were not reached. */
    if (source->is_last_pass && source->put_off > 0)
        source->put_off--;
    return bfz_source_admits(source, next);
}

const struct bfz_case *bfz_source_next(struct bfz_source *source)
{
    enum { MOST_PASSED_OVER = 2000 };
    for (int i = 0; i < MOST_PASSED_OVER && !bfz_source_has_ended(source); i++) {
        const struct bfz_case *next = next_candidate(source);
        if (!next)
            source->progress = BFZ_SOURCE_EXHAUSTED;
        else if (source->produced >= source->settings->limit)
            source->progress = BFZ_SOURCE_AT_LIMIT;
        else if (is_searched(source, next->number) ? takes_searched(source, next) : takes_selected(source, next))
            return next;
    }
    return NULL;
}
