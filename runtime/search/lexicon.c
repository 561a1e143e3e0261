#include "search/lexicon.h"

#include <ctype.h>
#include <stdlib.h>

static void add(struct bfz_buffer *words, struct bfz_bytes text)
{
    struct bfz_word word = {(uint8_t)text.length, {0}};
    if (text.length < 2 || text.length > BFZ_LONGEST_WORD)
        return;
    bfz_bytes_put(word.letters, text);
    bfz_buffer_append(words, &word, sizeof word);
}

/* Formats and sentences are what a program says, not what it listens for. */
static bool is_keyword(struct bfz_bytes text)
{
    enum { LONGEST_PHRASE = 12 };
    for (size_t i = 0; i < text.length; i++) {
        if (!isprint(text.data[i]) || text.data[i] == '%' || (text.data[i] == ' ' && text.length > LONGEST_PHRASE))
            return false;
    }
    return text.length <= BFZ_LONGEST_WORD;
}

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '-' || byte == '_';
}

static void add_with_parts(struct bfz_buffer *words, struct bfz_bytes text)
{
    add(words, text);
    for (size_t start = 0, end = 0; end <= text.length; end++) {
        if (end < text.length && is_in_word(text.data[end]))
            continue;
        add(words, bfz_bytes_slice(text, start, end - start));
        start = end + 1;
    }
}

static int compare_words(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct bfz_word));
}

void bfz_lexicon_gather(struct bfz_bytes constants, struct bfz_buffer *words)
{
    size_t count = 0;
    while (constants.length) {
        struct bfz_bytes text = bfz_bytes_slice(constants, 0, strnlen((const char *)constants.data, constants.length));
        if (is_keyword(text))
            add_with_parts(words, text);
        constants = bfz_bytes_slice(constants, text.length + 1, SIZE_MAX);
    }
    if (words->length)
        qsort(words->data, BFZ_LENGTH(struct bfz_word, *words), sizeof(struct bfz_word), compare_words);
    BFZ_EACH (struct bfz_word, word, *words) {
        if (count == 0 || compare_words(word, BFZ_AT(struct bfz_word, *words, count - 1)) != 0)
            *BFZ_AT(struct bfz_word, *words, count++) = *word;
    }
    words->length = BFZ_MIN(count, BFZ_MOST_WORDS) * sizeof(struct bfz_word);
}

static void add_if_new(struct bfz_buffer *words, struct bfz_bytes text)
{
    BFZ_EACH (struct bfz_word, word, *words) {
        if (bfz_bytes_equal(text, bfz_bytes_of(word->letters, word->length)))
            return;
    }
    if (BFZ_LENGTH(struct bfz_word, *words) < BFZ_MOST_WORDS)
        add(words, text);
}

void bfz_lexicon_overhear(struct bfz_bytes reply, struct bfz_buffer *words)
{
    /* Shorter ones come about by chance in binary data, and those with digits are mostly tokens and times. */
    enum { SHORTEST = 3, MOST_READ = 4096 };
    bool has_digit = false;
    reply = bfz_bytes_slice(reply, 0, MOST_READ);
    for (size_t start = 0, end = 0; end <= reply.length; end++) {
        if (end < reply.length && is_in_word(reply.data[end])) {
            if (isdigit(reply.data[end]))
                has_digit = true;
            continue;
        }
        if (!has_digit && end - start >= SHORTEST)
            add_if_new(words, bfz_bytes_slice(reply, start, end - start));
        start = end + 1;
        has_digit = false;
    }
}
