#include "record/shortfall.h"

#include "core/cases/case.h"
#include "record/sql.h"

const char *const bfz_shortfall_names[] = {"path_down", "valid_fails", "turned_away", "hook_failed", "hurried",
                                           "unwatched", "skipped",     "put_off",     "dropped",     NULL};
_Static_assert(BFZ_COUNT_OF(bfz_shortfall_names) == BFZ_SHORT_REASON_COUNT + 1, "every reason has a name");

bool bfz_shortfall_fails_run(enum bfz_shortfall_reason reason)
{
    return reason == BFZ_SHORT_PATH_DOWN || reason == BFZ_SHORT_VALID_FAILS || reason == BFZ_SHORT_TURNED_AWAY ||
           reason == BFZ_SHORT_HOOK_FAILED;
}

bool bfz_shortfall_was_sent(enum bfz_shortfall_reason reason)
{
    return reason == BFZ_SHORT_VALID_FAILS || reason == BFZ_SHORT_HURRIED || reason == BFZ_SHORT_UNWATCHED;
}

void bfz_store_clear_shortfalls(struct bfz_store *store)
{
    bfz_sql_change(store, bfz_sql(store, "DELETE FROM shortfalls", ""));
    bfz_sql_change(store, bfz_sql(store, "DELETE FROM owed", ""));
}

/* Adds those of `ids` that `examples` lacks and has room for. `count` is its number of lines. */
static void add_examples(struct bfz_buffer *examples, size_t *count, struct bfz_bytes ids)
{
    for (struct bfz_bytes id; *count < BFZ_MOST_EXAMPLES && bfz_take_line(&ids, &id);) {
        if (bfz_bytes_find(bfz_buffer_bytes(examples), id) != BFZ_NOT_FOUND)
            continue;
        bfz_buffer_add(examples, id);
        bfz_buffer_add_byte(examples, '\n');
        ++*count;
    }
}

void bfz_store_add_shortfall(struct bfz_store *store, const struct bfz_shortfall *shortfall)
{
    if (shortfall->cases == 0)
        return;
    const char *reason = bfz_shortfall_names[shortfall->reason];
    struct bfz_buffer examples = {0};
    size_t example_count = 0;
    uint64_t cases = BFZ_MIN(shortfall->cases, INT64_MAX);
    sqlite3_stmt *row = bfz_sql(store, "SELECT cases, examples FROM shortfalls WHERE path = ? AND reason = ?", "ts",
                                shortfall->path, reason);
    while (bfz_sql_row(store, row)) {
        cases = BFZ_MIN(cases + bfz_sql_count(row, 0), INT64_MAX);
        add_examples(&examples, &example_count, bfz_sql_bytes(row, 1));
    }
    add_examples(&examples, &example_count, shortfall->examples);
    if (examples.failed)
        bfz_fail_memory(&store->error);
    bfz_sql_change(store,
                   bfz_sql(store, "INSERT OR REPLACE INTO shortfalls VALUES (?, ?, ?, ?, ?)", "tstit", shortfall->path,
                           reason, shortfall->request, (int64_t)cases, bfz_buffer_bytes(&examples)));
    bfz_buffer_release(&examples);
}

void bfz_store_add_owed(struct bfz_store *store, struct bfz_owed_case owed)
{
    bfz_sql_change(store, bfz_sql(store, "INSERT OR REPLACE INTO owed VALUES (?, ?)", "is", (int64_t)owed.number,
                                  bfz_shortfall_names[owed.reason]));
}

static bool read_reason(struct bfz_store *store, sqlite3_stmt *row, enum bfz_shortfall_reason *reason)
{
    int index = bfz_sql_name(row, 0, bfz_shortfall_names);
    if (index < 0)
        return bfz_sql_fail_damaged(store, "it has an unknown reason for a case that was not run");
    *reason = (enum bfz_shortfall_reason)index;
    return true;
}

void bfz_store_visit_shortfalls(struct bfz_store *store, bfz_shortfall_visitor *visit, void *context)
{
    sqlite3_stmt *row =
        bfz_sql(store, "SELECT reason, cases, path, request, examples FROM shortfalls ORDER BY path, reason", "");
    while (bfz_sql_row(store, row)) {
        struct bfz_shortfall shortfall = {.cases = bfz_sql_count(row, 1),
                                          .path = bfz_sql_bytes(row, 2),
                                          .request = bfz_sql_bytes(row, 3),
                                          .examples = bfz_sql_bytes(row, 4)};
        if (read_reason(store, row, &shortfall.reason))
            visit(&shortfall, context);
    }
}

void bfz_store_list_owed(struct bfz_store *store, struct bfz_buffer *out)
{
    sqlite3_stmt *row = bfz_sql(store, "SELECT reason, number FROM owed ORDER BY number", "");
    while (bfz_sql_row(store, row)) {
        struct bfz_owed_case owed = {.number = bfz_sql_count(row, 1)};
        if (read_reason(store, row, &owed.reason) && !bfz_buffer_append(out, &owed, sizeof owed))
            bfz_fail_memory(&store->error);
    }
}

static void note_untested(const struct bfz_shortfall *shortfall, void *has_untested)
{
    if (bfz_shortfall_fails_run(shortfall->reason))
        *(bool *)has_untested = true;
}

static enum bfz_shortfall_reason likely_reason(enum bfz_outcome outcome)
{
    if (!bfz_outcome_was_run(outcome))
        return BFZ_SHORT_TURNED_AWAY;
    return outcome == BFZ_OUTCOME_OK ? BFZ_SHORT_UNWATCHED : BFZ_SHORT_HURRIED;
}

void bfz_store_guess_owed(struct bfz_store *store, uint64_t late_ms, struct bfz_buffer *out)
{
    sqlite3_stmt *row =
        bfz_sql(store,
                "SELECT number, outcome FROM results WHERE number > 0 AND number < ? AND outcome BETWEEN 0 AND ? "
                "AND number NOT IN (SELECT number FROM owed) "
                "AND (outcome > 0 OR at_ms >= (SELECT max(at_ms) FROM results) - ?) ORDER BY number",
                "iii", (int64_t)BFZ_FIRST_SEARCHED, (int64_t)BFZ_OUTCOME_ERROR, (int64_t)BFZ_MIN(late_ms, INT32_MAX));
    while (bfz_sql_row(store, row)) {
        struct bfz_owed_case owed = {bfz_sql_count(row, 0),
                                     likely_reason((enum bfz_outcome)sqlite3_column_int(row, 1))};
        if (!bfz_buffer_append(out, &owed, sizeof owed))
            bfz_fail_memory(&store->error);
    }
}

bool bfz_store_has_untested(struct bfz_store *store)
{
    bool has_untested = false;
    bfz_store_visit_shortfalls(store, note_untested, &has_untested);
    return has_untested;
}
