#include "record/secrets.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    LEAST_PIECE = 4,      /* bytes of a value that are hidden wherever they are */
    LONGEST_CHANCE = 7,   /* letters that another word may share with a value */
    LONGEST_ALTERED = 32, /* a longer value with some bytes changed is found by its pieces */
    MOST_INDEXED = 4096,  /* places in a form at which a piece may begin */
};

struct form {
    struct bfz_bytes name, bytes;
    size_t least_piece;
    enum { PLAIN, ENCODED } kind;
};

struct pair {
    uint32_t form, offset;
    uint32_t earlier; /* the entry before it with the same two bytes, from 1 */
};

/* Where a value is in some bytes. It is empty if there is none. */
struct stretch {
    size_t start, end;
    struct bfz_bytes name;
};

struct bfz_bytes bfz_assignment_name(const char *assignment)
{
    const char *name = assignment + (assignment[0] == '$');
    return bfz_bytes_of(name, strcspn(name, "="));
}

static size_t pair_at(struct bfz_bytes bytes, size_t at)
{
    return (size_t)bytes.data[at] << 8 | bytes.data[at + 1];
}

static bool is_known(const struct bfz_secrets *secrets, struct bfz_bytes bytes)
{
    BFZ_EACH (const struct form, form, secrets->forms) {
        if (bfz_bytes_equal(form->bytes, bytes))
            return true;
    }
    return false;
}

static void add_form(struct bfz_secrets *secrets, struct form form)
{
    uint32_t index = (uint32_t)BFZ_LENGTH(struct form, secrets->forms);
    if (form.bytes.length < LEAST_PIECE || is_known(secrets, form.bytes))
        return;
    form.bytes = bfz_arena_copy(&secrets->arena, form.bytes);
    form.least_piece = BFZ_MIN(form.least_piece, form.bytes.length);
    if (secrets->arena.failed || !bfz_buffer_append(&secrets->forms, &form, sizeof form))
        return;
    for (uint32_t at = 0; at + 1 < form.bytes.length && at < MOST_INDEXED; at++) {
        uint32_t *last = &secrets->last_pair[pair_at(form.bytes, at)];
        if (bfz_buffer_append(&secrets->pairs, &(struct pair){index, at, *last}, sizeof(struct pair)))
            *last = (uint32_t)BFZ_LENGTH(struct pair, secrets->pairs);
    }
}

static void write_url(struct bfz_buffer *out, struct bfz_bytes value)
{
    bfz_encode_url(&(struct bfz_encoding){.input = value}, out);
}

/* Without a zero at either end, it is part of both byte orders. */
static void write_utf16(struct bfz_buffer *out, struct bfz_bytes value)
{
    for (size_t i = 0; i < value.length; i++) {
        if (i > 0)
            bfz_buffer_add_byte(out, 0);
        bfz_buffer_add_byte(out, value.data[i]);
    }
}

static void write_upper_hex(struct bfz_buffer *out, struct bfz_bytes value)
{
    for (size_t i = 0; i < value.length; i++)
        bfz_buffer_printf(out, "%02X", value.data[i]);
}

static void write_spaced_hex(struct bfz_buffer *out, struct bfz_bytes value)
{
    for (size_t i = 0; i < value.length; i++)
        bfz_buffer_printf(out, "%s%02x", i > 0 ? " " : "", value.data[i]);
}

/* The digits that depend on the value alone, where it follows `lead` other bytes in a group of three. */
static void write_base64(struct bfz_buffer *out, struct bfz_bytes value, size_t lead)
{
    struct bfz_buffer input = {0};
    struct bfz_buffer digits = {0};
    size_t first = (lead * 8 + 5) / 6;
    size_t end = (lead + value.length) * 8 / 6;
    bfz_buffer_append(&input, "\0\0", lead);
    bfz_buffer_add(&input, value);
    bfz_encode_base64(&(struct bfz_encoding){.input = bfz_buffer_bytes(&input)}, &digits);
    bfz_buffer_add(out, bfz_bytes_slice(bfz_buffer_bytes(&digits), first, end - first));
    if (input.failed || digits.failed)
        out->failed = true;
    bfz_buffer_release(&input);
    bfz_buffer_release(&digits);
}

static bool add_forms(struct bfz_secrets *secrets, struct bfz_bytes name, struct bfz_bytes value)
{
    enum { BASE64_PIECE = 6 };
    static const struct {
        void (*write)(struct bfz_buffer *out, struct bfz_bytes value);
        size_t least_piece;
    } encodings[] = {{bfz_buffer_add_escaped, 2 * LEAST_PIECE}, {write_url, 2 * LEAST_PIECE},
                     {write_utf16, 2 * LEAST_PIECE - 1},        {bfz_buffer_add_hex, 2 * LEAST_PIECE},
                     {write_upper_hex, 2 * LEAST_PIECE},        {write_spaced_hex, 3 * LEAST_PIECE - 1}};
    struct bfz_buffer text = {0};
    add_form(secrets, (struct form){name, value, LEAST_PIECE, PLAIN});
    for (size_t i = 0; i < BFZ_COUNT_OF(encodings); i++) {
        text.length = 0;
        encodings[i].write(&text, value);
        add_form(secrets, (struct form){name, bfz_buffer_bytes(&text), encodings[i].least_piece, ENCODED});
    }
    for (size_t lead = 0; lead < 3; lead++) {
        text.length = 0;
        write_base64(&text, value, lead);
        add_form(secrets, (struct form){name, bfz_buffer_bytes(&text), BASE64_PIECE, ENCODED});
    }
    bool is_whole = !text.failed && !secrets->forms.failed && !secrets->pairs.failed;
    bfz_buffer_release(&text);
    return is_whole && !secrets->arena.failed;
}

/* $host and $port are the target's address, and any count or status could be taken for a small number. */
static bool is_public(struct bfz_bytes name, const char *value)
{
    bool is_small_number = strlen(value) < LEAST_PIECE && strspn(value, "0123456789") == strlen(value);
    return is_small_number || bfz_bytes_equal(name, bfz_bytes_from_text("host")) ||
           bfz_bytes_equal(name, bfz_bytes_from_text("port"));
}

bool bfz_secrets_add(struct bfz_secrets *secrets, const char *assignment)
{
    const char *sign = strchr(assignment, '=');
    if (!sign || is_public(bfz_assignment_name(assignment), sign + 1))
        return true;
    struct bfz_bytes name = bfz_arena_copy(&secrets->arena, bfz_assignment_name(assignment));
    struct bfz_bytes value = bfz_bytes_from_text(sign + 1);
    if (!secrets->last_pair)
        secrets->last_pair = calloc(UINT16_MAX + 1, sizeof *secrets->last_pair);
    if (!secrets->last_pair || secrets->arena.failed)
        return false;
    if (value.length >= LEAST_PIECE)
        return add_forms(secrets, name, value);
    struct form word = {.name = name, .bytes = bfz_arena_copy(&secrets->arena, value)};
    return !secrets->arena.failed && bfz_buffer_append(&secrets->words, &word, sizeof word);
}

void bfz_secrets_release(struct bfz_secrets *secrets)
{
    bfz_buffer_release(&secrets->forms);
    bfz_buffer_release(&secrets->words);
    bfz_buffer_release(&secrets->pairs);
    bfz_arena_release(&secrets->arena);
    free(secrets->last_pair);
    secrets->last_pair = NULL;
}

static size_t shared_length(struct bfz_bytes a, struct bfz_bytes b)
{
    size_t length = 0;
    while (length < a.length && length < b.length && a.data[length] == b.data[length])
        length++;
    return length;
}

/* An offset of -1 is outside the bytes too. */
static bool has_at(struct bfz_bytes bytes, size_t at, int (*is_wanted)(int))
{
    return at < bytes.length && is_wanted(bytes.data[at]);
}

static struct stretch match_word(const struct form *word, struct bfz_bytes bytes, size_t at)
{
    size_t end = at + word->bytes.length;
    bool is_there = shared_length(bfz_bytes_slice(bytes, at, SIZE_MAX), word->bytes) == word->bytes.length;
    if (!is_there || has_at(bytes, at - 1, isalnum) || has_at(bytes, end, isalnum))
        return (struct stretch){0};
    return (struct stretch){at, end, word->name};
}

/* The value with up to a third of its bytes changed, given that its byte `offset` is at `at`. */
static struct stretch match_altered(const struct form *form, size_t offset, struct bfz_bytes bytes, size_t at)
{
    struct stretch found = {at, at, form->name};
    size_t equal = 0;
    for (size_t i = 0; i < form->bytes.length; i++) {
        size_t place = at + i - offset;
        if (place < bytes.length && bytes.data[place] == form->bytes.data[i]) {
            found.start = BFZ_MIN(found.start, place);
            found.end = place + 1;
            equal++;
        }
    }
    return equal >= LEAST_PIECE && 3 * equal >= 2 * form->bytes.length ? found : (struct stretch){0};
}

/* Whether it is some letters within a word, as the end of "guest" is in "request". */
static bool is_chance(struct stretch found, struct bfz_bytes bytes)
{
    if (found.end - found.start > LONGEST_CHANCE)
        return false;
    for (size_t at = found.start; at < found.end; at++) {
        if (!isalpha(bytes.data[at]))
            return false;
    }
    return has_at(bytes, found.start - 1, isalpha) && has_at(bytes, found.start - 2, isalpha);
}

static struct stretch match_form(const struct form *form, size_t offset, struct bfz_bytes bytes, size_t at)
{
    size_t length = shared_length(bfz_bytes_slice(bytes, at, SIZE_MAX), bfz_bytes_slice(form->bytes, offset, SIZE_MAX));
    struct stretch piece = {at, at + length, form->name};
    struct stretch found = {0};
    if (length == form->bytes.length)
        return piece;
    if (form->kind == PLAIN && form->bytes.length <= LONGEST_ALTERED)
        found = match_altered(form, offset, bytes, at);
    bool is_cut_off = form->kind == PLAIN && offset == 0 && piece.end == bytes.length;
    if (found.end == 0 && (length >= form->least_piece || is_cut_off))
        found = piece;
    return is_chance(found, bytes) ? (struct stretch){0} : found;
}

static struct stretch longer(struct stretch a, struct stretch b)
{
    return b.end - b.start > a.end - a.start ? b : a;
}

/* The first value that ends after `from`, as far as it lies after that. */
static struct stretch find(const struct bfz_secrets *secrets, struct bfz_bytes bytes, size_t from)
{
    for (size_t at = from; secrets && secrets->last_pair && at < bytes.length; at++) {
        struct stretch best = {0};
        BFZ_EACH (const struct form, word, secrets->words)
            best = longer(best, match_word(word, bytes, at));
        for (uint32_t next = at + 1 < bytes.length ? secrets->last_pair[pair_at(bytes, at)] : 0; next > 0;) {
            const struct pair *pair = BFZ_AT(struct pair, secrets->pairs, next - 1);
            best = longer(best, match_form(BFZ_AT(struct form, secrets->forms, pair->form), pair->offset, bytes, at));
            next = pair->earlier;
        }
        if (best.end > 0)
            return (struct stretch){BFZ_MAX(best.start, from), best.end, best.name};
    }
    return (struct stretch){0};
}

bool bfz_secrets_are_in(const struct bfz_secrets *secrets, struct bfz_bytes bytes)
{
    return find(secrets, bytes, 0).end > 0;
}

/* Goes through some bytes from their start. */
struct copier {
    const struct bfz_secrets *secrets;
    struct bfz_bytes bytes;
    size_t at;
    struct stretch next;
};

static struct copier start_copy(const struct bfz_secrets *secrets, struct bfz_bytes bytes)
{
    return (struct copier){secrets, bytes, 0, find(secrets, bytes, 0)};
}

static void copy_up_to(struct copier *copier, size_t end, struct bfz_buffer *out)
{
    while (copier->next.end > 0 && copier->next.start < end) {
        bfz_buffer_add(out, bfz_bytes_slice(copier->bytes, copier->at, copier->next.start - copier->at));
        bfz_buffer_add_byte(out, '$');
        bfz_buffer_add(out, copier->next.name);
        copier->at = copier->next.end;
        copier->next = find(copier->secrets, copier->bytes, copier->at);
    }
    if (copier->at < end) {
        bfz_buffer_add(out, bfz_bytes_slice(copier->bytes, copier->at, end - copier->at));
        copier->at = end;
    }
}

void bfz_secrets_add_hidden(const struct bfz_secrets *secrets, struct bfz_bytes bytes, struct bfz_buffer *out)
{
    struct copier copier = start_copy(secrets, bytes);
    copy_up_to(&copier, bytes.length, out);
}

static void replace(struct bfz_buffer *old, struct bfz_buffer hidden)
{
    if (old->failed)
        hidden.failed = true;
    bfz_buffer_release(old);
    *old = hidden;
}

void bfz_secrets_hide_fields(const struct bfz_secrets *secrets, struct bfz_buffer *message, struct bfz_buffer *spans)
{
    struct copier copier = start_copy(secrets, bfz_buffer_bytes(message));
    struct bfz_buffer hidden = {0};
    if (copier.next.end == 0)
        return;
    BFZ_EACH (struct bfz_span, span, *spans) {
        size_t end = span->offset + span->length;
        copy_up_to(&copier, span->offset, &hidden);
        span->offset = hidden.length;
        copy_up_to(&copier, end, &hidden);
        span->length = hidden.length - span->offset;
    }
    copy_up_to(&copier, message->length, &hidden);
    replace(message, hidden);
}

void bfz_secrets_hide(const struct bfz_secrets *secrets, struct bfz_buffer *bytes)
{
    bfz_secrets_hide_fields(secrets, bytes, &(struct bfz_buffer){0});
}

void bfz_secrets_hide_dialogue(const struct bfz_secrets *secrets, struct bfz_dialogue *dialogue)
{
    struct bfz_buffer hidden = {0};
    if (!secrets || !secrets->last_pair)
        return;
    BFZ_EACH (struct bfz_message, message, dialogue->messages) {
        size_t start = hidden.length;
        bfz_secrets_add_hidden(secrets, bfz_message_bytes(dialogue, message), &hidden);
        message->length_on_wire = bfz_message_length_on_wire(message);
        message->offset = start;
        message->length = hidden.length - start;
    }
    replace(&dialogue->bytes, hidden);
}
