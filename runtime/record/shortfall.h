/* What a run was asked to test and did not, or not fully. */
#ifndef BFZ_RECORD_SHORTFALL_H
#define BFZ_RECORD_SHORTFALL_H

#include "record/store.h"

enum bfz_shortfall_reason {
    BFZ_SHORT_PATH_DOWN,   /* not run: its path does not work, even unmutated */
    BFZ_SHORT_VALID_FAILS, /* sent, but the valid request is not accepted either, so they prove nothing */
    BFZ_SHORT_TURNED_AWAY, /* not run: the target never took it */
    BFZ_SHORT_HOOK_FAILED, /* not run */
    BFZ_SHORT_HURRIED,     /* run, got no reply, and the run ended before it was repeated without shortcuts */
    BFZ_SHORT_UNWATCHED,   /* run, but a restart or the end came too soon for a late fault to show */
    BFZ_SHORT_SKIPPED,     /* not run: too large, off the wire, or not for its path or transport */
    BFZ_SHORT_PUT_OFF,     /* not run: cases like it crash or stall the target */
    BFZ_SHORT_DROPPED,     /* not run: a crash threshold was reached */
    BFZ_SHORT_REASON_COUNT,
};

/* As records and reports have them. It ends in NULL. */
extern const char *const bfz_shortfall_names[];
/* Whether such cases make a run fail that has no finding. */
bool bfz_shortfall_fails_run(enum bfz_shortfall_reason reason);
/* Whether such cases did reach the target. */
bool bfz_shortfall_was_sent(enum bfz_shortfall_reason reason);

enum { BFZ_MOST_EXAMPLES = 10 };

/* The cases of one path that fell short for one reason. */
struct bfz_shortfall {
    enum bfz_shortfall_reason reason;
    uint64_t cases;
    struct bfz_bytes path;     /* "login->cmd" */
    struct bfz_bytes request;  /* "cmd" */
    struct bfz_bytes examples; /* up to BFZ_MOST_EXAMPLES case ids, a line each; may be empty */
};

/* A case that --resume must send again. One that was not run is recorded as `blocked` or `error`, or not at all. */
struct bfz_owed_case {
    uint64_t number;
    enum bfz_shortfall_reason reason;
};

/* Removes the shortfalls and the owed cases. */
void bfz_store_clear_shortfalls(struct bfz_store *store);
/* If the path has one for that reason already, the cases and examples are added to it. One of no cases is ignored. */
void bfz_store_add_shortfall(struct bfz_store *store, const struct bfz_shortfall *shortfall);
/* In place of one with that number. */
void bfz_store_add_owed(struct bfz_store *store, struct bfz_owed_case owed);

/* Visits them by path. The shortfall is valid only during the call. */
typedef void bfz_shortfall_visitor(const struct bfz_shortfall *shortfall, void *context);
void bfz_store_visit_shortfalls(struct bfz_store *store, bfz_shortfall_visitor *visit, void *context);
/* Appends a struct bfz_owed_case for each, in order of number. */
void bfz_store_list_owed(struct bfz_store *store, struct bfz_buffer *out);
/* The same for a run that was killed before it could list them: all that it may have owed. Those are the cases that
 * were not answered or not run, and those of its last `late_ms`. */
void bfz_store_guess_owed(struct bfz_store *store, uint64_t late_ms, struct bfz_buffer *out);
/* Whether any shortfall is of a reason that makes a run fail. */
bool bfz_store_has_untested(struct bfz_store *store);

#endif
