#include "report/table.h"

#include "report/tested.h"
#include "report/text.h"

enum column { REQUEST, RUN, NOT_RUN, AS_VALID, TIME, REPLIES, COLUMN_COUNT };

static const struct {
    const char *title;
    bool is_number;
} columns[COLUMN_COUNT] = {
    [REQUEST] = {"request", false},  [RUN] = {"run", true},   [NOT_RUN] = {"not run", false},
    [AS_VALID] = {"as valid", true}, [TIME] = {"time", true}, [REPLIES] = {"commonest replies", false},
};

/* Only all is 100%, and only none is 0%. */
static void add_share(struct bfz_buffer *out, uint64_t part, uint64_t whole)
{
    double percent = 100 * (double)part / (double)whole;
    if (part > 0 && percent < 1)
        bfz_buffer_add_text(out, "<1%");
    else
        bfz_buffer_printf(out, "%.0f%%", part < whole ? BFZ_MIN(percent, 99) : 100);
}

/* `start` is where the cell begins in `out`. */
static void add_reason(struct bfz_buffer *out, size_t start, uint64_t cases, const char *name)
{
    if (cases == 0)
        return;
    if (out->length > start)
        bfz_buffer_add_text(out, ", ");
    bfz_text_count(out, cases);
    bfz_buffer_add_byte(out, ' ');
    bfz_text_fill_in(out, name, "_", " ");
}

static void add_not_run(struct bfz_buffer *out, const struct bfz_tested_request *request)
{
    size_t start = out->length;
    for (int reason = 0; reason < BFZ_SHORT_REASON_COUNT; reason++)
        add_reason(out, start, request->not_run_for[reason], bfz_shortfall_names[reason]);
    add_reason(out, start, request->blocked, "blocked");
}

static void add_replies(struct bfz_buffer *out, const struct bfz_tested_request *request)
{
    for (size_t i = 0; i < BFZ_COMMONEST_REPLIES && request->replies[i].cases; i++) {
        bfz_buffer_add_text(out, i ? ", " : "");
        add_share(out, request->replies[i].cases, BFZ_MAX(request->run, request->replies[i].cases));
        bfz_buffer_add_byte(out, ' ');
        bfz_text_safe(out, request->replies[i].kind, NULL);
    }
}

/* Replaces the contents of `cell`. With no request it is the title. */
static void make_cell(struct bfz_buffer *cell, const struct bfz_tested_request *request, enum column column)
{
    cell->length = 0;
    if (!request)
        bfz_buffer_add_text(cell, columns[column].title);
    else if (column == REQUEST)
        bfz_text_safe(cell, request->name, NULL);
    else if (column == RUN)
        bfz_text_count(cell, request->run);
    else if (column == NOT_RUN)
        add_not_run(cell, request);
    else if (column == AS_VALID && request->compared)
        add_share(cell, request->as_valid, request->compared);
    else if (column == TIME && request->duration_us)
        bfz_text_time(cell, request->duration_us / 1000);
    else if (column == REPLIES)
        add_replies(cell, request);
    if (cell->length == 0)
        bfz_buffer_add_byte(cell, '-');
}

static void add_row(struct bfz_buffer *out, struct bfz_buffer *cell, const struct bfz_tested_request *request,
                    const int widths[COLUMN_COUNT])
{
    for (int column = 0; column < COLUMN_COUNT; column++) {
        make_cell(cell, request, column);
        if (column == COLUMN_COUNT - 1)
            bfz_buffer_printf(out, "%s\n", bfz_buffer_text(cell));
        else
            bfz_buffer_printf(out, columns[column].is_number ? "%*s  " : "%-*s  ", widths[column],
                              bfz_buffer_text(cell));
    }
}

static void add_rows(struct bfz_buffer *out, const struct bfz_tested *tested)
{
    enum { WIDEST = 40 };
    struct bfz_buffer cell = {0};
    int widths[COLUMN_COUNT];
    for (int column = 0; column < COLUMN_COUNT; column++) {
        size_t width = strlen(columns[column].title);
        BFZ_EACH (const struct bfz_tested_request, request, tested->requests) {
            make_cell(&cell, request, column);
            width = BFZ_MAX(width, cell.length);
        }
        widths[column] = (int)BFZ_MIN(width, WIDEST);
    }
    add_row(out, &cell, NULL, widths);
    BFZ_EACH (const struct bfz_tested_request, request, tested->requests)
        add_row(out, &cell, request, widths);
    if (cell.failed)
        out->failed = true;
    bfz_buffer_release(&cell);
}

static void add_refusals(struct bfz_buffer *out, const struct bfz_tested *tested)
{
    enum { MOST_SHOWN = 5 };
    size_t count = BFZ_LENGTH(struct bfz_refusal, tested->refusals);
    for (size_t i = 0; i < BFZ_MIN(count, MOST_SHOWN); i++) {
        const struct bfz_refusal *refusal = BFZ_AT(struct bfz_refusal, tested->refusals, i);
        bfz_buffer_add_text(out, "Mostly refused: ");
        bfz_text_count(out, refusal->reply.cases);
        bfz_buffer_add_text(out, " of ");
        bfz_text_count(out, refusal->run);
        bfz_buffer_add_text(out, " cases of ");
        bfz_text_safe(out, refusal->subject, NULL);
        bfz_buffer_add_text(out, " drew ");
        bfz_text_safe(out, refusal->reply.kind, NULL);
        bfz_buffer_add_byte(out, '\n');
    }
    if (count > MOST_SHOWN)
        bfz_buffer_printf(out, "Mostly refused: %zu more; 'report --json' has all\n", count - MOST_SHOWN);
}

void bfz_text_table(struct bfz_buffer *out, struct bfz_store *store)
{
    struct bfz_tested tested = bfz_tested_read(store);
    if (tested.requests.length) {
        bfz_buffer_add_byte(out, '\n');
        add_rows(out, &tested);
        add_refusals(out, &tested);
    }
    bfz_tested_release(&tested);
}
