/* The run page: views of a record, as JSON. docs/web.md describes them. One thread may use a page at a time. */
#ifndef BFZ_WEB_PAGE_H
#define BFZ_WEB_PAGE_H

#include "record/objects.h"
#include "report/export.h"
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

enum { BFZ_ANY_OUTCOME = -1, BFZ_NOT_OK = -2 };

struct bfz_case_search {
    const char *words; /* which a case's id must all hold; or a case number, to start from */
    int outcome;       /* an enum bfz_outcome, or one of the two above */
    int64_t from;
    size_t most;
    int64_t until_us; /* when to give up and say where to go on */
};

/* Each returns JSON's null if there is no such thing. A failed read is reported by bfz_store_commit, and a lack of
 * memory by bfz_json_write. */
json_t *bfz_page_run(struct bfz_page *page);
json_t *bfz_page_session(struct bfz_page *page);
json_t *bfz_page_cases(struct bfz_page *page, const struct bfz_case_search *search);
json_t *bfz_page_case(struct bfz_page *page, int64_t number);
json_t *bfz_page_finding(struct bfz_page *page, int64_t id);

/* Appends a whole message: of the case numbered `place`, or of connection `place` of a finding that is not 0. */
bool bfz_page_message(struct bfz_page *page, int64_t finding, int64_t place, int64_t position, struct bfz_buffer *out);
/* The page as one file of HTML. The export's context is the page. */
bfz_exporter bfz_export_page;

/* text.c */
/* A string in which control characters and those that reorder text are spelled out. */
json_t *bfz_page_line(struct bfz_bytes text);
/* The same, with its line ends kept. */
json_t *bfz_page_lines(struct bfz_bytes text);
/* A case number is a string, since JavaScript's numbers end at 2^53. */
json_t *bfz_page_number(int64_t number);

#endif
