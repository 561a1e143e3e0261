/* The exports that are text. */
#include "report/export.h"

#include <time.h>

#include "platform/files.h"
#include "record/objects.h"
#include "record/state.h"

static void write_out(struct bfz_export *export)
{
    if (export->text.length && !export->text.failed)
        fwrite(export->text.data, 1, export->text.length, export->file);
    export->text.length = 0;
}

bool bfz_export_flush(struct bfz_export *export)
{
    enum { FLUSH_BYTES = 64 << 10 };
    if (export->text.length < FLUSH_BYTES)
        return !export->text.failed;
    write_out(export);
    return !export->text.failed && !ferror(export->file);
}

bool bfz_export_file(bfz_exporter *exporter, struct bfz_export export, const char *path, struct bfz_error *error)
{
    struct bfz_draft draft;
    if (!bfz_draft_open(&draft, path, error))
        return false;
    export.file = draft.file;
    bfz_store_hold(export.store);
    exporter(&export);
    bool is_whole = bfz_store_commit(export.store, false, error) && (!export.text.failed || bfz_fail_memory(error));
    if (is_whole)
        write_out(&export);
    bfz_buffer_release(&export.text);
    return bfz_draft_close(&draft, is_whole, error);
}

void bfz_export_text(struct bfz_export *export)
{
    bfz_text_report(&export->text, export->store, &export->where);
}

static bool dump_case(struct bfz_dialogue *dialogue, void *export)
{
    bfz_text_case(&((struct bfz_export *)export)->text, dialogue, true);
    return bfz_export_flush(export);
}

void bfz_export_dump(struct bfz_export *export)
{
    bfz_store_visit_cases(export->store, false, dump_case, export);
}

/* The findings are written one by one, since each may be megabytes. */
void bfz_export_json(struct bfz_export *export)
{
    struct bfz_buffer *out = &export->text;
    uint64_t counts[BFZ_OUTCOME_COUNT];
    json_t *outcomes = json_object();
    bfz_buffer_printf(out, "{\"cases\":%lld,\"outcomes\":", (long long)bfz_store_count_outcomes(export->store, counts));
    for (int i = 0; i < BFZ_OUTCOME_COUNT; i++) {
        if (counts[i])
            json_object_set_new(outcomes, bfz_outcome_names[i], json_integer((json_int_t)counts[i]));
    }
    bfz_json_write(out, outcomes);
    bfz_buffer_add_text(out, ",\"findings\":[");
    const char *separator = "";
    for (struct bfz_finding finding = {0}; bfz_store_next_finding(export->store, &finding); separator = ",") {
        bfz_buffer_add_text(out, separator);
        bfz_json_write(out, bfz_json_finding(&finding));
        bfz_export_flush(export);
    }
    bfz_buffer_add_text(out, "],\"run\":");
    bfz_json_write(out, bfz_json_facts(export->store));
    bfz_buffer_add_text(out, "}\n");
}

/* `text` must be what text.c makes, which has no character that XML forbids. */
static void add_xml(struct bfz_buffer *out, struct bfz_buffer *text)
{
    for (size_t i = 0; i < text->length; i++) {
        if (strchr("<>&\"", text->data[i]))
            bfz_buffer_printf(out, "&#%d;", text->data[i]);
        else
            bfz_buffer_add_byte(out, text->data[i]);
    }
    out->failed |= text->failed;
    bfz_buffer_release(text);
}

static void add_attribute(struct bfz_buffer *out, const char *name, struct bfz_bytes value)
{
    struct bfz_buffer safe = {0};
    bfz_text_safe(&safe, value, NULL);
    bfz_buffer_printf(out, " %s=\"", name);
    add_xml(out, &safe);
    bfz_buffer_add_byte(out, '"');
}

static void begin_test(struct bfz_export *export, struct bfz_bytes name)
{
    struct bfz_buffer *out = &export->text;
    bfz_buffer_add_text(out, "    <testcase");
    add_attribute(out, "classname", bfz_bytes_from_text(bfz_store_text(export->store, "protocol")));
    add_attribute(out, "name", name);
    bfz_buffer_add_text(out, ">\n");
}

/* A failing test for each finding, and one for the run, which is an error if the run itself failed. */
void bfz_export_junit(struct bfz_export *export)
{
    struct bfz_buffer *out = &export->text;
    struct bfz_buffer text = {0};
    unsigned long long count = bfz_store_count_findings(export->store);
    bool has_failed = bfz_store_state(export->store) == BFZ_FAILED;
    bfz_buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    add_attribute(out, "name", bfz_bytes_from_text(bfz_store_text(export->store, "protocol")));
    bfz_buffer_printf(out, " tests=\"%llu\" failures=\"%llu\" errors=\"%d\" time=\"%.3f\">\n", count + 1, count,
                      has_failed, (double)bfz_store_number(export->store, "elapsed_ms") / 1000);
    for (struct bfz_finding finding = {0}; bfz_store_next_finding(export->store, &finding); bfz_export_flush(export)) {
        begin_test(export, bfz_buffer_bytes(&finding.signature));
        bfz_buffer_printf(out, "      <failure type=\"%s\"", bfz_finding_kind_names[finding.kind]);
        add_attribute(out, "message", bfz_buffer_bytes(&finding.signature));
        bfz_buffer_add_byte(out, '>');
        bfz_text_finding(&text, &finding);
        bfz_buffer_add_text(&text, "    replay: ");
        bfz_text_replay_command(&text, export->store, &finding, &export->where);
        add_xml(out, &text);
        bfz_buffer_add_text(out, "</failure>\n    </testcase>\n");
    }
    begin_test(export, bfz_bytes_from_text("run"));
    bfz_buffer_add_text(out, has_failed ? "      <error message=\"the run ended in an error\"/>\n      <system-out>"
                                        : "      <system-out>");
    bfz_text_summary(&text, export->store);
    add_xml(out, &text);
    bfz_buffer_add_text(out, "</system-out>\n    </testcase>\n  </testsuite>\n</testsuites>\n");
}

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
