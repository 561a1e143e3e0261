#include "core/basics/bytes.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

uint8_t *bfz_bytes_fill(uint8_t *out, size_t length, struct bfz_bytes pattern)
{
    if (length == 0)
        return out;
    if (pattern.length <= 1) {
        memset(out, pattern.length ? pattern.data[0] : 0, length);
    } else {
        memcpy(out, pattern.data, BFZ_MIN(length, pattern.length));
        bfz_bytes_repeat(out, pattern.length, length);
    }
    return out + length;
}

void bfz_bytes_repeat(uint8_t *out, size_t unit, size_t length)
{
    enum { CACHED_BYTES = 8192 };
    /* The source stops growing once it is long enough, so that it stays in the first-level cache. */
    for (size_t done = unit; unit > 0 && done < length;) {
        size_t step = BFZ_MIN(unit, length - done);
        memcpy(out + done, out, step);
        done += step;
        if (unit < CACHED_BYTES)
            unit = done;
    }
}

void bfz_bytes_reverse(uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length / 2; i++) {
        uint8_t byte = data[i];
        data[i] = data[length - 1 - i];
        data[length - 1 - i] = byte;
    }
}

int bfz_bytes_compare(struct bfz_bytes a, struct bfz_bytes b)
{
    size_t shared = BFZ_MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

bool bfz_bytes_equal(struct bfz_bytes a, struct bfz_bytes b)
{
    return a.length == b.length && bfz_bytes_compare(a, b) == 0;
}

bool bfz_bytes_start_with(struct bfz_bytes bytes, const char *prefix)
{
    struct bfz_bytes wanted = bfz_bytes_from_text(prefix);
    return bfz_bytes_equal(bfz_bytes_slice(bytes, 0, wanted.length), wanted);
}

size_t bfz_bytes_find(struct bfz_bytes bytes, struct bfz_bytes needle)
{
    if (bytes.length == 0 || needle.length == 0)
        return BFZ_NOT_FOUND;
    const uint8_t *found = memmem(bytes.data, bytes.length, needle.data, needle.length);
    return found ? (size_t)(found - bytes.data) : BFZ_NOT_FOUND;
}

uint64_t bfz_bytes_hash(uint64_t hash, struct bfz_bytes bytes)
{
    for (size_t i = 0; i < bytes.length; i++)
        hash = (hash ^ bytes.data[i]) * UINT64_C(0x100000001b3);
    return hash;
}

int bfz_hex_digit(int character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    character |= 0x20;
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

static bool grow(struct bfz_buffer *buffer, size_t length)
{
    uint8_t *data = NULL;
    size_t capacity = BFZ_MAX(BFZ_MAX(buffer->capacity * 2, buffer->length + length), 256);
    if (!buffer->failed && length <= SIZE_MAX / 4 - buffer->length)
        data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

uint8_t *bfz_buffer_extend(struct bfz_buffer *buffer, size_t length)
{
    if (length >= buffer->capacity - buffer->length && !grow(buffer, length))
        return NULL;
    buffer->length += length;
    return buffer->data + buffer->length - length;
}

bool bfz_buffer_append(struct bfz_buffer *buffer, const void *data, size_t length)
{
    uint8_t *out = bfz_buffer_extend(buffer, length);
    if (out)
        bfz_bytes_put(out, bfz_bytes_of(data, length));
    return out != NULL;
}

void bfz_buffer_release(struct bfz_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct bfz_buffer){0};
}

void bfz_buffer_add(struct bfz_buffer *buffer, struct bfz_bytes bytes)
{
    bfz_buffer_append(buffer, bytes.data, bytes.length);
}

void bfz_buffer_add_text(struct bfz_buffer *buffer, const char *text)
{
    bfz_buffer_append(buffer, text, strlen(text));
}

void bfz_buffer_add_byte(struct bfz_buffer *buffer, uint8_t byte)
{
    bfz_buffer_append(buffer, &byte, 1);
}

void bfz_buffer_add_decimal(struct bfz_buffer *buffer, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    bfz_buffer_append(buffer, digits + start, sizeof digits - start);
}

void bfz_buffer_add_hex(struct bfz_buffer *buffer, struct bfz_bytes bytes)
{
    uint8_t *restrict out = bfz_buffer_extend(buffer, bytes.length * 2);
    const uint8_t *restrict in = bytes.data;
    /* Arithmetic in place of a table, so that the compiler can vectorise it. */
    for (size_t i = 0; out && i < bytes.length; i++) {
        uint8_t high = in[i] >> 4;
        uint8_t low = in[i] & 15;
        out[2 * i] = (uint8_t)(high + (high > 9 ? 'a' - 10 : '0'));
        out[2 * i + 1] = (uint8_t)(low + (low > 9 ? 'a' - 10 : '0'));
    }
}

bool bfz_buffer_add_unhexed(struct bfz_buffer *buffer, struct bfz_bytes hex)
{
    for (size_t i = 0; i < hex.length; i++) {
        if (isspace(hex.data[i]))
            continue;
        int high = bfz_hex_digit(hex.data[i++]);
        int low = i < hex.length ? bfz_hex_digit(hex.data[i]) : -1;
        if (high < 0 || low < 0)
            return false;
        bfz_buffer_add_byte(buffer, (uint8_t)(high << 4 | low));
    }
    return true;
}

void bfz_buffer_add_escaped(struct bfz_buffer *buffer, struct bfz_bytes bytes)
{
    static const char special[] = "\n\r\t\"\\";
    for (size_t i = 0; i < bytes.length; i++) {
        uint8_t byte = bytes.data[i];
        const char *found = byte ? strchr(special, byte) : NULL;
        if (found) {
            bfz_buffer_add_byte(buffer, '\\');
            bfz_buffer_add_byte(buffer, (uint8_t) "nrt\"\\"[found - special]);
        } else if (byte < ' ' || byte > '~') {
            bfz_buffer_add_text(buffer, "\\x");
            bfz_buffer_add_hex(buffer, bfz_bytes_of(&byte, 1));
        } else {
            bfz_buffer_add_byte(buffer, byte);
        }
    }
}

void bfz_buffer_vprintf(struct bfz_buffer *buffer, const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, arguments);
    char *out = length < 0 ? NULL : (char *)bfz_buffer_extend(buffer, (size_t)length + 1);
    if (out) {
        if ((size_t)length < sizeof small)
            memcpy(out, small, (size_t)length + 1);
        else
            vsnprintf(out, (size_t)length + 1, format, again);
        buffer->length--;
    }
    va_end(again);
}

void bfz_buffer_printf(struct bfz_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bfz_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *bfz_buffer_text(struct bfz_buffer *buffer)
{
    if (buffer->failed || !bfz_buffer_append(buffer, "", 1))
        return "";
    buffer->length--;
    return (const char *)buffer->data;
}

bool bfz_take_line(struct bfz_bytes *rest, struct bfz_bytes *line)
{
    size_t length = 0;
    if (rest->length == 0)
        return false;
    while (length < rest->length && rest->data[length] != '\n' && rest->data[length] != '\r')
        length++;
    *line = bfz_bytes_of(rest->data, length);
    *rest = bfz_bytes_slice(*rest, length, SIZE_MAX);
    *rest = bfz_bytes_slice(*rest, bfz_bytes_start_with(*rest, "\r\n") ? 2 : 1, SIZE_MAX);
    return true;
}
