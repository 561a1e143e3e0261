/* Opening, committing and closing a record. */
#include <errno.h>

#include "platform/files.h"
#include "record/results.h"
#include "record/sql.h"

enum { APPLICATION_ID = 0x62667a72, RESERVE_BYTES = 4 << 20 };

extern const struct bfz_bytes bfz_record_schema;

static void give_up_reserve(struct bfz_store *store)
{
    bfz_file_close(store->reserve);
    store->reserve = -1;
}

/* A checkpoint would sync the log too, but not while a reader holds it back. */
static void sync_log(struct bfz_store *store)
{
    sqlite3_file *log = NULL;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods)
        bfz_sql_check(store, log->pMethods->xSync(log, SQLITE_SYNC_NORMAL));
}

void bfz_store_hold(struct bfz_store *store)
{
    bfz_sql_begin(store);
}

bool bfz_store_commit(struct bfz_store *store, bool durably, struct bfz_error *error)
{
    bfz_results_settle(store);
    if (store->text.failed)
        bfz_fail_memory(&store->error);
    if (!sqlite3_get_autocommit(store->db) && bfz_sql_execute(store, "COMMIT") && durably)
        sync_log(store);
    if (!bfz_failed(&store->error))
        return true;
    give_up_reserve(store);
    bfz_results_forget(store);
    bfz_buffer_release(&store->text);
    bfz_fail(error, "%s", store->error.text);
    store->error = (struct bfz_error){0};
    /* If even that fails, the store stays failed, so that no later commit can complete these changes. */
    if (!sqlite3_get_autocommit(store->db))
        bfz_sql_execute(store, "ROLLBACK");
    return false;
}

/* `lock` is the record opened for writing. It is the store's from here on. */
static struct bfz_store *connect_writer(const char *path, int lock, struct bfz_error *error)
{
    struct bfz_store *store = NULL;
    if (!bfz_file_claim(lock))
        bfz_fail(error, "another run is writing to '%s'", path);
    else
        store = bfz_sql_connect(path, true, error);
    if (store)
        store->lock = lock;
    else
        bfz_file_close(lock);
    return store;
}

/* A record never has a rollback journal: one that was left behind would lock out everyone who may only read. */
static void start_log(struct bfz_store *store)
{
    sqlite3_stmt *mode = bfz_sql(store, "PRAGMA journal_mode", "");
    bool has_log = bfz_sql_row(store, mode) && bfz_bytes_start_with(bfz_sql_bytes(mode, 0), "wal");
    sqlite3_reset(mode);
    if (!has_log)
        bfz_sql_execute(store, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL");
    /* Little is kept between commits, so that memory stays flat. One commit may hold more, and writes each page once.
     */
    bfz_sql_execute(store, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -500; PRAGMA cache_spill = 1500");
    store->reserve = bfz_reserve_space(store->path, RESERVE_BYTES);
}

/* One file again, which opens in a folder that cannot be written to. With a reader present it stays as it is. */
static void end_log(struct bfz_store *store)
{
    sqlite3_busy_timeout(store->db, 0);
    if (!sqlite3_get_autocommit(store->db))
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(store->db, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
}

static void remove_files(const char *path)
{
    bfz_file_remove(path, "-wal");
    bfz_file_remove(path, "-shm");
    bfz_file_remove(path, "");
}

static void lay_out(struct bfz_store *store, int64_t started_ms)
{
    store->text.length = 0;
    bfz_buffer_printf(&store->text,
                      "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA application_id = %d; "
                      "PRAGMA user_version = %d; %s",
                      APPLICATION_ID, BFZ_RECORD_VERSION, (const char *)bfz_record_schema.data);
    bfz_sql_execute(store, bfz_buffer_text(&store->text));
    if (store->text.failed)
        bfz_fail_memory(&store->error);
    for (int64_t outcome = 0; outcome < BFZ_OUTCOME_COUNT; outcome++)
        bfz_sql_change(store,
                       bfz_sql(store, "INSERT INTO outcomes VALUES (?, ?)", "is", outcome, bfz_outcome_names[outcome]));
    store->started_ms = bfz_time_bounded(started_ms);
    bfz_store_set_number(store, "started_ms", store->started_ms);
    bfz_sql_execute(store, "COMMIT");
}

struct bfz_store *bfz_store_create(const char *path, int64_t started_ms, struct bfz_error *error)
{
    int lock = path ? bfz_create_new(path, error) : -1;
    if (path && lock < 0)
        return NULL;
    struct bfz_store *store = path ? connect_writer(path, lock, error) : bfz_sql_connect(NULL, true, error);
    if (store) {
        lay_out(store, started_ms);
        if (path)
            start_log(store);
        if (bfz_store_commit(store, false, error))
            return store;
    }
    if (path)
        remove_files(path);
    bfz_store_close(store);
    return NULL;
}

bool bfz_store_knows_format(const char *path, int64_t version, struct bfz_error *error)
{
    return version == BFZ_RECORD_VERSION ||
           bfz_fail(error, "'%s' has record format %lld, and this fuzzer reads format %d; build it with a newer bfzc",
                    path, (long long)version, BFZ_RECORD_VERSION);
}

/* Readers count on each table's columns and keys. What a user has added besides does no harm. */
static bool has_our_tables(struct bfz_store *store)
{
    size_t wanted = 0;
    size_t found = 0;
    for (struct bfz_bytes rest = bfz_record_schema, line; bfz_take_line(&rest, &line);)
        wanted += bfz_bytes_start_with(line, "CREATE TABLE") || bfz_bytes_start_with(line, "CREATE INDEX");
    sqlite3_stmt *row = bfz_sql(
        store,
        "SELECT DISTINCT sql || ';' FROM sqlite_master WHERE sql LIKE 'CREATE %' AND sql NOT LIKE 'CREATE VIEW%'", "");
    while (bfz_sql_row(store, row))
        found += bfz_bytes_find(bfz_record_schema, bfz_sql_bytes(row, 0)) != BFZ_NOT_FOUND;
    return found == wanted || bfz_sql_fail_damaged(store, "its tables are not those of its format");
}

struct bfz_store *bfz_store_accept(struct bfz_store *store, struct bfz_error *error)
{
    int64_t version = bfz_sql_value(store, bfz_sql(store, "PRAGMA user_version", ""));
    if (bfz_sql_value(store, bfz_sql(store, "PRAGMA application_id", "")) != APPLICATION_ID)
        bfz_fail(&store->error, "'%s' is not a bfz record", store->path);
    else if (bfz_store_knows_format(store->path, version, &store->error) && has_our_tables(store) && store->lock >= 0)
        start_log(store);
    store->started_ms = bfz_time_bounded(bfz_store_number(store, "started_ms"));
    if (bfz_store_commit(store, false, error))
        return store;
    bfz_store_close(store);
    return NULL;
}

struct bfz_store *bfz_store_open(const char *path, bool for_writing, struct bfz_error *error)
{
    int lock = for_writing ? bfz_file_open(path) : -1;
    if (for_writing && lock < 0) {
        bfz_fail(error, "cannot open the record '%s': %s", path, strerror(errno));
        return NULL;
    }
    struct bfz_store *store = for_writing ? connect_writer(path, lock, error) : bfz_sql_connect(path, false, error);
    return store ? bfz_store_accept(store, error) : NULL;
}

void bfz_store_close(struct bfz_store *store)
{
    if (!store)
        return;
    int lock = store->lock;
    give_up_reserve(store);
    bfz_results_forget(store);
    bfz_sql_forget_statements(store);
    if (lock >= 0 && store->started_ms)
        end_log(store);
    bfz_sql_disconnect(store);
    /* Only now: closing any descriptor of the file drops SQLite's locks on it. */
    bfz_file_close(lock);
}

void bfz_store_discard(struct bfz_store *store)
{
    if (store && store->lock >= 0)
        remove_files(store->path);
    bfz_store_close(store);
}
