/* The search's cases: each renders safely, and is the same when made again from its number or its id.
 * The first byte picks the definition. The rest is the seed and the target's constants. */
#include "core/cases/id.h"
#include "core/render/preview.h"
#include "protocols.h"
#include "search/search.h"

enum { CASES = 2000, FEATURES = 512 };

static bool are_same(const struct bfz_case *a, const struct bfz_case *b)
{
    return a->path == b->path && a->edit_count == b->edit_count &&
           memcmp(a->edits, b->edits, a->edit_count * sizeof *a->edits) == 0;
}

static void try_case(struct bfz_search *search, struct bfz_preview *preview, const struct bfz_case *test_case)
{
    struct bfz_buffer id = {0};
    struct bfz_error error = {0};
    struct bfz_case again;
    REQUIRE(bfz_search_recall(search, test_case->number, &again) && are_same(test_case, &again));
    bfz_id_write(preview->protocol, test_case, &id);
    REQUIRE(bfz_id_parse(preview->protocol, bfz_buffer_bytes(&id), &again, &error) && are_same(test_case, &again));
    bfz_buffer_release(&id);
    if (bfz_preview_case(preview, test_case) != BFZ_RENDERED)
        return;
    /* Rewarding many edits makes the cases that are hardest on the renderer. */
    uint32_t feature = test_case->edit_count * FEATURES + preview->messages[preview->mutated].length % FEATURES;
    struct bfz_trace trace = {{.data = (uint8_t *)&feature, .length = sizeof feature}, 1};
    if (bfz_search_observe(search, test_case, &trace).must_repeat)
        REQUIRE(!bfz_search_observe(search, test_case, &trace).must_repeat);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bfz_protocol *protocol = protocol_at(size ? *data : 0);
    struct bfz_bytes bytes = bfz_bytes_of(data, size);
    struct bfz_search_options options = {.seed = bfz_bytes_hash(BFZ_HASH_START, bytes),
                                         .with_session = true,
                                         .group_size = 8,
                                         .in_flight = 1,
                                         .constants = bytes};
    struct bfz_sequence *sequence = bfz_sequence_new(protocol);
    struct bfz_selection selection;
    struct bfz_search search;
    struct bfz_preview preview;
    struct bfz_case test_case;
    REQUIRE(sequence && bfz_selection_init(&selection, sequence) && bfz_search_init(&search, &selection, &options) &&
            bfz_preview_init(&preview, protocol, 1 << 14));
    for (int i = 0; i < CASES; i++) {
        REQUIRE(bfz_search_next(&search, &test_case));
        try_case(&search, &preview, &test_case);
    }
    bfz_preview_release(&preview);
    bfz_search_release(&search);
    bfz_selection_release(&selection);
    bfz_sequence_free(sequence);
    return 0;
}
