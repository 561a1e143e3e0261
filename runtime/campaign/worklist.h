/* The cases that one instance has taken from the source and is not done with. */
#ifndef BFZ_CAMPAIGN_WORKLIST_H
#define BFZ_CAMPAIGN_WORKLIST_H

#include "campaign/case_log.h"
#include "exchange/task.h"
#include "triage/history.h"

/* A case on its way into the record. */
struct bfz_ticket {
    bfz_case_ref ref;
    unsigned tries;   /* how often it has been sent back */
    bool is_recorded; /* it is run again only to see whether it is guilty */
    bool is_isolated; /* it runs by itself, with a probe after it */
};

/* A case that is over, but not recorded until the target is known to have lived through it. */
struct bfz_suspect {
    struct bfz_ticket ticket;
    uint64_t started, ended; /* on a clock that counts the starts of cases */
    bool is_accused;         /* no later exchange clears it */
    struct bfz_exchange_result result;
    struct bfz_dialogue dialogue;
};

/* All zeros but for the first three members is empty. */
struct bfz_worklist {
    struct bfz_case_log *log;
    struct bfz_error *error;
    struct bfz_case_table cases;
    struct bfz_history history;   /* since the target started */
    struct bfz_history unwatched; /* a restart came too soon after these for a late fault to show */
    struct bfz_buffer retries;    /* struct bfz_ticket, the next one last */
    struct bfz_buffer suspects;   /* struct bfz_suspect */
    struct bfz_buffer guilty;     /* struct bfz_suspect: their replies show a finding that is not listed yet */
    struct bfz_buffer spares;     /* struct bfz_dialogue, for their memory */
};

void bfz_worklist_release(struct bfz_worklist *work);

void bfz_worklist_note_sent(struct bfz_worklist *work, bfz_case_ref ref, int64_t sent_us);
/* The target is gone. The cases that it got since `since_us` are kept as unwatched. */
void bfz_worklist_end_history(struct bfz_worklist *work, int64_t since_us);

/* Has the case run again next. It waits only once, however often it is sent back. */
void bfz_worklist_retry(struct bfz_worklist *work, struct bfz_ticket ticket);
/* The next to run again, or NULL. */
const struct bfz_ticket *bfz_worklist_next_retry(const struct bfz_worklist *work);
/* Takes a case out of those that wait to run again. False if it is not among them. */
bool bfz_worklist_take_retry(struct bfz_worklist *work, bfz_case_ref ref, struct bfz_ticket *out);

/* Adds a suspect to `list`, which is `suspects` or `guilty`, with the contents of `dialogue`. */
void bfz_worklist_hold(struct bfz_worklist *work, struct bfz_buffer *list, struct bfz_suspect suspect,
                       struct bfz_dialogue *dialogue);
/* NULL if the case is no suspect. */
struct bfz_suspect *bfz_worklist_suspect(const struct bfz_worklist *work, bfz_case_ref ref);
/* Records a suspect as its dialogue has it. It stays in its list. */
void bfz_worklist_record(struct bfz_worklist *work, struct bfz_suspect *suspect);
/* Records the suspects for which `is_cleared` holds, which then are none. */
void bfz_worklist_acquit(struct bfz_worklist *work, bool (*is_cleared)(const struct bfz_suspect *, const void *),
                         const void *context);
/* These forget suspects without recording them. */
void bfz_worklist_dismiss(struct bfz_worklist *work, struct bfz_suspect *suspect);
void bfz_worklist_dismiss_all(struct bfz_worklist *work, struct bfz_buffer *list);

static inline size_t bfz_suspect_count(const struct bfz_worklist *work)
{
    return BFZ_LENGTH(struct bfz_suspect, work->suspects);
}

#endif
