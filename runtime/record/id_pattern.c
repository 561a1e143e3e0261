#include "record/id_pattern.h"

#include <ctype.h>

#include "core/basics/number.h"

/* The length of a number at `at` that `%d` would print the same, and that ends an edit; else 0. */
static size_t hole_at(struct bfz_bytes id, size_t at)
{
    size_t digits = at + (id.data[at] == '-');
    size_t end = digits;
    while (end < id.length && isdigit(id.data[end]))
        end++;
    bool is_plain = end > digits && end - digits <= 18 && (id.data[digits] != '0' || end == at + 1);
    return at > 0 && strchr(":=@", id.data[at - 1]) && is_plain ? end - at : 0;
}

void bfz_id_to_pattern(struct bfz_bytes id, struct bfz_buffer *pattern, int64_t numbers[BFZ_PATTERN_HOLES])
{
    size_t left = 0;
    for (size_t at = 0; at < id.length; at++)
        left += hole_at(id, at) > 0;
    pattern->length = 0;
    for (size_t at = 0; at < id.length; at++) {
        size_t length = hole_at(id, at);
        struct bfz_number number;
        if (length && left-- <= BFZ_PATTERN_HOLES && bfz_number_parse(bfz_bytes_slice(id, at, length), &number)) {
            *numbers++ = (int64_t)number.bits;
            bfz_buffer_add_text(pattern, "%d");
            at += length - 1;
        } else {
            bfz_buffer_append(pattern, id.data[at] == '%' ? (const uint8_t *)"%%" : id.data + at,
                              1 + (id.data[at] == '%'));
        }
    }
}

void bfz_id_from_pattern(struct bfz_bytes pattern, const int64_t numbers[BFZ_PATTERN_HOLES], struct bfz_buffer *id)
{
    id->length = 0;
    for (size_t filled = 0; pattern.length;) {
        const uint8_t *sign = memchr(pattern.data, '%', pattern.length - 1);
        size_t plain = sign ? (size_t)(sign - pattern.data) : pattern.length;
        bfz_buffer_append(id, pattern.data, plain);
        if (sign && sign[1] == 'd' && filled < BFZ_PATTERN_HOLES) {
            if (numbers[filled] < 0)
                bfz_buffer_add_byte(id, '-');
            bfz_buffer_add_decimal(id, bfz_number_magnitude(bfz_signed(numbers[filled++])));
        } else if (sign) {
            bfz_buffer_add_byte(id, sign[1]);
        }
        pattern = bfz_bytes_slice(pattern, plain + 2, SIZE_MAX);
    }
}

void bfz_id_split(struct bfz_bytes id, struct bfz_bytes *path, struct bfz_bytes *field)
{
    *path = bfz_bytes_slice(id, 0, bfz_bytes_find(id, bfz_bytes_from_text(":[")));
    struct bfz_bytes edits = bfz_bytes_slice(id, path->length + strlen(":["), SIZE_MAX);
    size_t end = bfz_bytes_find(edits, bfz_bytes_from_text(":"));
    bool has_several = bfz_bytes_find(edits, bfz_bytes_from_text(", ")) != BFZ_NOT_FOUND;
    *field = bfz_bytes_slice(edits, 0, has_several || end == BFZ_NOT_FOUND ? 0 : end);
}
