/* Finds the likely fields of a message whose protocol is not known. */
#include <ctype.h>

#include "convert/import/outline.h"
#include "core/basics/integer.h"

#define LABEL(text) bfz_bytes_from_text(text)

static bool is_word_byte(uint8_t byte)
{
    return isalnum(byte) || byte > INT8_MAX || (byte && strchr("_-./%+@~", byte));
}

static bool is_line_end(uint8_t byte)
{
    return byte == '\r' || byte == '\n';
}

static size_t run_length(struct bfz_bytes bytes, size_t start, bool (*belongs)(uint8_t))
{
    size_t end = start;
    while (end < bytes.length && belongs(bytes.data[end]))
        end++;
    return end - start;
}

static bool is_separator(uint8_t byte)
{
    return !is_word_byte(byte) && !is_line_end(byte);
}

static bool is_in_line(uint8_t byte)
{
    return !is_line_end(byte);
}

/* A number that ends its line may give the length of the next, as in Redis and memcached. Returns how much of `after`
 * is dealt with. */
static size_t link_next_line(struct bfzc_outline *outline, struct bfzc_part *word, struct bfz_bytes after)
{
    struct bfz_number number;
    size_t gap = bfz_bytes_start_with(after, "\r\n") ? 2 : bfz_bytes_start_with(after, "\n");
    size_t length = gap ? run_length(after, gap, is_in_line) : 0;
    if (length == 0 || !bfzc_is_decimal(bfzc_part_bytes(outline, word), &number) || number.bits != length)
        return 0;
    word->format = BFZ_DECIMAL;
    bfzc_outline_link(word,
                      bfzc_outline_add(outline, BFZC_PART_STRING, bfz_bytes_slice(after, gap, length), LABEL("data")));
    return gap + length;
}

static void split_text(struct bfzc_outline *outline, struct bfz_bytes text)
{
    for (size_t at = 0; at < text.length && !bfzc_outline_is_full(outline);) {
        bool is_word = is_word_byte(text.data[at]);
        struct bfz_bytes token =
            bfz_bytes_of(text.data + at, run_length(text, at, is_word ? is_word_byte : is_separator));
        struct bfz_number number;
        at += BFZ_MAX(token.length, 1);
        if (is_word) {
            const char *label = outline->value_count ? "word" : "command";
            if (bfzc_is_decimal(token, &number))
                label = "number";
            at += link_next_line(outline, bfzc_outline_add_text(outline, token, LABEL(label)),
                                 bfz_bytes_slice(text, at, SIZE_MAX));
        } else if (token.length) {
            bfzc_outline_add(outline, BFZC_PART_DELIM, token, LABEL("separator"));
        }
    }
}

static bool is_printable(uint8_t byte)
{
    return byte >= ' ' && byte <= '~';
}

/* The length of the text at `at` if the byte before gives just that, and otherwise 0. */
static size_t prefixed_length(struct bfz_bytes bytes, size_t at)
{
    if (at == 0 || at >= bytes.length)
        return 0;
    size_t length = bytes.data[at - 1];
    return length > 1 && run_length(bfz_bytes_slice(bytes, 0, at + length + 1), at, is_printable) == length ? length
                                                                                                            : 0;
}

static void add_binary(struct bfzc_outline *outline, struct bfz_bytes bytes, size_t start, size_t end)
{
    if (end > start)
        bfzc_outline_add(outline, BFZC_PART_BYTES, bfz_bytes_slice(bytes, start, end - start), LABEL("data"));
}

/* Picks out the strings, with their lengths where those come first. */
static void split_strings(struct bfzc_outline *outline, struct bfz_bytes bytes)
{
    enum { SHORTEST_BARE = 5 };
    size_t done = 0;
    for (size_t at = 0; at < bytes.length && !bfzc_outline_is_full(outline);) {
        size_t length = at > done ? prefixed_length(bytes, at) : 0;
        size_t prefix = length > 0 ? 1 : 0;
        /* Where the next string has a one-byte length, as in a DNS name, a zero before this one is something else. */
        bool follows_zero = at - done > 1 && bytes.data[at - 2] == 0;
        if (length && follows_zero && !prefixed_length(bytes, at + length + 1))
            prefix = 2;
        if (!length && !prefixed_length(bytes, at + 1))
            length = run_length(bytes, at, is_printable);
        if (!prefix && length < SHORTEST_BARE) {
            at++;
            continue;
        }
        add_binary(outline, bytes, done, at - prefix);
        struct bfzc_part *size = prefix ? bfzc_outline_add(outline, BFZC_PART_LENGTH,
                                                           bfz_bytes_slice(bytes, at - prefix, prefix), LABEL("length"))
                                        : NULL;
        struct bfzc_part *text =
            bfzc_outline_add(outline, BFZC_PART_STRING, bfz_bytes_slice(bytes, at, length), LABEL("text"));
        if (size)
            bfzc_outline_link(size, text);
        done = at += length;
    }
    add_binary(outline, bytes, done, bytes.length);
}

struct frame {
    size_t offset, width;
    bool is_little, counts_header;
};

static bool is_frame(struct bfz_bytes bytes, struct frame *frame)
{
    enum { LEAST_BODY = 2 };
    uint8_t copy[sizeof(uint32_t)];
    size_t header = frame->offset + frame->width;
    if (bytes.length < header + LEAST_BODY)
        return false;
    memcpy(copy, bytes.data + frame->offset, frame->width);
    if (frame->is_little)
        bfz_bytes_reverse(copy, frame->width);
    uint64_t value = bfz_get_big_endian(bfz_bytes_of(copy, frame->width));
    frame->counts_header = value == bytes.length;
    return frame->counts_header || value == bytes.length - header;
}

/* Looks near the start for a number that is the length of all that follows it, or of the whole. The wider it is, the
 * less likely it is chance, so a single byte only counts in the first few. */
static bool find_frame(struct bfz_bytes bytes, struct frame *frame)
{
    enum { LAST_OFFSET = 16 };
    static const struct {
        size_t width, alignment, last_offset;
        bool is_little;
    } shapes[] = {{4, 4, LAST_OFFSET, false}, {4, 4, LAST_OFFSET, true}, {2, 2, LAST_OFFSET, false},
                  {2, 2, LAST_OFFSET, true},  {2, 1, 8, false},          {1, 1, 3, false}};
    for (size_t offset = 0; offset <= LAST_OFFSET; offset++) {
        for (size_t i = 0; i < BFZ_COUNT_OF(shapes); i++) {
            *frame = (struct frame){offset, shapes[i].width, shapes[i].is_little, false};
            if (offset % shapes[i].alignment == 0 && offset <= shapes[i].last_offset && is_frame(bytes, frame))
                return true;
        }
    }
    return false;
}

static void split_binary(struct bfzc_outline *outline, struct bfz_bytes bytes, unsigned depth)
{
    enum { MOST_FRAMES = 3 };
    struct frame frame;
    /* The length of a final string is not a frame's. */
    if (depth == MOST_FRAMES || !find_frame(bytes, &frame) ||
        (frame.width <= 2 && prefixed_length(bytes, frame.offset + frame.width))) {
        split_strings(outline, bytes);
        return;
    }
    struct bfz_bytes body = bfz_bytes_slice(bytes, frame.offset + frame.width, SIZE_MAX);
    add_binary(outline, bytes, 0, frame.offset);
    struct bfzc_part *length =
        bfzc_outline_add(outline, BFZC_PART_LENGTH, bfz_bytes_slice(bytes, frame.offset, frame.width), LABEL("length"));
    length->is_little = frame.is_little;
    length->extra = frame.counts_header ? frame.offset + frame.width : 0;
    bfzc_outline_open(outline, body.data, LABEL("body"), length);
    if (bfzc_is_text(body))
        split_text(outline, body);
    else
        split_binary(outline, body, depth + 1);
    bfzc_outline_close(outline, body.data + body.length);
}

void bfzc_outline_guess(struct bfzc_outline *outline)
{
    if (bfzc_is_text(outline->bytes))
        split_text(outline, outline->bytes);
    else
        split_binary(outline, outline->bytes, 0);
}
