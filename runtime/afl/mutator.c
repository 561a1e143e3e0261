/* The search as a custom mutator of AFL++, which says what is worth keeping. */
#include <stdlib.h>

#include "core/render/preview.h"
#include "search/search.h"

struct bfz_afl {
    struct bfz_sequence *sequence;
    struct bfz_selection selection;
    struct bfz_search search;
    struct bfz_preview preview;
    struct bfz_buffer message;
    struct bfz_case last;
    bool has_last;
};

static bool set_up(struct bfz_afl *afl, const struct bfz_protocol *protocol, uint64_t seed)
{
    struct bfz_search_options options = {.seed = seed, .group_size = 1, .in_flight = 1};
    afl->sequence = bfz_sequence_new(protocol);
    if (!afl->sequence || !bfz_selection_init(&afl->selection, afl->sequence))
        return false;
    return bfz_search_init(&afl->search, &afl->selection, &options) &&
           bfz_preview_init(&afl->preview, protocol, BFZ_DEFAULT_MAX_BYTES);
}

struct bfz_afl *bfz_afl_new(const struct bfz_protocol *protocol, uint64_t seed)
{
    struct bfz_afl *afl = protocol->abi == BFZ_ABI_VERSION ? calloc(1, sizeof *afl) : NULL;
    if (afl && set_up(afl, protocol, seed))
        return afl;
    bfz_afl_free(afl);
    return NULL;
}

size_t bfz_afl_next(struct bfz_afl *afl, uint8_t **out, size_t max_bytes)
{
    enum { TRIES = 1000 };
    afl->has_last = false;
    for (int i = 0; i < TRIES && !afl->has_last && bfz_search_next(&afl->search, &afl->last); i++) {
        afl->message.length = 0;
        afl->has_last = bfz_preview_payload(&afl->preview, &afl->last, &afl->message) == BFZ_RENDERED &&
                        afl->message.length > 0 && afl->message.length <= max_bytes;
    }
    if (afl->has_last)
        *out = afl->message.data;
    return afl->has_last ? afl->message.length : 0;
}

void bfz_afl_keep(struct bfz_afl *afl)
{
    /* AFL++ has tried it again itself, and does not say what was new: so it gets a feature of its own. */
    uint32_t feature = bfz_corpus_count(&afl->search.corpus);
    struct bfz_trace trace = {{.data = (uint8_t *)&feature, .length = sizeof feature},
                              1 + (uint32_t)(afl->message.length / 1024)};
    while (afl->has_last && bfz_search_observe(&afl->search, &afl->last, &trace).must_repeat)
        continue;
    afl->has_last = false;
}

void bfz_afl_free(struct bfz_afl *afl)
{
    if (!afl)
        return;
    bfz_buffer_release(&afl->message);
    bfz_preview_release(&afl->preview);
    bfz_search_release(&afl->search);
    bfz_selection_release(&afl->selection);
    bfz_sequence_free(afl->sequence);
    free(afl);
}
