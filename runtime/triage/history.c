#include "triage/history.h"

enum { LEAST_KEPT = 1 << 17, MOST_KEPT = LEAST_KEPT + LEAST_KEPT / 4 };

bool bfz_history_add(struct bfz_history *history, struct bfz_sent_case sent)
{
    if (bfz_history_count(history) == MOST_KEPT) {
        memmove(history->cases.data, bfz_history_at(history, MOST_KEPT - LEAST_KEPT), LEAST_KEPT * sizeof sent);
        history->cases.length = LEAST_KEPT * sizeof sent;
        history->forgotten += MOST_KEPT - LEAST_KEPT;
    }
    return bfz_buffer_append(&history->cases, &sent, sizeof sent);
}

struct bfz_sent_case *bfz_history_find(const struct bfz_history *history, uint64_t serial)
{
    if (serial < history->forgotten || serial >= bfz_history_next_serial(history))
        return NULL;
    return bfz_history_at(history, (size_t)(serial - history->forgotten));
}

void bfz_history_settle(struct bfz_history *history, uint64_t serial)
{
    struct bfz_sent_case *sent = bfz_history_find(history, serial);
    if (sent)
        sent->is_settled = true;
}

size_t bfz_history_count_since(const struct bfz_history *history, int64_t since_us)
{
    size_t first = bfz_history_count(history);
    while (first > 0 && bfz_history_at(history, first - 1)->sent_us >= since_us)
        first--;
    return bfz_history_count(history) - first;
}

void bfz_history_clear(struct bfz_history *history)
{
    history->forgotten = bfz_history_next_serial(history);
    history->cases.length = 0;
}

void bfz_history_release(struct bfz_history *history)
{
    bfz_buffer_release(&history->cases);
}
