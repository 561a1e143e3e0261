/* The edits that work at an offset inside a field. A field can have several, which apply in turn. */
#ifndef BFZ_CORE_RENDER_BYTEWISE_H
#define BFZ_CORE_RENDER_BYTEWISE_H

#include "core/basics/value.h"
#include "core/cases/case.h"

/* Tokens are the dictionary's values, and then the normal value of every field. One may be empty. */
uint32_t bfz_token_count(const struct bfz_protocol *protocol);
struct bfz_bytes bfz_token(const struct bfz_protocol *protocol, uint32_t index);
/* An offset past the end counts on from the start. False if the edit has nothing to add or remove. */
bool bfz_bytewise_apply(const struct bfz_protocol *protocol, const struct bfz_edit *edit, struct bfz_arena *arena,
                        struct bfz_value *value);

#endif
