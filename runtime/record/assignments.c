#include "record/assignments.h"

#include "record/sql.h"

/* Each has a line for each assignment: this, and NAME=VALUE in hex. */
#define LINE_START "set="

static const char *const keys[] = {[BFZ_LATEST_ASSIGNMENTS] = "set", [BFZ_ALL_ASSIGNMENTS] = "secrets"};

bool bfz_fact_has_assignments(struct bfz_bytes key)
{
    return bfz_bytes_equal(key, bfz_bytes_from_text(keys[BFZ_LATEST_ASSIGNMENTS])) ||
           bfz_bytes_equal(key, bfz_bytes_from_text(keys[BFZ_ALL_ASSIGNMENTS]));
}

void bfz_store_list_assignments(struct bfz_store *store, enum bfz_assignments which, struct bfz_arena *texts,
                                struct bfz_buffer *out)
{
    struct bfz_buffer assignment = {0};
    for (struct bfz_bytes rest = bfz_bytes_from_text(bfz_store_text(store, keys[which])), line;
         bfz_take_line(&rest, &line);) {
        assignment.length = 0;
        if (!bfz_buffer_add_unhexed(&assignment, bfz_bytes_slice(line, strlen(LINE_START), SIZE_MAX)))
            bfz_sql_fail_damaged(store, "a value of --set is not hex");
        const char *copy = (const char *)bfz_arena_copy(texts, bfz_buffer_bytes(&assignment)).data;
        if (assignment.failed || texts->failed || !bfz_buffer_append(out, (const void *)&copy, sizeof copy))
            bfz_fail_memory(&store->error);
    }
    bfz_buffer_release(&assignment);
}

static void add_line(struct bfz_buffer *lines, struct bfz_bytes line)
{
    bfz_buffer_add(lines, line);
    bfz_buffer_add_byte(lines, '\n');
}

static bool has_line(struct bfz_bytes lines, struct bfz_bytes wanted)
{
    for (struct bfz_bytes line; bfz_take_line(&lines, &line);) {
        if (bfz_bytes_equal(line, wanted))
            return true;
    }
    return false;
}

/* Releases `lines`. */
static void set_lines(struct bfz_store *store, const char *key, struct bfz_buffer *lines)
{
    if (lines->failed)
        bfz_fail_memory(&store->error);
    bfz_store_set_text(store, key, bfz_buffer_bytes(lines));
    bfz_buffer_release(lines);
}

static void add_to_all(struct bfz_store *store, struct bfz_bytes lines)
{
    struct bfz_buffer all = {0};
    bfz_buffer_add_text(&all, bfz_store_text(store, keys[BFZ_ALL_ASSIGNMENTS]));
    for (struct bfz_bytes line; bfz_take_line(&lines, &line);) {
        if (!has_line(bfz_buffer_bytes(&all), line))
            add_line(&all, line);
    }
    set_lines(store, keys[BFZ_ALL_ASSIGNMENTS], &all);
}

/* Releases `lines`. */
static void set_latest(struct bfz_store *store, struct bfz_buffer *lines)
{
    add_to_all(store, bfz_buffer_bytes(lines));
    set_lines(store, keys[BFZ_LATEST_ASSIGNMENTS], lines);
}

void bfz_store_set_assignments(struct bfz_store *store, const struct bfz_buffer *assignments)
{
    struct bfz_buffer lines = {0};
    BFZ_EACH (const char *, assignment, *assignments) {
        bfz_buffer_add_text(&lines, LINE_START);
        bfz_buffer_add_hex(&lines, bfz_bytes_from_text(*assignment));
        bfz_buffer_add_byte(&lines, '\n');
    }
    set_latest(store, &lines);
}

bool bfz_stores_assign_alike(struct bfz_store *a, struct bfz_store *b)
{
    const char *key = keys[BFZ_LATEST_ASSIGNMENTS];
    return strcmp(bfz_store_text(a, key), bfz_store_text(b, key)) == 0;
}

void bfz_store_join_assignments(struct bfz_store *into, struct bfz_store *from)
{
    add_to_all(into, bfz_bytes_from_text(bfz_store_text(from, keys[BFZ_ALL_ASSIGNMENTS])));
}

void bfz_store_migrate_assignments(struct bfz_store *store)
{
    struct bfz_buffer assignments = {0};
    struct bfz_buffer others = {0};
    for (struct bfz_bytes rest = bfz_bytes_from_text(bfz_store_text(store, "options")), line;
         bfz_take_line(&rest, &line);)
        add_line(bfz_bytes_start_with(line, LINE_START) ? &assignments : &others, line);
    set_lines(store, "options", &others);
    set_latest(store, &assignments);
}
