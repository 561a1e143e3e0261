#include "platform/sanitizer.h"

static struct bfz_bytes after(struct bfz_bytes text, const char *part)
{
    size_t at = bfz_bytes_find(text, bfz_bytes_from_text(part));
    return bfz_bytes_slice(text, at == BFZ_NOT_FOUND ? SIZE_MAX : at + strlen(part), SIZE_MAX);
}

static struct bfz_bytes before_any(struct bfz_bytes text, const char *characters)
{
    size_t length = 0;
    while (length < text.length && !strchr(characters, text.data[length]))
        length++;
    return bfz_bytes_slice(text, 0, length);
}

/* Reads the first stack, of lines such as "#1 0x4f2 in parse src/a.c:12:3" or "#1 0x4f2  (/bin/a+0x4f2)". */
static void read_stack(struct bfz_bytes report, struct bfz_stack *stack)
{
    bool has_begun = false;
    for (struct bfz_bytes line; bfz_take_line(&report, &line);) {
        struct bfz_bytes frame = after(after(after(line, "  #"), " 0x"), " ");
        if (frame.length == 0 && has_begun)
            return;
        has_begun |= frame.length > 0;
        frame = bfz_bytes_slice(frame, 0, bfz_bytes_find(frame, bfz_bytes_from_text(" (BuildId")));
        struct bfz_bytes location = frame;
        while (after(location, " ").length)
            location = after(location, " ");
        struct bfz_bytes function = bfz_bytes_start_with(frame, "in ")
                                        ? before_any(bfz_bytes_slice(frame, 3, SIZE_MAX), " (")
                                        : bfz_bytes_of(NULL, 0);
        location = before_any(bfz_bytes_slice(location, bfz_bytes_start_with(location, "("), SIZE_MAX), ")");
        if (frame.length && bfz_bytes_find(frame, bfz_bytes_from_text("<unknown module>")) == BFZ_NOT_FOUND)
            bfz_stack_add(stack, function, location, location);
    }
}

size_t bfz_sanitizer_find_report(struct bfz_bytes output)
{
    static const char *const starts[] = {"==ERROR: AddressSanitizer", "==WARNING: MemorySanitizer",
                                         "WARNING: ThreadSanitizer"};
    size_t first = BFZ_NOT_FOUND;
    /* A flood of output is searched only once. */
    if (bfz_bytes_find(output, bfz_bytes_from_text("Sanitizer")) == BFZ_NOT_FOUND)
        return first;
    for (size_t i = 0; i < BFZ_COUNT_OF(starts); i++) {
        size_t at = bfz_bytes_find(output, bfz_bytes_from_text(starts[i]));
        first = BFZ_MIN(first, at);
    }
    return first;
}

bool bfz_sanitizer_has_summary(struct bfz_bytes report)
{
    return bfz_bytes_find(report, bfz_bytes_from_text("SUMMARY: ")) != BFZ_NOT_FOUND;
}

bool bfz_sanitizer_read(struct bfz_bytes output, bool has_aborted, struct bfz_bytes *what, struct bfz_stack *stack)
{
    struct bfz_bytes report = bfz_bytes_slice(output, bfz_sanitizer_find_report(output), SIZE_MAX);
    if (report.length) {
        *what = before_any(after(after(report, "SUMMARY: "), "Sanitizer: "), " \r\n");
        *what = what->length ? *what : before_any(after(report, "Sanitizer: "), " :\r\n");
    } else if (has_aborted) {
        /* Only UBSan's last complaint can be the one that ended the target. */
        for (struct bfz_bytes rest = output; (rest = after(rest, ": runtime error: ")).length;)
            report = rest;
        *what = before_any(report, ":0123456789'\r\n");
    }
    if (report.length == 0)
        return false;
    while (what->length && what->data[what->length - 1] == ' ')
        what->length--;
    /* UBSan's words may begin with a number, and a report may be cut short. */
    if (what->length == 0)
        *what = bfz_bytes_from_text("a sanitizer's report");
    read_stack(report, stack);
    return true;
}
