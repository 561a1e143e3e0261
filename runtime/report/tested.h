/* What a run tested, by request. It is made from a record's sums, and never from its cases. */
#ifndef BFZ_REPORT_TESTED_H
#define BFZ_REPORT_TESTED_H

#include "core/basics/arena.h"
#include "record/shortfall.h"

enum { BFZ_COMMONEST_REPLIES = 3 };

struct bfz_reply_count {
    struct bfz_bytes kind;
    uint64_t cases;
};

/* The cases of all paths that end in one request. */
struct bfz_tested_request {
    struct bfz_bytes name;
    uint64_t run;
    uint64_t not_run;
    uint64_t not_run_for[BFZ_SHORT_REASON_COUNT];
    uint64_t blocked;  /* the rest of `not_run`: recorded as blocked or error, with no further reason */
    uint64_t compared; /* of `run`, those with a recorded reply on a path that is answered unmutated */
    uint64_t as_valid; /* of those */
    uint64_t duration_us;
    struct bfz_reply_count replies[BFZ_COMMONEST_REPLIES]; /* the commonest first; one of no cases is unused */
};

/* A request or field whose mutations nearly all drew one refusal. */
struct bfz_refusal {
    struct bfz_bytes subject;
    uint64_t run;
    struct bfz_reply_count reply;
};

struct bfz_tested {
    struct bfz_buffer requests; /* struct bfz_tested_request, by name */
    struct bfz_buffer refusals; /* struct bfz_refusal, the largest first */
    struct bfz_arena texts;
};

/* A failure stays with the store. The caller releases the result either way. */
struct bfz_tested bfz_tested_read(struct bfz_store *store);
void bfz_tested_release(struct bfz_tested *tested);

#endif
