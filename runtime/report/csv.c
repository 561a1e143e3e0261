#include "report/csv.h"

#include <time.h>

/* A spreadsheet takes a cell that starts with one of =+-@ for a formula, so an apostrophe goes before it. */
static void add_cell(struct bfz_buffer *out, struct bfz_bytes text)
{
    bfz_buffer_add_text(out, text.length && strchr("=+-@ ", text.data[0]) ? ",\"'" : ",\"");
    for (size_t quote; (quote = bfz_bytes_find(text, bfz_bytes_from_text("\""))) != BFZ_NOT_FOUND;
         text = bfz_bytes_slice(text, quote + 1, SIZE_MAX)) {
        bfz_text_safe(out, bfz_bytes_slice(text, 0, quote + 1), NULL);
        bfz_buffer_add_byte(out, '"');
    }
    bfz_text_safe(out, text, NULL);
    bfz_buffer_add_byte(out, '"');
}

/* Each message is 0x and its hex, so that it is never read as a number. */
static void add_traffic_cell(struct bfz_buffer *out, const struct bfz_dialogue *dialogue, enum bfz_direction direction)
{
    enum { LONGEST_CELL = 32000 };
    size_t start = out->length + 1;
    bfz_buffer_add_byte(out, ',');
    for (size_t i = 0; i < bfz_dialogue_count(dialogue) && out->length - start <= LONGEST_CELL; i++) {
        const struct bfz_message *message = bfz_dialogue_message(dialogue, i);
        if (message->direction == direction) {
            bfz_buffer_add_text(out, out->length > start ? " 0x" : "0x");
            bfz_buffer_add_hex(out, bfz_bytes_slice(bfz_message_bytes(dialogue, message), 0, LONGEST_CELL));
        }
    }
    if (!out->failed && out->length - start > LONGEST_CELL) {
        out->length = start + LONGEST_CELL;
        bfz_buffer_add_text(out, "...");
    }
}

struct table {
    struct bfz_export *export;
    /* The latest rows' seconds as text, by the second. In the spread order, neighbours ran at different times. */
    struct stamp {
        time_t second;
        char text[sizeof ",9999-12-31T23:59:59."];
    } stamps[256];
};

static void add_time_cell(struct table *table, int64_t time_ms)
{
    time_t second = (time_t)(time_ms / 1000);
    struct stamp *stamp = &table->stamps[(size_t)second % BFZ_COUNT_OF(table->stamps)];
    struct tm parts = {0};
    if (stamp->second != second || !*stamp->text) {
        gmtime_r(&second, &parts);
        strftime(stamp->text, sizeof stamp->text, ",%Y-%m-%dT%H:%M:%S.", &parts);
        stamp->second = second;
    }
    const uint8_t rest[] = {'0' + time_ms / 100 % 10, '0' + time_ms / 10 % 10, '0' + time_ms % 10, 'Z'};
    bfz_buffer_add_text(&table->export->text, stamp->text);
    bfz_buffer_append(&table->export->text, rest, sizeof rest);
}

static bool add_row(struct bfz_dialogue *dialogue, void *data)
{
    struct table *table = data;
    struct bfz_buffer *out = &table->export->text;
    bfz_buffer_add_decimal(out, dialogue->number);
    add_cell(out, bfz_buffer_bytes(&dialogue->id));
    bfz_buffer_add_byte(out, ',');
    bfz_buffer_add_text(out, bfz_outcome_names[dialogue->outcome]);
    add_time_cell(table, dialogue->time_ms);
    add_traffic_cell(out, dialogue, BFZ_SENT);
    add_traffic_cell(out, dialogue, BFZ_RECEIVED);
    bfz_buffer_add_text(out, "\r\n");
    return bfz_export_flush(table->export);
}

void bfz_export_csv(struct bfz_export *export)
{
    bfz_buffer_add_text(&export->text, "index,case_id,outcome,time,sent_hex,received_hex\r\n");
    bfz_store_visit_cases(export->store, false, add_row, &(struct table){.export = export});
}
