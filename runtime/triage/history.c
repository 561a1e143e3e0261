#include "triage/history.h"

enum { LEAST_KEPT = 1 << 17, MOST_KEPT = LEAST_KEPT + LEAST_KEPT / 4 };

bool bfz_history_add(struct bfz_history *history, struct bfz_sent_case sent)
{
    if (bfz_history_count(history) == MOST_KEPT) {
        memmove(history->cases.data, bfz_history_at(history, MOST_KEPT - LEAST_KEPT), LEAST_KEPT * sizeof sent);
        history->cases.length = LEAST_KEPT * sizeof sent;
    }
    return bfz_buffer_append(&history->cases, &sent, sizeof sent);
}

void bfz_history_remove(struct bfz_history *history, bfz_case_ref ref)
{
    size_t kept = 0;
    BFZ_EACH (struct bfz_sent_case, sent, history->cases) {
        if (sent->ref != ref)
            *bfz_history_at(history, kept++) = *sent;
    }
    history->cases.length = kept * sizeof(struct bfz_sent_case);
}

void bfz_history_release(struct bfz_history *history)
{
    bfz_buffer_release(&history->cases);
}
