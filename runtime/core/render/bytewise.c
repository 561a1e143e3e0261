#include "core/render/bytewise.h"

uint32_t bfz_token_count(const struct bfz_protocol *protocol)
{
    uint32_t count = protocol->dictionary_count;
    for (uint32_t i = 0; i < protocol->request_count; i++)
        count += protocol->requests[i].nodes->end;
    return count;
}

struct bfz_bytes bfz_token(const struct bfz_protocol *protocol, uint32_t index)
{
    if (index < protocol->dictionary_count)
        return protocol->dictionary[index];
    index -= protocol->dictionary_count;
    for (uint32_t i = 0; i < protocol->request_count; index -= protocol->requests[i++].nodes->end) {
        if (index < protocol->requests[i].nodes->end)
            return protocol->requests[i].nodes[index].value;
    }
    return bfz_bytes_of(NULL, 0);
}

static struct bfz_bytes spell(uint64_t word, struct bfz_arena *arena)
{
    uint8_t letters[sizeof word];
    size_t start = sizeof letters;
    for (; word; word >>= 8)
        letters[--start] = (uint8_t)word;
    return bfz_arena_copy(arena, bfz_bytes_of(letters + start, sizeof letters - start));
}

static size_t removed_length(const struct bfz_edit *edit, size_t rest_length)
{
    switch (edit->op) {
    case BFZ_EDIT_PUT:
        return 1;
    case BFZ_EDIT_ERASE:
        return (size_t)edit->argument;
    case BFZ_EDIT_WORD:
        return rest_length;
    default:
        return 0;
    }
}

bool bfz_bytewise_apply(const struct bfz_protocol *protocol, const struct bfz_edit *edit, struct bfz_arena *arena,
                        struct bfz_value *value)
{
    struct bfz_bytes old = bfz_value_bytes(value, arena);
    size_t at = edit->at % (old.length + 1);
    struct bfz_bytes rest = bfz_bytes_slice(old, at, SIZE_MAX);
    struct bfz_bytes added = {0};
    size_t removed = removed_length(edit, rest.length);
    if (edit->op == BFZ_EDIT_PUT || edit->op == BFZ_EDIT_INSERT)
        added = bfz_arena_copy(arena, bfz_bytes_of(&(uint8_t){(uint8_t)edit->argument}, 1));
    else if (edit->op == BFZ_EDIT_COPY)
        added = bfz_bytes_slice(rest, 0, (size_t)edit->argument);
    else if (edit->op == BFZ_EDIT_TOKEN)
        added = bfz_token(protocol, (uint32_t)edit->argument);
    else if (edit->op == BFZ_EDIT_WORD)
        added = spell((uint64_t)edit->argument, arena);
    bfz_value_set(value, bfz_bytes_slice(old, 0, at));
    bfz_value_add(value, added);
    bfz_value_add(value, bfz_bytes_slice(rest, removed, SIZE_MAX));
    return added.length > 0 || value->length < old.length;
}
