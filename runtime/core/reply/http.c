#include "core/reply/http.h"

#include <ctype.h>
#include <strings.h>

#include "core/basics/integer.h"

struct head {
    unsigned status;
    bool chunked, sized;
    uint64_t body_length;
};

/* Takes a line from `at`, without its line end. */
static bool take_line(struct bfz_bytes bytes, size_t *at, struct bfz_bytes *line)
{
    struct bfz_bytes rest = bfz_bytes_slice(bytes, *at, SIZE_MAX);
    size_t length = bfz_bytes_find(rest, bfz_bytes_from_text("\n"));
    if (length >= rest.length)
        return false;
    *at += length + 1;
    *line = bfz_bytes_of(rest.data, length - (length > 0 && rest.data[length - 1] == '\r'));
    return true;
}

static bool leading_number(struct bfz_bytes text, enum bfz_format format, uint64_t *out)
{
    while (text.length && isblank(text.data[0]))
        text = bfz_bytes_slice(text, 1, SIZE_MAX);
    struct bfz_number number = {0};
    size_t length;
    bool read = bfz_integer_read(&(struct bfz_node){.format = format}, text, true, &number, &length) == BFZ_READ_DONE;
    *out = number.bits;
    return read;
}

static bool is_header(struct bfz_bytes line, const char *name, struct bfz_bytes *value)
{
    *value = bfz_bytes_slice(line, strlen(name), SIZE_MAX);
    return line.length >= strlen(name) && strncasecmp((const char *)line.data, name, strlen(name)) == 0;
}

static bool ends_in_chunked(struct bfz_bytes value)
{
    while (value.length && isblank(value.data[value.length - 1]))
        value.length--;
    size_t length = strlen("chunked");
    return value.length >= length &&
           strncasecmp((const char *)value.data + value.length - length, "chunked", length) == 0;
}

static bool take_head(struct bfz_bytes bytes, size_t *at, struct head *head)
{
    struct bfz_bytes line;
    struct bfz_bytes value;
    uint64_t status = 0;
    if (!take_line(bytes, at, &line))
        return false;
    leading_number(bfz_bytes_slice(line, strlen("HTTP/1.1"), SIZE_MAX), BFZ_DECIMAL, &status);
    *head = (struct head){.status = (unsigned)status};
    while (take_line(bytes, at, &line)) {
        if (line.length == 0)
            return true;
        if (is_header(line, "content-length:", &value))
            head->sized = leading_number(value, BFZ_DECIMAL, &head->body_length);
        else if (is_header(line, "transfer-encoding:", &value))
            head->chunked = ends_in_chunked(value);
    }
    return false;
}

static bool take_chunks(struct bfz_bytes bytes, size_t *at, size_t *needed)
{
    struct bfz_bytes line;
    for (uint64_t size = 1; size > 0;) {
        if (!take_line(bytes, at, &line))
            return false;
        if (!leading_number(line, BFZ_HEX, &size)) {
            *at = bytes.length;
            return true;
        }
        if (size > bytes.length - *at) {
            *needed = (size_t)BFZ_MIN(bfz_count_add(*at, size), SIZE_MAX);
            return false;
        }
        *at += size;
        if (size > 0 && !take_line(bytes, at, &line))
            return false;
    }
    while (take_line(bytes, at, &line)) {
        if (line.length == 0)
            return true;
    }
    return false;
}

bool bfz_http_frame(const struct bfz_arrival *arrival, size_t *length, size_t *needed)
{
    struct bfz_bytes bytes = arrival->bytes;
    struct head head;
    *length = 0;
    do {
        struct bfz_bytes start = bfz_bytes_slice(bytes, *length, strlen("HTTP/"));
        if (!bfz_bytes_equal(start, bfz_bytes_of("HTTP/", start.length))) {
            *length = bytes.length;
            return true;
        }
        if (!take_head(bytes, length, &head))
            return false;
    } while (head.status / 100 == 1 && head.status != 101);

    if (head.status == 101 || head.status == 204 || head.status == 304 ||
        bfz_bytes_start_with(arrival->request, "HEAD "))
        return true;
    if (head.chunked)
        return take_chunks(bytes, length, needed);
    if (!head.sized) {
        *length = bytes.length;
        return arrival->closed || arrival->is_datagram;
    }
    *needed = *length = (size_t)BFZ_MIN(bfz_count_add(*length, head.body_length), SIZE_MAX);
    return *length <= bytes.length;
}
