#include "record/results.h"

#include <stdlib.h>

#include "core/cases/case.h"
#include "record/sql.h"

enum { BATCH_ROWS = 64, COLUMNS = 9, COUNT_SLOTS = 1 << 15 };
/* Every `reply` and `field` is below these, so that the key of an answer fits in one number. */
#define REPLY_LIMIT (INT64_C(1) << 24)
#define FIELD_LIMIT (INT64_C(1) << 32)

#define ROW "(?, ?, ?, ?, ?, ?, ?, ?, ?)"
#define FOUR(rows) rows ", " rows ", " rows ", " rows
/* OR FAIL spares SQLite a journal for each statement, and keeps the rows before one that is there already. */
#define INSERT "INSERT OR FAIL INTO results VALUES "

/* The cases of a shape, of a second and an outcome, or of an answer, that are not written yet. */
struct count {
    int64_t key, cases;
    int64_t searched, lowest, highest; /* of a shape */
    int64_t duration_us;               /* of an answer */
    bool is_listed;
};

struct counts {
    void (*write)(struct bfz_store *store, const struct count *count);
    size_t listed;
    uint16_t list[COUNT_SLOTS]; /* of the slots in use */
    struct count slots[COUNT_SLOTS];
};

struct bfz_results {
    struct bfz_result batch[BATCH_ROWS];
    size_t batched;
    struct counts shapes, tallies, answers;
    struct shape_field {
        int64_t shape, field;
    } fields[COUNT_SLOTS]; /* of recent shapes */
};

static void write_shape(struct bfz_store *store, const struct count *count)
{
    bfz_sql_change(store, bfz_sql(store,
                                  "UPDATE shapes SET cases = cases + ?, searched = searched + ?, "
                                  "lowest = min(lowest, ?), highest = max(highest, ?) WHERE shape = ?",
                                  "iiiii", count->cases, count->searched, count->lowest, count->highest, count->key));
}

static void write_tally(struct bfz_store *store, const struct count *count)
{
    bfz_sql_change(store, bfz_sql(store,
                                  "INSERT INTO tallies VALUES (?, ?, ?) "
                                  "ON CONFLICT (second, outcome) DO UPDATE SET cases = cases + excluded.cases",
                                  "iii", count->key / BFZ_OUTCOME_COUNT, count->key % BFZ_OUTCOME_COUNT, count->cases));
}

static void write_answer(struct bfz_store *store, const struct count *count)
{
    int64_t was_run = count->key % 2;
    int64_t reply = count->key / 2 % REPLY_LIMIT;
    int64_t field = count->key / 2 / REPLY_LIMIT;
    bfz_sql_change(store, bfz_sql(store,
                                  "INSERT INTO answers VALUES (?, ?, ?, ?, ?) ON CONFLICT (field, reply, was_run) "
                                  "DO UPDATE SET cases = cases + excluded.cases, "
                                  "duration_us = duration_us + excluded.duration_us",
                                  "iiiii", field, reply, was_run, count->cases, count->duration_us));
}

static void settle_count(struct bfz_store *store, const struct counts *counts, struct count *count)
{
    if (count->cases || count->duration_us)
        counts->write(store, count);
    count->cases = count->duration_us = 0;
}

/* Another key that has the slot is written first. */
static struct count *count_of(struct bfz_store *store, struct counts *counts, int64_t key, uint64_t slot)
{
    struct count *count = &counts->slots[slot % COUNT_SLOTS];
    if (count->is_listed && count->key == key)
        return count;
    if (count->is_listed)
        settle_count(store, counts, count);
    else
        counts->list[counts->listed++] = (uint16_t)(slot % COUNT_SLOTS);
    *count = (struct count){.key = key, .lowest = INT64_MAX, .is_listed = true};
    return count;
}

static void settle_counts(struct bfz_store *store, struct counts *counts)
{
    for (size_t i = 0; i < counts->listed; i++) {
        settle_count(store, counts, &counts->slots[counts->list[i]]);
        counts->slots[counts->list[i]].is_listed = false;
    }
    counts->listed = 0;
}

static void tally(struct bfz_store *store, int64_t at_ms, int64_t outcome, int cases)
{
    enum { SLOTS_AN_OUTCOME = COUNT_SLOTS / BFZ_OUTCOME_COUNT };
    int64_t second = at_ms / 1000;
    count_of(store, &store->results->tallies, second * BFZ_OUTCOME_COUNT + outcome,
             (uint64_t)(second + outcome * SLOTS_AN_OUTCOME))
        ->cases += cases;
}

static int64_t field_of(struct bfz_store *store, int64_t shape)
{
    struct shape_field *cached = &store->results->fields[(uint64_t)shape % COUNT_SLOTS];
    if (cached->shape != shape) {
        cached->shape = shape;
        cached->field = bfz_sql_value(store, bfz_sql(store, "SELECT field FROM shapes WHERE shape = ?", "i", shape));
    }
    return cached->field;
}

/* `cases` is 1, or -1 to take the result out again. */
static void count_answer(struct bfz_store *store, const struct bfz_result *result, int64_t cases)
{
    enum { SLOTS_A_FIELD = 61 };
    int64_t field = field_of(store, result->shape);
    if (field < 0 || field >= FIELD_LIMIT || result->reply < 0 || result->reply >= REPLY_LIMIT) {
        bfz_sql_fail_damaged(store, "it has an unknown field or kind of reply");
        return;
    }
    int64_t within_field = result->reply * 2 + bfz_outcome_was_run(result->outcome);
    struct count *count = count_of(store, &store->results->answers, field * REPLY_LIMIT * 2 + within_field,
                                   (uint64_t)(field * SLOTS_A_FIELD + within_field));
    count->cases += cases;
    count->duration_us += cases * result->duration_us;
}

/* The clock may have been set back. */
static int64_t at_ms_of(const struct bfz_store *store, const struct bfz_result *result)
{
    return BFZ_MAX(bfz_time_bounded(result->time_ms) - store->started_ms, 0);
}

static void count_in(struct bfz_store *store, const struct bfz_result *result)
{
    struct count *shape = count_of(store, &store->results->shapes, result->shape, (uint64_t)result->shape);
    shape->cases++;
    if (result->number >= (int64_t)BFZ_FIRST_SEARCHED)
        shape->searched++;
    shape->lowest = BFZ_MIN(shape->lowest, result->number);
    shape->highest = BFZ_MAX(shape->highest, result->number);
    tally(store, at_ms_of(store, result), result->outcome, 1);
    count_answer(store, result, 1);
}

static void amend(struct bfz_store *store, const struct bfz_result *result)
{
    sqlite3_stmt *row = bfz_sql(store,
                                "SELECT at_ms, outcome, shape, duration_us, reply FROM results "
                                "WHERE number = ? AND outcome BETWEEN 0 AND ?",
                                "ii", result->number, (int64_t)BFZ_OUTCOME_COUNT - 1);
    while (bfz_sql_row(store, row)) {
        int64_t at_ms = bfz_time_bounded(sqlite3_column_int64(row, 0));
        struct bfz_result before = {.outcome = (enum bfz_outcome)sqlite3_column_int64(row, 1),
                                    .shape = sqlite3_column_int64(row, 2),
                                    .duration_us = (uint32_t)sqlite3_column_int64(row, 3),
                                    .reply = sqlite3_column_int64(row, 4)};
        struct bfz_result after = *result;
        after.shape = before.shape;
        count_answer(store, &before, -1);
        count_answer(store, &after, 1);
        tally(store, at_ms, before.outcome, -1);
        tally(store, at_ms, result->outcome, 1);
    }
    bfz_sql_change(store,
                   bfz_sql(store, "UPDATE results SET outcome = ?, duration_us = ?, reply = ? WHERE number = ?", "iiii",
                           (int64_t)result->outcome, (int64_t)result->duration_us, result->reply, result->number));
}

/* Returns how many it has dealt with: all, or those up to the first that was there already. */
static size_t insert(struct bfz_store *store, const char *sql, const struct bfz_result *results, size_t count)
{
    sqlite3_stmt *statement = bfz_sql(store, sql, "");
    if (!statement || !bfz_sql_begin(store))
        return count;
    int parameter = 0;
    for (const struct bfz_result *result = results; result < results + count; result++) {
        const int64_t row[COLUMNS] = {result->number,          result->shape,       result->numbers[0],
                                      result->numbers[1],      result->numbers[2],  result->outcome,
                                      at_ms_of(store, result), result->duration_us, result->reply};
        for (int column = 0; column < COLUMNS; column++)
            sqlite3_bind_int64(statement, ++parameter, row[column]);
    }
    int status = sqlite3_step(statement);
    size_t inserted = status == SQLITE_CONSTRAINT ? (size_t)sqlite3_changes(store->db) : count;
    bool has_worked = status == SQLITE_CONSTRAINT || bfz_sql_check(store, status);
    sqlite3_reset(statement);
    for (size_t i = 0; has_worked && i < inserted; i++)
        count_in(store, &results[i]);
    if (inserted < count)
        amend(store, &results[inserted++]);
    return inserted;
}

static void write_batch(struct bfz_store *store)
{
    struct bfz_results *results = store->results;
    size_t done = 0;
    if (results->batched == BATCH_ROWS)
        done = insert(store, INSERT FOUR(FOUR(FOUR(ROW))), results->batch, BATCH_ROWS);
    while (done < results->batched)
        done += insert(store, INSERT ROW, results->batch + done, 1);
    results->batched = 0;
}

/* Returns the new row's id, or 0. */
static int64_t add_row(struct bfz_store *store, sqlite3_stmt *insertion)
{
    return bfz_sql_change(store, insertion) ? sqlite3_last_insert_rowid(store->db) : 0;
}

int64_t bfz_results_field(struct bfz_store *store, struct bfz_bytes pattern)
{
    struct bfz_bytes path;
    struct bfz_bytes name;
    bfz_id_split(pattern, &path, &name);
    int64_t field =
        bfz_sql_value(store, bfz_sql(store, "SELECT field FROM fields WHERE path = ? AND name = ?", "tt", path, name));
    if (field)
        return field;
    return add_row(store, bfz_sql(store, "INSERT INTO fields (path, name) VALUES (?, ?)", "tt", path, name));
}

int64_t bfz_results_shape(struct bfz_store *store, struct bfz_bytes pattern)
{
    int64_t shape = bfz_sql_value(store, bfz_sql(store, "SELECT shape FROM shapes WHERE pattern = ?", "t", pattern));
    if (shape)
        return shape;
    int64_t field = bfz_results_field(store, pattern);
    return add_row(store, bfz_sql(store, "INSERT INTO shapes (pattern, field) VALUES (?, ?)", "ti", pattern, field));
}

int64_t bfz_results_reply(struct bfz_store *store, struct bfz_bytes kind)
{
    if (kind.length == 0)
        return 0;
    int64_t reply = bfz_sql_value(store, bfz_sql(store, "SELECT reply FROM replies WHERE kind = ?", "t", kind));
    if (reply)
        return reply;
    return add_row(store, bfz_sql(store, "INSERT INTO replies (kind) VALUES (?)", "t", kind));
}

void bfz_results_add(struct bfz_store *store, const struct bfz_result *result)
{
    struct bfz_results *results = store->results;
    if (!results) {
        results = store->results = calloc(1, sizeof *results);
        if (!results) {
            bfz_fail_memory(&store->error);
            return;
        }
        results->shapes.write = write_shape;
        results->tallies.write = write_tally;
        results->answers.write = write_answer;
    }
    results->batch[results->batched++] = *result;
    if (results->batched == BATCH_ROWS)
        write_batch(store);
}

void bfz_results_settle(struct bfz_store *store)
{
    if (!store->results)
        return;
    write_batch(store);
    settle_counts(store, &store->results->shapes);
    settle_counts(store, &store->results->tallies);
    settle_counts(store, &store->results->answers);
}

void bfz_results_forget(struct bfz_store *store)
{
    free(store->results);
    store->results = NULL;
}
