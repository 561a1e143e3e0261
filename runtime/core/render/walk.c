/* The public way through a generated file's cases. */
#include <stdlib.h>

#include "core/cases/cursor.h"
#include "core/cases/id.h"
#include "core/render/preview.h"

struct bfz_walk {
    struct bfz_sequence *sequence;
    struct bfz_selection selection;
    struct bfz_cursor cursor;
    struct bfz_preview preview;
    struct bfz_buffer id;
};

struct bfz_walk *bfz_walk_new(const struct bfz_protocol *protocol, uint64_t first)
{
    struct bfz_walk *walk = protocol->abi == BFZ_ABI_VERSION ? calloc(1, sizeof *walk) : NULL;
    if (!walk)
        return NULL;
    walk->sequence = bfz_sequence_new(protocol);
    if (!walk->sequence || !bfz_selection_init(&walk->selection, walk->sequence) ||
        !bfz_preview_init(&walk->preview, protocol, BFZ_DEFAULT_MAX_BYTES)) {
        bfz_walk_free(walk);
        return NULL;
    }
    walk->selection.start = BFZ_MAX(first, 1);
    bfz_cursor_start(&walk->cursor, &walk->selection);
    return walk;
}

int bfz_walk_next(struct bfz_walk *walk, struct bfz_walk_case *out)
{
    struct bfz_preview *preview = &walk->preview;
    for (;;) {
        const struct bfz_case *next = bfz_cursor_next(&walk->cursor);
        if (!next)
            return 0;
        enum bfz_render_status status = bfz_preview_case(preview, next);
        if (status == BFZ_RENDER_NO_MEMORY)
            return -1;
        if (status != BFZ_RENDERED)
            continue;
        walk->id.length = 0;
        bfz_id_write(preview->protocol, next, &walk->id);
        *out = (struct bfz_walk_case){next->number, bfz_buffer_text(&walk->id), preview->messages,
                                      preview->message_count, preview->mutated};
        return walk->id.failed ? -1 : 1;
    }
}

void bfz_walk_free(struct bfz_walk *walk)
{
    if (!walk)
        return;
    bfz_buffer_release(&walk->id);
    bfz_preview_release(&walk->preview);
    bfz_selection_release(&walk->selection);
    bfz_sequence_free(walk->sequence);
    free(walk);
}
