/* Puts TCP segments back in order, once each, and divides a conversation into turns. */
#include <stdlib.h>

#include "convert/import/capture.h"

/* Packets beyond these are not kept. A definition takes less, and of an answer only its looks. */
enum { MOST_KEPT_BYTES = 16 << 20, MOST_TURNS = 4096, KEPT_OF_ANSWER = 16 << 10 };

struct segment {
    int64_t offset;
    struct bfz_bytes bytes;
    uint64_t packet;
};

/* Where a turn starts in its side's bytes. */
struct start {
    bool is_client;
    int64_t offset;
    uint64_t packet;
};

/* Sequence numbers wrap, so each is taken as the nearest to the furthest offset so far. */
static int64_t offset_of(struct bfzc_side *side, uint32_t sequence)
{
    if (!side->has_origin)
        side->origin = sequence;
    side->has_origin = true;
    uint32_t ahead = sequence - side->origin - (uint32_t)side->end;
    return side->end + (ahead > INT32_MAX ? (int64_t)ahead - UINT32_MAX - 1 : ahead);
}

void bfzc_joiner_add(struct bfzc_joiner *joiner, const struct bfzc_packet *packet, uint64_t number, bool is_client)
{
    struct bfzc_context *context = joiner->context;
    struct bfzc_dialogue *dialogue = joiner->dialogue;
    struct bfzc_side *side = &joiner->sides[is_client];
    if (dialogue->cut)
        return;
    if (packet->flaw && is_client)
        dialogue->cut = bfzc_format(context, "packet %llu %s", (unsigned long long)number, packet->flaw);
    else if (joiner->kept_bytes > MOST_KEPT_BYTES || joiner->starts.count == MOST_TURNS)
        dialogue->cut = "the conversation is very long";
    if (dialogue->cut || (packet->payload.length == 0 && !packet->is_syn))
        return;
    int64_t offset = packet->is_udp ? side->end : offset_of(side, packet->sequence + packet->is_syn);
    int64_t end = offset + (int64_t)packet->payload.length;
    const struct start *last =
        joiner->starts.count ? (struct start *)joiner->starts.items + joiner->starts.count - 1 : NULL;
    if (packet->payload.length == 0)
        return;
    if (end > side->end && (packet->is_udp || !last || last->is_client != is_client)) {
        *BFZC_ADD(context, &joiner->starts, struct start) = (struct start){is_client, side->end, number};
        side->turn_start = side->end;
    }
    side->end = BFZ_MAX(side->end, end);
    if (!is_client && offset - side->turn_start > KEPT_OF_ANSWER)
        return;
    joiner->kept_bytes += packet->payload.length + sizeof(struct segment);
    struct segment segment = {offset, bfzc_copy(context, packet->payload), number};
    *BFZC_ADD(context, &side->segments, struct segment) = segment;
}

static int compare_segments(const void *left, const void *right)
{
    const struct segment *a = left;
    const struct segment *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return a->packet < b->packet ? -1 : 1;
}

/* Takes a side's bytes from `start` to `end`, as far as there is no gap. `next` is the first segment that may have any.
 */
static struct bfz_bytes take_range(struct bfzc_context *context, const struct bfzc_side *side, size_t *next,
                                   int64_t start, int64_t end)
{
    const struct segment *segments = side->segments.items;
    context->text.length = 0;
    for (int64_t at = start; at < end && *next < side->segments.count && segments[*next].offset <= at;) {
        const struct segment *segment = &segments[*next];
        struct bfz_bytes fresh = bfz_bytes_slice(segment->bytes, (size_t)(at - segment->offset), (size_t)(end - at));
        bfz_buffer_add(&context->text, fresh);
        at += (int64_t)fresh.length;
        if (at < end)
            (*next)++;
    }
    return bfzc_take_text(context);
}

void bfzc_joiner_finish(struct bfzc_joiner *joiner)
{
    struct bfzc_context *context = joiner->context;
    struct bfzc_dialogue *dialogue = joiner->dialogue;
    const struct start *starts = joiner->starts.items;
    size_t count = joiner->starts.count;
    size_t next[2] = {0};
    for (int i = 0; i < 2; i++) {
        if (joiner->sides[i].segments.count)
            qsort(joiner->sides[i].segments.items, joiner->sides[i].segments.count, sizeof(struct segment),
                  compare_segments);
    }
    /* The client's last turn may have gone on in what was not kept. */
    bool ends_with_client = count > 0 && starts[count - 1].is_client;
    if (dialogue->cut && !dialogue->is_udp && ends_with_client)
        count--;
    for (size_t i = 0; i < count; i++) {
        const struct bfzc_side *side = &joiner->sides[starts[i].is_client];
        size_t later = i + 1;
        while (later < joiner->starts.count && starts[later].is_client != starts[i].is_client)
            later++;
        int64_t end = later < joiner->starts.count ? starts[later].offset : side->end;
        /* With no handshake in the capture, the first segment seen need not be the first. */
        int64_t start = starts[i].offset || !side->segments.count
                            ? starts[i].offset
                            : BFZ_MIN(((struct segment *)side->segments.items)->offset, 0);
        struct bfz_bytes bytes = take_range(context, side, &next[starts[i].is_client], start, end);
        if (starts[i].is_client && (int64_t)bytes.length < end - start) {
            dialogue->cut = bfzc_format(context, "the capture has lost part of the message that packet %llu is in",
                                        (unsigned long long)starts[i].packet);
            return;
        }
        *BFZC_ADD(context, &dialogue->turns, struct bfzc_turn) =
            (struct bfzc_turn){starts[i].is_client, bytes, (uint64_t)(end - start), starts[i].packet};
    }
}
