/* What the run page is made from. One thread may use a page at a time.
 *
 * Its views, which docs/web.md describes, are JSON, and JSON's null if there is no such thing. A view's failed read is
 * reported by bfz_store_commit, and its lack of memory by bfz_json_write. */
#ifndef BFZ_WEB_PAGE_H
#define BFZ_WEB_PAGE_H

#include "record/json.h"
#include "report/text.h"
#include "web/labels.h"

/* What a run and its page tell each other, from their two threads. */
struct bfz_page_link {
    _Atomic bool is_paused;
    _Atomic uint64_t left;          /* cases; BFZ_SATURATED if there is no end in sight */
    _Atomic int64_t elapsed_ms;     /* since this command began to send */
    _Atomic(const char *) activity; /* a literal, or NULL */
    uint64_t duration_ms;           /* 0 for none */
};

struct bfz_page {
    struct bfz_store *store;
    struct bfz_whereabouts where;
    const char *warning;                 /* about the record, or NULL */
    const struct bfz_sequence *sequence; /* NULL unless the record is from this fuzzer's definition */
    struct bfz_labels labels;
    struct bfz_page_link *link; /* NULL unless the run is in this process */
};

#endif
