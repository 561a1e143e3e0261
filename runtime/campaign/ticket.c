#include "campaign/ticket.h"

#include <stdlib.h>

static void set_count(struct bfz_queue *queue, size_t count)
{
    queue->tickets.length = (queue->taken + count) * sizeof(struct bfz_ticket);
}

bool bfz_queue_add(struct bfz_queue *queue, struct bfz_ticket ticket)
{
    size_t count = bfz_queue_count(queue);
    if (queue->taken > count) {
        memmove(queue->tickets.data, bfz_queue_at(queue, 0), count * sizeof ticket);
        queue->taken = 0;
        set_count(queue, count);
    }
    return bfz_buffer_append(&queue->tickets, &ticket, sizeof ticket);
}

struct bfz_ticket bfz_queue_take(struct bfz_queue *queue)
{
    struct bfz_ticket first = *bfz_queue_at(queue, 0);
    queue->taken++;
    return first;
}

void bfz_queue_remove(struct bfz_queue *queue, bfz_case_ref ref)
{
    size_t kept = 0;
    for (size_t i = 0; i < bfz_queue_count(queue); i++) {
        if (bfz_queue_at(queue, i)->ref != ref)
            *bfz_queue_at(queue, kept++) = *bfz_queue_at(queue, i);
    }
    set_count(queue, kept);
}

struct numbered_ref {
    bfz_case_ref ref;
    size_t index;
};

static int compare_refs(const void *first, const void *second)
{
    const struct numbered_ref *a = first;
    const struct numbered_ref *b = second;
    if (a->ref != b->ref)
        return a->ref < b->ref ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

bool bfz_queue_remove_twins(struct bfz_queue *queue)
{
    size_t count = bfz_queue_count(queue);
    if (count < 2)
        return true;
    struct numbered_ref *sorted = malloc(count * sizeof *sorted);
    bool *is_twin = calloc(count, sizeof *is_twin);
    bool has_memory = sorted && is_twin;
    if (has_memory) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            sorted[i] = (struct numbered_ref){bfz_queue_at(queue, i)->ref, i};
        qsort(sorted, count, sizeof *sorted, compare_refs);
        for (size_t i = 1; i < count; i++)
            is_twin[sorted[i].index] = sorted[i].ref == sorted[i - 1].ref;
        for (size_t i = 0; i < count; i++) {
            if (!is_twin[i])
                *bfz_queue_at(queue, kept++) = *bfz_queue_at(queue, i);
        }
        set_count(queue, kept);
    }
    free(sorted);
    free(is_twin);
    return has_memory;
}

void bfz_queue_release(struct bfz_queue *queue)
{
    bfz_buffer_release(&queue->tickets);
    queue->taken = 0;
}
