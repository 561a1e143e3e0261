#include "report/text.h"

#include <ctype.h>

#include "record/state.h"

#define TEXT(buffer) bfz_buffer_bytes(&(buffer))

void bfz_text_count(struct bfz_buffer *out, uint64_t count)
{
    if (count >= 1000)
        bfz_text_count(out, count / 1000);
    bfz_buffer_printf(out, count >= 1000 ? ",%03u" : "%u", (unsigned)(count % 1000));
}

void bfz_text_time(struct bfz_buffer *out, uint64_t ms)
{
    unsigned long long seconds = ms / 1000;
    if (ms < 1000)
        bfz_buffer_printf(out, "%ums", (unsigned)ms);
    else if (seconds < 60)
        bfz_buffer_printf(out, "%.1fs", (double)ms / 1000);
    else if (seconds < 3600)
        bfz_buffer_printf(out, "%llum%02llus", seconds / 60, seconds % 60);
    else
        bfz_buffer_printf(out, "%lluh%02llum", seconds / 3600, seconds / 60 % 60);
}

const char *bfz_feedback_unit(const char *mode)
{
    return strcmp(mode, "coverage") == 0 ? "edges" : "kinds of reply";
}

static bool looks_binary(struct bfz_bytes bytes)
{
    size_t others = 0;
    bytes = bfz_bytes_slice(bytes, 0, 64);
    for (size_t i = 0; i < bytes.length; i++)
        others += bytes.data[i] >= 0x80 || (!isprint(bytes.data[i]) && !isspace(bytes.data[i]));
    return others * 3 > bytes.length;
}

static void add_literal(struct bfz_buffer *out, struct bfz_bytes bytes, bool as_hex)
{
    bfz_buffer_add_text(out, as_hex ? " x\"" : " \"");
    if (as_hex)
        bfz_buffer_add_hex(out, bytes);
    else
        bfz_buffer_add_escaped(out, bytes);
    bfz_buffer_add_byte(out, '"');
}

/* Bytes as literals, with a long row of one byte as "A" x300, and with the middle left out of what is still long. */
static void add_shortened(struct bfz_buffer *out, struct bfz_bytes bytes)
{
    enum { LONG_ROW = 24, HEAD = 160, TAIL = 40, MOST_ROWS = 4 };
    bool as_hex = looks_binary(bytes);
    size_t start = 0;
    for (size_t at = 0, rows = 0; at <= bytes.length;) {
        size_t row = 1;
        while (at + row < bytes.length && bytes.data[at + row] == bytes.data[at])
            row++;
        if (at < bytes.length && (row < LONG_ROW || rows == MOST_ROWS)) {
            at += row;
            continue;
        }
        bool is_long = at - start > HEAD + TAIL + LONG_ROW;
        if (at > start || bytes.length == 0)
            add_literal(out, bfz_bytes_slice(bytes, start, is_long ? HEAD : at - start), as_hex);
        if (is_long) {
            bfz_buffer_add_text(out, " ...");
            add_literal(out, bfz_bytes_slice(bytes, at - TAIL, TAIL), as_hex);
        }
        if (at < bytes.length) {
            add_literal(out, bfz_bytes_slice(bytes, at, 1), as_hex);
            bfz_buffer_printf(out, "*%zu", row);
            rows++;
        }
        at += row;
        start = at;
    }
    if (bytes.length >= LONG_ROW)
        bfz_buffer_printf(out, " (%zu bytes)", bytes.length);
}

void bfz_text_messages(struct bfz_buffer *out, const struct bfz_dialogue *dialogue, const char *indent, bool in_full)
{
    enum { MOST_SHOWN = 24 };
    static const char *const marks[] = {[BFZ_SENT] = ">", [BFZ_RECEIVED] = "<", [BFZ_NOTE] = "! "};
    static const char *const endings[] = {"", ", then closed without reading", ", then reset the connection"};
    size_t count = bfz_dialogue_count(dialogue);
    for (size_t i = 0; i < count; i++) {
        if (!in_full && i == MOST_SHOWN / 2 && count > MOST_SHOWN + 1) {
            bfz_buffer_printf(out, "%s  ... %zu more messages\n", indent, count - MOST_SHOWN);
            i = count - MOST_SHOWN / 2;
        }
        const struct bfz_message *message = bfz_dialogue_message(dialogue, i);
        struct bfz_bytes bytes = bfz_message_bytes(dialogue, message);
        bfz_buffer_printf(out, "%s%s", indent, marks[message->direction]);
        if (message->direction == BFZ_NOTE)
            bfz_text_safe(out, bytes, NULL);
        else if (in_full)
            add_literal(out, bytes, looks_binary(bytes));
        else
            add_shortened(out, bytes);
        if (message->delivery.split_at)
            bfz_buffer_printf(out, ", with a pause after byte %zu", message->delivery.split_at);
        bfz_buffer_printf(out, "%s\n", endings[message->delivery.ending]);
    }
}

void bfz_text_case(struct bfz_buffer *out, const struct bfz_dialogue *dialogue, bool in_full)
{
    bfz_buffer_add_text(out, "case ");
    bfz_buffer_add_decimal(out, dialogue->number);
    bfz_buffer_add_text(out, "  ");
    bfz_text_safe(out, TEXT(dialogue->id), NULL);
    bfz_buffer_add_text(out, "  ");
    bfz_buffer_add_text(out, bfz_outcome_names[dialogue->outcome]);
    bfz_buffer_add_byte(out, '\n');
    bfz_text_messages(out, dialogue, "  ", in_full);
}

void bfz_text_replay_command(struct bfz_buffer *out, struct bfz_store *store, const struct bfz_finding *finding,
                             const struct bfz_whereabouts *where)
{
    /* A command in a record is shown, and never run unless the user gives it. */
    static const char *const options[][2] = {{"target_cmd", " --target-cmd "}, {"monitor_cmd", " --monitor-cmd "}};
    bfz_buffer_printf(out, "%s replay ", where->program);
    bfz_text_shell_word(out, bfz_bytes_from_text(where->record));
    bfz_buffer_add_text(out, " --id ");
    bfz_text_shell_word(out, TEXT(finding->case_id));
    if (!bfz_store_number(store, "target_is_local")) {
        const char *target = bfz_store_text(store, "target");
        bfz_buffer_add_text(out, " --target ");
        bfz_text_shell_word(out, bfz_bytes_from_text(*target ? target : "HOST:PORT"));
    }
    for (size_t i = 0; i < BFZ_COUNT_OF(options); i++) {
        const char *command = bfz_store_text(store, options[i][0]);
        if (*command) {
            bfz_buffer_add_text(out, options[i][1]);
            bfz_text_shell_word(out, bfz_bytes_from_text(command));
        }
    }
}

/* Adds up to `most` lines of `text`: its last ones, unless a sanitizer's report starts earlier. */
static void add_lines(struct bfz_buffer *out, const char *heading, struct bfz_bytes text, size_t most)
{
    enum { LONGEST_LINE = 200 };
    struct bfz_bytes line;
    size_t report = bfz_bytes_find(text, bfz_bytes_from_text("Sanitizer: "));
    size_t count = 0;
    size_t first = SIZE_MAX;
    for (struct bfz_bytes rest = text; bfz_take_line(&rest, &line); count++)
        first = report != BFZ_NOT_FOUND && line.data <= text.data + report ? count : first;
    first = BFZ_MIN(first, count - BFZ_MIN(count, most));
    bfz_buffer_add_text(out, count ? heading : "");
    for (size_t i = 0; i < first + most && bfz_take_line(&text, &line); i++) {
        if (i >= first)
            bfz_text_safe(out, bfz_bytes_slice(line, 0, LONGEST_LINE), "      ");
    }
    if (count > most)
        bfz_buffer_printf(out, "      (%zu of %zu lines; 'report --json' has all)\n", most, count);
}

void bfz_text_output(struct bfz_buffer *out, struct bfz_bytes output)
{
    enum { MOST_OUTPUT = 8 };
    add_lines(out, "    output:\n", output, MOST_OUTPUT);
}

void bfz_text_finding(struct bfz_buffer *out, const struct bfz_finding *finding)
{
    enum { MOST_DIALOGUES = 6, MOST_SUSPECTS = 20 };
    size_t count = bfz_finding_case_count(finding);
    bfz_buffer_printf(out, "    case %llu: ", (unsigned long long)finding->number);
    bfz_text_safe(out, TEXT(finding->case_id), NULL);
    bfz_buffer_add_byte(out, '\n');
    bfz_text_safe(out, TEXT(finding->note), "    ");
    for (size_t i = 0; i < BFZ_MIN(count, MOST_DIALOGUES); i++) {
        if (count > 1)
            bfz_buffer_printf(out, "    connection %zu of %zu:\n", i + 1, count);
        bfz_text_messages(out, bfz_finding_dialogue(finding, i), "      ", false);
    }
    add_lines(out, "    suspects:\n", TEXT(finding->suspects), MOST_SUSPECTS);
    bfz_text_output(out, TEXT(finding->output));
}

static void add_counted(struct bfz_buffer *out, const char *before, int64_t count, const char *after)
{
    if (count > 0) {
        bfz_buffer_add_text(out, before);
        bfz_text_count(out, (uint64_t)count);
        bfz_buffer_add_text(out, after);
    }
}

void bfz_text_summary(struct bfz_buffer *out, struct bfz_store *store)
{
    uint64_t counts[BFZ_OUTCOME_COUNT];
    uint64_t cases = bfz_store_count_outcomes(store, counts);
    unsigned long long findings = bfz_store_count_findings(store);
    int64_t elapsed_ms = bfz_store_number(store, "elapsed_ms");
    bfz_buffer_printf(out, "%llu finding%s in ", findings, findings == 1 ? "" : "s");
    bfz_text_count(out, cases);
    bfz_buffer_add_text(out, cases == 1 ? " case" : " cases");
    if (elapsed_ms > 0) {
        bfz_buffer_add_text(out, " and ");
        bfz_text_time(out, (uint64_t)elapsed_ms);
    }
    const char *separator = ": ";
    for (int i = 0; i < BFZ_OUTCOME_COUNT; i++) {
        add_counted(out, separator, (int64_t)counts[i], " ");
        bfz_buffer_add_text(out, counts[i] ? bfz_outcome_names[i] : "");
        separator = counts[i] ? ", " : separator;
    }
    bfz_buffer_add_byte(out, '\n');
    uint64_t reached;
    uint64_t kept = bfz_store_count_corpus(store, &reached);
    if (kept)
        bfz_buffer_printf(out, "Feedback: %llu %s, and a corpus of %llu\n", (unsigned long long)reached,
                          bfz_feedback_unit(bfz_store_text(store, "feedback")), (unsigned long long)kept);
    add_counted(out, "Not run: ", bfz_store_number(store, "skipped"),
                " skipped, being too large, off the wire or not for this path or transport\n");
    add_counted(out, "Not run: ", bfz_store_number(store, "put_off"),
                " put off, because cases like them crash or stall the target\n");
    add_counted(out, "Not run: ", bfz_store_number(store, "dropped"), " dropped by a crash threshold\n");
    const char *why_left = bfz_state_words[bfz_store_state(store)].why_left;
    if (why_left)
        bfz_buffer_printf(out, "Not run: the remaining cases, because %s\n", why_left);
}

void bfz_text_report(struct bfz_buffer *out, struct bfz_store *store, const struct bfz_whereabouts *where)
{
    struct bfz_finding finding = {0};
    size_t count = 0;
    while (bfz_store_next_finding(store, &finding)) {
        bfz_buffer_printf(out, "%2zu. %s: ", ++count, bfz_finding_kind_names[finding.kind]);
        bfz_text_safe(out, TEXT(finding.signature), NULL);
        bfz_buffer_printf(out, " (%s, seen ", finding.confirmed ? "confirmed" : "unconfirmed");
        bfz_text_count(out, finding.times_seen);
        bfz_buffer_add_text(out, finding.times_seen == 1 ? " time)\n" : " times)\n");
        bfz_text_finding(out, &finding);
        bfz_buffer_add_text(out, "    replay: ");
        bfz_text_replay_command(out, store, &finding, where);
        bfz_buffer_add_text(out, "\n\n");
    }
    bfz_text_summary(out, store);
}
