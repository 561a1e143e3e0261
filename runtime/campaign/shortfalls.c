#include "campaign/shortfalls.h"

#include <stdlib.h>

#include "core/cases/id.h"

enum { MOST_OWED = 500000 };

struct bfz_tally {
    uint64_t cases;
    unsigned example_count;
    struct bfz_buffer examples; /* ids, a line each */
};

static struct bfz_tally *tally_of(const struct bfz_shortfalls *shortfalls, uint32_t path,
                                  enum bfz_shortfall_reason reason)
{
    return &shortfalls->tallies[(size_t)path * BFZ_SHORT_REASON_COUNT + reason];
}

bool bfz_shortfalls_init(struct bfz_shortfalls *shortfalls, const struct bfz_protocol *protocol)
{
    size_t count = (size_t)protocol->path_count * BFZ_SHORT_REASON_COUNT;
    *shortfalls = (struct bfz_shortfalls){.protocol = protocol, .tallies = calloc(count, sizeof(struct bfz_tally))};
    return shortfalls->tallies != NULL;
}

void bfz_shortfalls_release(struct bfz_shortfalls *shortfalls)
{
    for (size_t i = 0; shortfalls->tallies && i < (size_t)shortfalls->protocol->path_count * BFZ_SHORT_REASON_COUNT;
         i++)
        bfz_buffer_release(&shortfalls->tallies[i].examples);
    free(shortfalls->tallies);
    bfz_buffer_release(&shortfalls->owed);
}

void bfz_shortfalls_count(struct bfz_shortfalls *shortfalls, uint32_t path, enum bfz_shortfall_reason reason)
{
    tally_of(shortfalls, path, reason)->cases++;
    shortfalls->totals[reason]++;
}

void bfz_shortfalls_uncount(struct bfz_shortfalls *shortfalls, uint32_t path, enum bfz_shortfall_reason reason)
{
    struct bfz_tally *tally = tally_of(shortfalls, path, reason);
    if (tally->cases == 0)
        return;
    tally->cases--;
    shortfalls->totals[reason]--;
}

void bfz_shortfalls_forget(struct bfz_shortfalls *shortfalls, enum bfz_shortfall_reason reason)
{
    for (uint32_t path = 0; path < shortfalls->protocol->path_count; path++)
        tally_of(shortfalls, path, reason)->cases = 0;
    shortfalls->totals[reason] = 0;
}

void bfz_shortfalls_move(struct bfz_shortfalls *shortfalls, uint32_t path, enum bfz_shortfall_reason from,
                         enum bfz_shortfall_reason to)
{
    uint64_t cases = tally_of(shortfalls, path, from)->cases;
    tally_of(shortfalls, path, from)->cases = 0;
    tally_of(shortfalls, path, to)->cases += cases;
    shortfalls->totals[from] -= cases;
    shortfalls->totals[to] += cases;
}

void bfz_shortfalls_owe(struct bfz_shortfalls *shortfalls, const struct bfz_case *test_case,
                        enum bfz_shortfall_reason reason)
{
    struct bfz_tally *tally = tally_of(shortfalls, test_case->path, reason);
    struct bfz_owed_case owed = {test_case->number, reason};
    bfz_shortfalls_count(shortfalls, test_case->path, reason);
    if (tally->example_count < BFZ_MOST_EXAMPLES) {
        tally->example_count++;
        bfz_id_write(shortfalls->protocol, test_case, &tally->examples);
        bfz_buffer_add_byte(&tally->examples, '\n');
    }
    /* A search that is resumed takes another course. */
    bool is_in_sequence = owed.number > 0 && owed.number < BFZ_FIRST_SEARCHED;
    if (is_in_sequence && BFZ_LENGTH(struct bfz_owed_case, shortfalls->owed) < MOST_OWED)
        bfz_buffer_append(&shortfalls->owed, &owed, sizeof owed);
}

static bool save_path(const struct bfz_shortfalls *shortfalls, uint32_t path, struct bfz_store *store)
{
    const char *request = bfz_path_request(shortfalls->protocol, path)->nodes->name;
    struct bfz_buffer name = {0};
    bool is_whole = true;
    for (enum bfz_shortfall_reason reason = 0; reason < BFZ_SHORT_REASON_COUNT; reason++) {
        const struct bfz_tally *tally = tally_of(shortfalls, path, reason);
        if (tally->cases == 0)
            continue;
        if (name.length == 0)
            bfz_path_write(shortfalls->protocol, path, &name);
        if (name.failed || tally->examples.failed)
            is_whole = false;
        bfz_store_add_shortfall(store, &(struct bfz_shortfall){.reason = reason,
                                                               .cases = tally->cases,
                                                               .path = bfz_buffer_bytes(&name),
                                                               .request = bfz_bytes_from_text(request),
                                                               .examples = bfz_buffer_bytes(&tally->examples)});
    }
    bfz_buffer_release(&name);
    return is_whole;
}

bool bfz_shortfalls_save(const struct bfz_shortfalls *shortfalls, struct bfz_store *store)
{
    bool is_whole = !shortfalls->owed.failed;
    bfz_store_clear_shortfalls(store);
    for (uint32_t path = 0; path < shortfalls->protocol->path_count; path++) {
        if (!save_path(shortfalls, path, store))
            is_whole = false;
    }
    BFZ_EACH (const struct bfz_owed_case, owed, shortfalls->owed)
        bfz_store_add_owed(store, *owed);
    return is_whole;
}
