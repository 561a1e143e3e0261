#include "cli/progress.h"

#include "cli/terminal.h"
#include "platform/terminal.h"
#include "report/text.h"

enum { PIPE_INTERVAL_US = 5000000, RATE_INTERVAL_US = 1000000 };

void bfz_display_init(struct bfz_display *display, uint64_t duration_ms)
{
    *display = (struct bfz_display){.is_terminal = bfz_is_terminal(stderr), .duration_ms = duration_ms};
}

void bfz_display_clear(struct bfz_display *display)
{
    if (display->has_line)
        fputs("\r\033[K", stderr);
    display->has_line = false;
}

void bfz_display_notice(void *display, const char *text)
{
    bfz_display_clear(display);
    bfz_say(NULL, text);
}

static void measure_rate(struct bfz_display *display, const struct bfz_progress *progress)
{
    int64_t span_us = progress->elapsed_us - display->measured_us;
    uint64_t cases = progress->cases - progress->earlier_cases;
    if (span_us > 0 && (span_us >= RATE_INTERVAL_US || display->measured_us == 0))
        display->rate = (double)(cases - display->measured_cases) * 1e6 / (double)span_us;
    if (span_us >= RATE_INTERVAL_US) {
        display->measured_us = progress->elapsed_us;
        display->measured_cases = cases;
    }
}

static void add_time_left(struct bfz_buffer *line, const struct bfz_display *display,
                          const struct bfz_progress *progress)
{
    const double year_ms = 365.0 * 24 * 3600 * 1000;
    uint64_t cases = progress->cases - progress->earlier_cases;
    double left_ms = cases ? (double)progress->left * (double)progress->elapsed_us / 1000 / (double)cases : year_ms;
    if (display->duration_ms != BFZ_UNLIMITED)
        left_ms = BFZ_MIN(left_ms, BFZ_MAX((double)display->duration_ms - (double)progress->elapsed_us / 1000, 0));
    if (left_ms < year_ms) {
        bfz_buffer_add_text(line, ", ");
        bfz_text_time(line, (uint64_t)left_ms);
        bfz_buffer_add_text(line, " left");
    }
}

/* Text in the last column would make some terminals start a new line. */
static int line_width(void)
{
    enum { USUAL_COLUMNS = 80 };
    unsigned columns = bfz_terminal_columns(stderr);
    return (columns ? (int)columns : USUAL_COLUMNS) - 1;
}

void bfz_display_progress(void *data, const struct bfz_progress *progress)
{
    struct bfz_display *display = data;
    struct bfz_buffer line = {0};
    measure_rate(display, progress);
    if (!display->is_terminal && progress->elapsed_us - display->shown_us < PIPE_INTERVAL_US)
        return;
    display->shown_us = progress->elapsed_us;
    bfz_text_count(&line, progress->cases);
    bfz_buffer_add_text(&line, " cases, ");
    bfz_text_count(&line, (uint64_t)display->rate);
    bfz_buffer_add_text(&line, "/s");
    add_time_left(&line, display, progress);
    if (display->feedback)
        bfz_buffer_printf(&line, ", %llu %s", (unsigned long long)progress->features,
                          bfz_feedback_unit(display->feedback));
    bfz_buffer_printf(&line, ", %llu finding%s%s%s", (unsigned long long)progress->findings,
                      progress->findings == 1 ? "" : "s", progress->activity ? "; " : "",
                      progress->activity ? progress->activity : "");
    display->has_line = display->is_terminal;
    if (display->is_terminal)
        fprintf(stderr, "\r%.*s\033[K", line_width(), bfz_buffer_text(&line));
    else
        bfz_say(NULL, bfz_buffer_text(&line));
    bfz_buffer_release(&line);
}
