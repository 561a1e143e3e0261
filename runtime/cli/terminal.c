#include "cli/terminal.h"

#include <errno.h>
#include <stdio.h>

#include "core/basics/text.h"

void bfz_say(void *unused, const char *text)
{
    struct bfz_buffer safe = {0};
    size_t plain = 0;
    (void)unused;
    while (text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    /* Most messages need no escaping, and so get out even with no memory left. */
    if (!text[plain]) {
        fprintf(stderr, "bfz: %s\n", text);
        return;
    }
    bfz_text_safe(&safe, bfz_bytes_from_text(text), "");
    const char *lines = bfz_buffer_text(&safe);
    fprintf(stderr, "bfz: %s", safe.failed ? "out of memory\n" : lines);
    bfz_buffer_release(&safe);
}

void bfz_sayf(const char *format, ...)
{
    char text[2 * sizeof(struct bfz_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    bfz_say(NULL, text);
}

bool bfz_print(struct bfz_buffer *text, struct bfz_error *error)
{
    size_t length = text->length;
    text->length = 0;
    if (text->failed)
        return bfz_fail_memory(error);
    return length == 0 || (fwrite(text->data, 1, length, stdout) == length && fflush(stdout) == 0) ||
           bfz_fail(error, "cannot write to standard output: %s", strerror(errno));
}
