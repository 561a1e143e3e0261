#include "record/format.h"

#include <ctype.h>

#include "core/basics/text.h"
#include "record/assignments.h"
#include "record/results.h"
#include "record/sql.h"

enum { APPLICATION_ID = 0x62667a72 };

extern const struct bfz_bytes bfz_record_schema, bfz_record_schema_1, bfz_record_migration_1;

/* Makes the tables and views that are not there yet, and marks the record as being of the present format. */
static void complete(struct bfz_store *store)
{
    struct bfz_buffer tables = {0};
    struct bfz_buffer sql = {0};
    bfz_text_fill_in(&tables, (const char *)bfz_record_schema.data, "\nCREATE TABLE", "\nCREATE TABLE IF NOT EXISTS");
    bfz_text_fill_in(&sql, bfz_buffer_text(&tables), "\nCREATE INDEX", "\nCREATE INDEX IF NOT EXISTS");
    bfz_buffer_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, BFZ_RECORD_VERSION);
    const char *text = bfz_buffer_text(&sql);
    if (tables.failed || sql.failed)
        bfz_fail_memory(&store->error);
    bfz_sql_execute(store, text);
    bfz_buffer_release(&tables);
    bfz_buffer_release(&sql);
    for (int64_t outcome = 0; outcome < BFZ_OUTCOME_COUNT; outcome++)
        bfz_sql_change(store, bfz_sql(store, "INSERT OR REPLACE INTO outcomes VALUES (?, ?)", "is", outcome,
                                      bfz_outcome_names[outcome]));
}

void bfz_format_lay_out(struct bfz_store *store)
{
    complete(store);
}

/* Replaces the contents of `out`. ALTER TABLE has its own way with white space, so only that between words stays. */
static void squeeze(struct bfz_bytes sql, struct bfz_buffer *out)
{
    out->length = 0;
    uint8_t last = 0;
    for (size_t i = 0; i < sql.length; i++) {
        if (isspace(sql.data[i]))
            continue;
        if (isalnum(last) && isalnum(sql.data[i]) && isspace(sql.data[i - 1]))
            bfz_buffer_add_byte(out, ' ');
        last = sql.data[i];
        bfz_buffer_add_byte(out, last);
    }
}

/* Readers count on each table's columns and keys. What a user has added besides does no harm. */
static bool has_tables(struct bfz_store *store, struct bfz_bytes schema)
{
    struct bfz_buffer ours = {0};
    struct bfz_buffer theirs = {0};
    size_t wanted = 0;
    size_t found = 0;
    for (struct bfz_bytes rest = schema, line; bfz_take_line(&rest, &line);) {
        if (bfz_bytes_start_with(line, "CREATE TABLE") || bfz_bytes_start_with(line, "CREATE INDEX"))
            wanted++;
    }
    squeeze(schema, &ours);
    sqlite3_stmt *row = bfz_sql(
        store,
        "SELECT DISTINCT sql || ';' FROM sqlite_master WHERE sql LIKE 'CREATE TABLE %' OR sql LIKE 'CREATE INDEX %'",
        "");
    while (bfz_sql_row(store, row)) {
        squeeze(bfz_sql_bytes(row, 0), &theirs);
        if (bfz_bytes_find(bfz_buffer_bytes(&ours), bfz_buffer_bytes(&theirs)) != BFZ_NOT_FOUND)
            found++;
    }
    if (ours.failed || theirs.failed)
        bfz_fail_memory(&store->error);
    bfz_buffer_release(&ours);
    bfz_buffer_release(&theirs);
    if (found != wanted)
        bfz_sql_fail_damaged(store, "its tables are not those of its format");
    return !bfz_failed(&store->error);
}

int bfz_format_check(struct bfz_store *store)
{
    int64_t version = bfz_sql_value(store, bfz_sql(store, "PRAGMA user_version", ""));
    if (bfz_sql_value(store, bfz_sql(store, "PRAGMA application_id", "")) != APPLICATION_ID) {
        bfz_fail(&store->error, "'%s' is not a bfz record", store->path);
        return 0;
    }
    if (!bfz_store_knows_format(store->path, version, &store->error))
        return 0;
    return has_tables(store, version == 1 ? bfz_record_schema_1 : bfz_record_schema) ? (int)version : 0;
}

/* Format 1 has no durations or replies, so only the cases that were not run need be read. */
static void count_answers(struct bfz_store *store)
{
    sqlite3_stmt *row = bfz_sql(store, "SELECT shape, pattern FROM shapes", "");
    while (bfz_sql_row(store, row)) {
        int64_t field = bfz_results_field(store, bfz_sql_bytes(row, 1));
        bfz_sql_change(store, bfz_sql(store, "UPDATE shapes SET field = ? WHERE shape = ?", "ii", field,
                                      sqlite3_column_int64(row, 0)));
    }
    bfz_sql_change(store, bfz_sql(store,
                                  "INSERT INTO answers SELECT field, 0, 0, count(*), 0 FROM results JOIN shapes "
                                  "USING (shape) WHERE outcome > 0 AND outcome IN (?, ?) GROUP BY field",
                                  "ii", (int64_t)BFZ_OUTCOME_BLOCKED, (int64_t)BFZ_OUTCOME_ERROR));
    bfz_sql_execute(store,
                    "INSERT INTO answers SELECT field, 0, 1, total(cases) - "
                    "(SELECT total(cases) FROM answers WHERE field = shapes.field), 0 FROM shapes GROUP BY field");
}

void bfz_format_migrate(struct bfz_store *store)
{
    bfz_sql_forget_statements(store);
    bfz_sql_execute(store, (const char *)bfz_record_migration_1.data);
    complete(store);
    /* The record may have had a table of the user's under one of the new names. */
    if (!has_tables(store, bfz_record_schema))
        return;
    count_answers(store);
    bfz_store_migrate_assignments(store);
}
