#include "platform/tail.h"

#include "platform/sanitizer.h"

/* OVERLAP is more than any words that are looked for, which two pieces may share. */
enum { KEPT_BYTES = 16 << 10, REPORT_BYTES = 128 << 10, OVERLAP = 64 };

void bfz_tail_add(struct bfz_tail *tail, struct bfz_bytes piece)
{
    struct bfz_buffer *text = &tail->text;
    if (tail->report == BFZ_NO_REPORT && text->length > 2 * KEPT_BYTES) {
        memmove(text->data, text->data + text->length - KEPT_BYTES, KEPT_BYTES);
        text->length = KEPT_BYTES;
    }
    size_t fresh_at = text->length - BFZ_MIN(text->length, OVERLAP);
    bfz_buffer_add(text, piece);
    if (tail->report == BFZ_NO_REPORT) {
        size_t at = bfz_sanitizer_find_report(bfz_bytes_slice(bfz_buffer_bytes(text), fresh_at, SIZE_MAX));
        if (at == BFZ_NOT_FOUND)
            return;
        tail->report = BFZ_REPORTING;
        tail->report_at = fresh_at + at;
    }
    text->length = BFZ_MIN(text->length, tail->report_at + REPORT_BYTES);
    /* Where there is no room for the rest of a report, it is not waited for. */
    if (text->length == tail->report_at + REPORT_BYTES ||
        bfz_sanitizer_has_summary(
            bfz_bytes_slice(bfz_buffer_bytes(text), BFZ_MAX(fresh_at, tail->report_at), SIZE_MAX)))
        tail->report = BFZ_REPORTED;
}
