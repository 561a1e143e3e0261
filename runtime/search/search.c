#include "search/search.h"

#include <stdlib.h>

#include "search/vary.h"

enum { BATCH_CASES = 16, REMEMBERED_BATCHES = 1 << 14 };

/* The Nth case of a batch is its edits: as they are; with the last drawn afresh; with byte or word `first` + N in the
 * spot; or without the Nth. */
struct bfz_batch {
    uint64_t index, seed;
    enum { GIVEN, DRAWN, BYTES, WORDS, TRIMMED } kind;
    struct bfz_spot spot;
    uint32_t path, edit_count;
    struct bfz_edit edits[BFZ_MOST_VARIED_EDITS];
};

#define BELOW(bound) bfz_random_below(&search->random, bound)
#define KEPT(index) bfz_corpus_at(&search->corpus, (uint32_t)(index))

static const struct bfz_protocol *protocol_of(const struct bfz_search *search)
{
    return search->selection->sequence->protocol;
}

bool bfz_search_init(struct bfz_search *search, const struct bfz_selection *selection,
                     const struct bfz_search_options *options)
{
    uint64_t numbers_used = options->last_number - BFZ_MIN(options->last_number, BFZ_FIRST_SEARCHED - 1);
    uint64_t round = BATCH_CASES * selection->shard_count;
    *search = (struct bfz_search){.selection = selection,
                                  .with_session = options->with_session,
                                  .random = options->seed,
                                  .corpus = {options->group_size, .in_flight = options->in_flight},
                                  .sweeps = {selection, .corpus = &search->corpus},
                                  .batches = calloc(REMEMBERED_BATCHES, sizeof *search->batches),
                                  .batch_count = (numbers_used + round - 1) / round};
    search->random = BELOW(UINT64_MAX) + numbers_used + (selection->shard << 48);
    const struct bfz_protocol *protocol = protocol_of(search);
    for (uint32_t path = 0; path < protocol->path_count; path++) {
        if (!selection->paths_off[path] && bfz_path_request(protocol, path)->structure.cases)
            bfz_corpus_keep(&search->corpus, &(struct bfz_case){.path = path}, protocol->paths[path].length);
    }
    search->sweeps.valid_count = bfz_corpus_count(&search->corpus);
    bfz_lexicon_gather(options->constants, &search->sweeps.words);
    return search->batches && !bfz_search_failed(search);
}

void bfz_search_release(struct bfz_search *search)
{
    bfz_corpus_release(&search->corpus);
    bfz_sweeps_release(&search->sweeps);
    bfz_buffer_release(&search->given);
    free(search->batches);
}

bool bfz_search_failed(const struct bfz_search *search)
{
    return bfz_corpus_failed(&search->corpus) || bfz_sweeps_failed(&search->sweeps) || search->given.failed;
}

void bfz_search_give(struct bfz_search *search, const struct bfz_case *test_case)
{
    bool is_wanted = test_case->edit_count <= BFZ_MOST_VARIED_EDITS && !search->selection->paths_off[test_case->path];
    for (uint32_t i = 0; i < test_case->edit_count && is_wanted; i++)
        is_wanted = bfz_selection_has_edit(search->selection, test_case->path, &test_case->edits[i]);
    const struct bfz_case *copy = is_wanted ? bfz_corpus_copy(&search->corpus, test_case) : NULL;
    if (copy)
        bfz_buffer_append(&search->given, &copy, sizeof(const struct bfz_case *));
}

bool bfz_search_has_given(const struct bfz_search *search)
{
    return search->given_sent < BFZ_LENGTH(const struct bfz_case *, search->given);
}

struct bfz_lesson bfz_search_observe(struct bfz_search *search, const struct bfz_case *test_case,
                                     const struct bfz_trace *trace)
{
    struct bfz_lesson lesson = bfz_corpus_observe(&search->corpus, test_case, trace);
    if (lesson.is_kept)
        bfz_sweeps_follow(&search->sweeps, &lesson);
    return lesson;
}

static uint32_t pick(struct bfz_search *search)
{
    search->picked = BELOW(8) && search->corpus.held.length ? bfz_corpus_pick(&search->corpus, &search->random)
                                                            : (uint32_t)BELOW(search->sweeps.valid_count);
    KEPT(search->picked)->picks++;
    return search->picked;
}

static void splice(struct bfz_search *search, struct bfz_case *into)
{
    enum { TRIES = 16 };
    const struct bfz_path *paths = protocol_of(search)->paths;
    for (int i = 0; i < TRIES; i++) {
        const struct bfz_case *other = KEPT(bfz_corpus_pick(&search->corpus, &search->random))->test_case;
        if (paths[other->path].request != paths[into->path].request)
            continue;
        for (uint32_t edit = 0; edit < other->edit_count; edit++)
            bfz_vary_add(into, other->edits[edit]);
        return;
    }
}

/* Whether the case is one edit of a kind that the `fields` and `structure` stages make too. */
static bool is_like_numbered(const struct bfz_case *test_case)
{
    const struct bfz_edit *edit = test_case->edits;
    return test_case->edit_count == 1 && bfz_edit_changes_whole_node(edit->op) && edit->op != BFZ_EDIT_SET;
}

static void plan_variation(struct bfz_search *search, struct bfz_case *out)
{
    enum { MOST_ROUNDS = 4 };
    bfz_case_copy(out, KEPT(pick(search))->test_case);
    if (BELOW(4) == 0)
        splice(search, out);
    for (int rounds = 1;; rounds++) {
        bfz_vary(search->selection, search->with_session, &search->random, out);
        bool goes_on_by_chance = BELOW(3) == 0;
        bool would_repeat_a_case = search->with_session && rounds < MOST_ROUNDS && is_like_numbered(out);
        if (!goes_on_by_chance && !would_repeat_a_case)
            return;
    }
}

/* A case that shows the same with an edit less takes over its features, and is trimmed in its turn. */
static const struct bfz_case *next_to_trim(struct bfz_search *search)
{
    while (search->trimmed < bfz_corpus_count(&search->corpus)) {
        const struct bfz_kept *kept = KEPT(search->trimmed++);
        if (kept->holds && kept->test_case->edit_count > 1)
            return kept->test_case;
    }
    return NULL;
}

/* `way` is a random number below 8, which shares the batches out among the kinds. */
static bool find_spot_for_words(struct bfz_search *search, uint64_t way, struct bfz_spot *spot)
{
    if (way < 5 && bfz_sweeps_next_words(&search->sweeps, BATCH_CASES, spot))
        return true;
    if (way != 2 || search->sweeps.words.length == 0)
        return false;
    return bfz_sweeps_draw_words(&search->sweeps, pick(search), &search->random, spot);
}

/* Sets the batch's kind and spot and the search's `size`, and returns the case to start from. */
static const struct bfz_case *plan_batch(struct bfz_search *search, struct bfz_batch *batch, struct bfz_case *room)
{
    search->size = 1;
    if (bfz_search_has_given(search))
        return *BFZ_AT(const struct bfz_case *, search->given, search->given_sent++);
    const struct bfz_case *untrimmed = next_to_trim(search);
    uint64_t way = BELOW(8);
    search->size = BATCH_CASES;
    if (untrimmed) {
        batch->kind = TRIMMED;
        search->size = BFZ_MIN(untrimmed->edit_count, BATCH_CASES);
        return untrimmed;
    }
    if (way < 2 && bfz_sweeps_next_bytes(&search->sweeps, BATCH_CASES, &batch->spot)) {
        batch->kind = BYTES;
        return KEPT(batch->spot.kept)->test_case;
    }
    if (find_spot_for_words(search, way, &batch->spot)) {
        batch->kind = WORDS;
        search->size =
            (uint32_t)BFZ_MIN(BFZ_LENGTH(struct bfz_word, search->sweeps.words) - batch->spot.next, BATCH_CASES);
        return KEPT(batch->spot.kept)->test_case;
    }
    plan_variation(search, room);
    batch->kind = DRAWN;
    search->size = bfz_vary_can_redraw(room) ? BATCH_CASES : 1;
    return room;
}

static void start_batch(struct bfz_search *search)
{
    struct bfz_batch *batch = &search->batches[search->batch_count % REMEMBERED_BATCHES];
    struct bfz_case room;
    *batch = (struct bfz_batch){.index = search->batch_count++, .seed = BELOW(UINT64_MAX), .kind = GIVEN};
    const struct bfz_case *planned = plan_batch(search, batch, &room);
    batch->path = planned->path;
    batch->edit_count = BFZ_MIN(planned->edit_count, BFZ_MOST_VARIED_EDITS);
    memcpy(batch->edits, planned->edits, batch->edit_count * sizeof *batch->edits);
    search->made = search->delays = 0;
}

bool bfz_search_next(struct bfz_search *search, struct bfz_case *out)
{
    const struct bfz_selection *selection = search->selection;
    if (!bfz_search_has_cases(search))
        return false;
    if (search->made >= search->size)
        start_batch(search);
    uint64_t serial = (search->batch_count - 1) * BATCH_CASES + search->made++;
    return bfz_search_recall(search, BFZ_FIRST_SEARCHED + serial * selection->shard_count + selection->shard, out);
}

void bfz_search_note_delay(struct bfz_search *search, uint64_t number)
{
    enum { PICKS_A_DELAY = 16, DELAYS_THAT_END_A_SWEEP = 6 };
    uint64_t index = (number - BFZ_FIRST_SEARCHED) / search->selection->shard_count / BATCH_CASES;
    const struct bfz_batch *batch = &search->batches[index % REMEMBERED_BATCHES];
    if (number < BFZ_FIRST_SEARCHED || index + 1 != search->batch_count)
        return;
    if (batch->kind == DRAWN) {
        search->size = 0;
        KEPT(search->picked)->picks += PICKS_A_DELAY;
    } else if ((batch->kind == BYTES || batch->kind == WORDS) && ++search->delays == DELAYS_THAT_END_A_SWEEP) {
        search->size = 0;
        bfz_sweep_give_up(batch->kind == BYTES ? &search->sweeps.bytes : &search->sweeps.wording);
    }
}

bool bfz_search_recall(const struct bfz_search *search, uint64_t number, struct bfz_case *out)
{
    uint64_t serial = (number - BFZ_FIRST_SEARCHED) / search->selection->shard_count;
    const struct bfz_batch *batch = &search->batches[serial / BATCH_CASES % REMEMBERED_BATCHES];
    const struct bfz_spot *spot = &batch->spot;
    uint32_t nth = serial % BATCH_CASES;
    uint64_t random = batch->seed + nth;
    if (batch->index != serial / BATCH_CASES)
        return false;
    out->number = number;
    out->path = batch->path;
    out->edit_count = batch->edit_count;
    memcpy(out->edits, batch->edits, batch->edit_count * sizeof *batch->edits);
    if (batch->kind == BYTES)
        bfz_vary_add(out, (struct bfz_edit){spot->node, BFZ_EDIT_PUT, spot->next + nth, .at = spot->at});
    else if (batch->kind == WORDS)
        bfz_vary_add_word(out, spot->node, BFZ_AT(struct bfz_word, search->sweeps.words, spot->next + nth));
    else if (batch->kind == TRIMMED)
        bfz_case_remove_edit(out, nth);
    else if (nth > 0)
        bfz_vary_last(protocol_of(search), &random, out);
    return true;
}
