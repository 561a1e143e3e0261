#include "campaign/worklist.h"

void bfz_worklist_release(struct bfz_worklist *work)
{
    bfz_worklist_dismiss_all(work, &work->suspects);
    bfz_worklist_dismiss_all(work, &work->guilty);
    bfz_buffer_release(&work->suspects);
    bfz_buffer_release(&work->guilty);
    bfz_buffer_release(&work->retries);
    bfz_dialogues_release(&work->spares);
    bfz_history_release(&work->history);
    bfz_history_release(&work->unwatched);
    bfz_case_table_release(&work->cases);
}

void bfz_worklist_note_sent(struct bfz_worklist *work, bfz_case_ref ref, int64_t sent_us)
{
    if (!bfz_history_add(&work->history, (struct bfz_sent_case){ref, sent_us}))
        bfz_fail_memory(work->error);
}

void bfz_worklist_end_history(struct bfz_worklist *work, int64_t since_us)
{
    BFZ_EACH (const struct bfz_sent_case, sent, work->history.cases) {
        if (sent->sent_us >= since_us && !bfz_history_add(&work->unwatched, *sent))
            bfz_fail_memory(work->error);
    }
    bfz_history_clear(&work->history);
}

/* Takes `size` bytes at `item` out of a list. */
static void remove_item(struct bfz_buffer *list, void *item, size_t size)
{
    uint8_t *next = (uint8_t *)item + size;
    memmove(item, next, (size_t)(list->data + list->length - next));
    list->length -= size;
}

static struct bfz_ticket *find_retry(const struct bfz_worklist *work, bfz_case_ref ref)
{
    for (size_t i = BFZ_LENGTH(struct bfz_ticket, work->retries); i-- > 0;) {
        struct bfz_ticket *waiting = BFZ_AT(struct bfz_ticket, work->retries, i);
        if (waiting->ref == ref)
            return waiting;
    }
    return NULL;
}

void bfz_worklist_retry(struct bfz_worklist *work, struct bfz_ticket ticket)
{
    struct bfz_ticket earlier;
    ticket.tries++;
    if (bfz_worklist_take_retry(work, ticket.ref, &earlier)) {
        ticket.tries = BFZ_MAX(ticket.tries, earlier.tries);
        ticket.is_recorded = ticket.is_recorded && earlier.is_recorded;
    }
    if (!bfz_buffer_append(&work->retries, &ticket, sizeof ticket))
        bfz_fail_memory(work->error);
}

const struct bfz_ticket *bfz_worklist_next_retry(const struct bfz_worklist *work)
{
    size_t count = BFZ_LENGTH(struct bfz_ticket, work->retries);
    return count ? BFZ_AT(struct bfz_ticket, work->retries, count - 1) : NULL;
}

bool bfz_worklist_take_retry(struct bfz_worklist *work, bfz_case_ref ref, struct bfz_ticket *out)
{
    struct bfz_ticket *waiting = find_retry(work, ref);
    if (!waiting)
        return false;
    *out = *waiting;
    remove_item(&work->retries, waiting, sizeof *waiting);
    return true;
}

static void keep_spare(struct bfz_worklist *work, struct bfz_dialogue *dialogue)
{
    if (!bfz_buffer_append(&work->spares, dialogue, sizeof *dialogue))
        bfz_dialogue_release(dialogue);
}

static struct bfz_dialogue take_spare(struct bfz_worklist *work)
{
    size_t count = BFZ_LENGTH(struct bfz_dialogue, work->spares);
    if (count == 0)
        return (struct bfz_dialogue){0};
    work->spares.length -= sizeof(struct bfz_dialogue);
    return *BFZ_AT(struct bfz_dialogue, work->spares, count - 1);
}

void bfz_worklist_hold(struct bfz_worklist *work, struct bfz_buffer *list, struct bfz_suspect suspect,
                       struct bfz_dialogue *dialogue)
{
    suspect.dialogue = take_spare(work);
    bfz_dialogue_swap(&suspect.dialogue, dialogue);
    if (!bfz_buffer_append(list, &suspect, sizeof suspect)) {
        bfz_dialogue_release(&suspect.dialogue);
        bfz_fail_memory(work->error);
    }
}

struct bfz_suspect *bfz_worklist_suspect(const struct bfz_worklist *work, bfz_case_ref ref)
{
    BFZ_EACH (struct bfz_suspect, suspect, work->suspects) {
        if (suspect->ticket.ref == ref)
            return suspect;
    }
    return NULL;
}

void bfz_worklist_record(struct bfz_worklist *work, struct bfz_suspect *suspect)
{
    struct bfz_case test_case;
    bfz_case_table_recall(&work->cases, suspect->ticket.ref, &test_case);
    bfz_case_log_add(work->log, &test_case, &suspect->dialogue, suspect->ticket.is_recorded);
}

void bfz_worklist_acquit(struct bfz_worklist *work, bool (*is_cleared)(const struct bfz_suspect *, const void *),
                         const void *context)
{
    size_t kept = 0;
    BFZ_EACH (struct bfz_suspect, suspect, work->suspects) {
        if (is_cleared(suspect, context)) {
            bfz_worklist_record(work, suspect);
            keep_spare(work, &suspect->dialogue);
        } else {
            *BFZ_AT(struct bfz_suspect, work->suspects, kept++) = *suspect;
        }
    }
    work->suspects.length = kept * sizeof(struct bfz_suspect);
}

void bfz_worklist_dismiss(struct bfz_worklist *work, struct bfz_suspect *suspect)
{
    keep_spare(work, &suspect->dialogue);
    remove_item(&work->suspects, suspect, sizeof *suspect);
}

void bfz_worklist_dismiss_all(struct bfz_worklist *work, struct bfz_buffer *list)
{
    BFZ_EACH (struct bfz_suspect, suspect, *list)
        keep_spare(work, &suspect->dialogue);
    list->length = 0;
}
