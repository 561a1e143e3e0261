#include "report/tested.h"

#include <stdlib.h>

#include "core/reply/status.h"
#include "record/reply_kind.h"
#include "record/sql.h"

/* Some cases of one request that fared alike. */
struct share {
    enum { ANSWERED, BLOCKED, SHORT } fate;
    enum bfz_shortfall_reason reason; /* if SHORT */
    struct bfz_bytes request, path, field;
    struct bfz_bytes kind;       /* empty if it was not recorded */
    struct bfz_bytes valid_kind; /* the path's; empty if it is not known */
    uint64_t cases, duration_us;
};

struct shares {
    struct share *first, *end;
};

struct reader {
    struct bfz_tested *tested;
    struct bfz_buffer shares; /* struct share */
};

static bool is_kind(struct bfz_bytes kind, const char *text)
{
    return bfz_bytes_equal(kind, bfz_bytes_from_text(text));
}

static struct bfz_bytes request_of(struct bfz_bytes path)
{
    size_t start = path.length;
    while (start > 0 && path.data[start - 1] != '>')
        start--;
    return bfz_bytes_slice(path, start, SIZE_MAX);
}

/* A path that has had no case gets a share of none. */
static void read_answers(struct reader *reader, struct bfz_store *store)
{
    struct bfz_arena *texts = &reader->tested->texts;
    sqlite3_stmt *row = bfz_sql(store,
                                "SELECT path, name, replies.kind, valid_replies.kind, was_run, cases, duration_us "
                                "FROM answers JOIN fields USING (field) LEFT JOIN replies USING (reply) "
                                "LEFT JOIN valid_replies USING (path) WHERE cases > 0 "
                                "UNION ALL SELECT path, '', '', kind, 1, 0, 0 FROM valid_replies",
                                "");
    while (bfz_sql_row(store, row)) {
        struct share share = {.fate = sqlite3_column_int(row, 4) ? ANSWERED : BLOCKED,
                              .path = bfz_arena_copy(texts, bfz_sql_bytes(row, 0)),
                              .field = bfz_arena_copy(texts, bfz_sql_bytes(row, 1)),

                              .cases = bfz_sql_count(row, 5),
                              .duration_us = bfz_sql_count(row, 6)};
        share.kind = bfz_arena_copy(texts, bfz_sql_shown(store, row, 2));
        share.valid_kind = bfz_arena_copy(texts, bfz_sql_shown(store, row, 3));
        share.request = request_of(share.path);
        /* Silence is no answer to compare with. */
        if (is_kind(share.valid_kind, BFZ_NO_REPLY) || is_kind(share.valid_kind, BFZ_CLOSED_REPLY))
            share.valid_kind.length = 0;
        bfz_buffer_append(&reader->shares, &share, sizeof share);
    }
}

static void take_shortfall(const struct bfz_shortfall *shortfall, void *context)
{
    struct reader *reader = context;
    if (bfz_shortfall_was_sent(shortfall->reason))
        return;
    struct share share = {.fate = SHORT,
                          .reason = shortfall->reason,
                          .request = bfz_arena_copy(&reader->tested->texts, shortfall->request),
                          .cases = shortfall->cases};
    bfz_buffer_append(&reader->shares, &share, sizeof share);
}

typedef int share_order(const void *, const void *);

static int by_request(const void *a, const void *b)
{
    return bfz_bytes_compare(((const struct share *)a)->request, ((const struct share *)b)->request);
}

static int by_path(const void *a, const void *b)
{
    return bfz_bytes_compare(((const struct share *)a)->path, ((const struct share *)b)->path);
}

static int by_field(const void *a, const void *b)
{
    return bfz_bytes_compare(((const struct share *)a)->field, ((const struct share *)b)->field);
}

static int by_kind(const void *a, const void *b)
{
    return bfz_bytes_compare(((const struct share *)a)->kind, ((const struct share *)b)->kind);
}

/* Sorts the shares, and visits each group of equal ones. */
static void visit_groups(struct shares all, share_order *order, void (*visit)(struct shares, void *), void *context)
{
    qsort(all.first, (size_t)(all.end - all.first), sizeof *all.first, order);
    for (struct shares group = {all.first, all.first}; group.first < all.end; group.first = group.end) {
        while (group.end < all.end && order(group.first, group.end) == 0)
            group.end++;
        visit(group, context);
    }
}

static bool has_byte_at(struct bfz_bytes kind, size_t at)
{
    return bfz_bytes_start_with(kind, BFZ_BYTES_KIND " ") && at + 2 <= kind.length;
}

/* The text is the arena's copy. */
static void blank_byte(struct bfz_bytes kind, size_t at)
{
    if (has_byte_at(kind, at))
        memset((uint8_t *)kind.data + at, '.', 2);
}

/* The recorder learns only in time that a byte is volatile, so the kinds from before then still have its values. */
static void blank_volatile_bytes(struct shares path, void *unused)
{
    (void)unused;
    for (size_t byte = 0; byte < BFZ_TELLING_BYTES; byte++) {
        size_t at = strlen(BFZ_BYTES_KIND " ") + byte * strlen("00 ");
        const struct share *proof = path.first;
        while (proof < path.end && !(has_byte_at(proof->kind, at) && proof->kind.data[at] == '.'))
            proof++;
        for (struct share *share = path.first; proof < path.end && share < path.end; share++) {
            blank_byte(share->kind, at);
            blank_byte(share->valid_kind, at);
        }
    }
}

static bool is_plain_error(struct bfz_bytes kind)
{
    bool has_protocol = bfz_bytes_start_with(kind, "HTTP ") || bfz_bytes_start_with(kind, "RTSP ") ||
                        bfz_bytes_start_with(kind, "SIP ");
    if (has_protocol)
        kind = bfz_bytes_slice(kind, bfz_bytes_find(kind, bfz_bytes_from_text(" ")) + 1, SIZE_MAX);
    return bfz_reply_status(kind) != BFZ_STATUS_PLAIN || is_kind(kind, "NO") || is_kind(kind, "BAD");
}

static bool is_refused(const struct share *share)
{
    if (is_kind(share->kind, BFZ_OTHER_REPLY))
        return false;
    bool differs = share->valid_kind.length > 0 && !bfz_bytes_equal(share->kind, share->valid_kind);
    return differs || is_plain_error(share->kind);
}

struct ranking {
    uint64_t cases; /* with a recorded reply */
    struct bfz_reply_count commonest[BFZ_COMMONEST_REPLIES];
    struct bfz_reply_count refusal; /* the commonest */
};

static void rank_kind(struct shares group, void *context)
{
    struct ranking *ranking = context;
    struct bfz_reply_count all = {.kind = group.first->kind};
    struct bfz_reply_count refused = all;
    if (all.kind.length == 0)
        return;
    for (const struct share *share = group.first; share < group.end; share++) {
        all.cases = bfz_count_add(all.cases, share->cases);
        if (is_refused(share))
            refused.cases = bfz_count_add(refused.cases, share->cases);
    }
    ranking->cases = bfz_count_add(ranking->cases, all.cases);
    if (refused.cases > ranking->refusal.cases)
        ranking->refusal = refused;
    for (size_t rank = 0; rank < BFZ_COMMONEST_REPLIES; rank++) {
        if (all.cases > ranking->commonest[rank].cases) {
            struct bfz_reply_count displaced = ranking->commonest[rank];
            ranking->commonest[rank] = all;
            all = displaced;
        }
    }
}

/* Returns whether nearly all were refused. */
static bool note_refusal(struct bfz_tested *tested, struct bfz_bytes subject, const struct ranking *ranking)
{
    enum { LEAST_CASES = 20, ONE_EXCEPTION_IN = 20 };
    uint64_t exceptions = ranking->cases - ranking->refusal.cases;
    if (ranking->cases < LEAST_CASES || exceptions > ranking->cases / ONE_EXCEPTION_IN)
        return false;
    struct bfz_refusal refusal = {subject, ranking->cases, ranking->refusal};
    bfz_buffer_append(&tested->refusals, &refusal, sizeof refusal);
    return true;
}

static void judge_field(struct shares group, void *tested)
{
    struct ranking ranking = {0};
    /* Edits of a whole message go by the request's name, and most are meant to be refused. */
    if (group.first->field.length == 0 || bfz_bytes_equal(group.first->field, group.first->request))
        return;
    visit_groups(group, by_kind, rank_kind, &ranking);
    note_refusal(tested, group.first->field, &ranking);
}

static void add_to(uint64_t *sum, uint64_t count)
{
    *sum = bfz_count_add(*sum, count);
}

static void count_share(struct bfz_tested_request *request, const struct share *share)
{
    add_to(&request->duration_us, share->duration_us);
    switch (share->fate) {
    case BLOCKED:
        add_to(&request->blocked, share->cases);
        break;
    case SHORT:
        add_to(&request->not_run_for[share->reason], share->cases);
        break;
    case ANSWERED:
        add_to(&request->run, share->cases);
        if (share->kind.length == 0 || share->valid_kind.length == 0)
            break;
        add_to(&request->compared, share->cases);
        if (bfz_bytes_equal(share->kind, share->valid_kind))
            add_to(&request->as_valid, share->cases);
        break;
    }
}

static void sum_request(struct shares group, void *context)
{
    struct bfz_tested *tested = context;
    struct bfz_tested_request request = {.name = group.first->request};
    visit_groups(group, by_path, blank_volatile_bytes, NULL);
    for (const struct share *share = group.first; share < group.end; share++)
        count_share(&request, share);
    for (int reason = 0; reason < BFZ_SHORT_REASON_COUNT; reason++) {
        add_to(&request.not_run, request.not_run_for[reason]);
        /* Those that were tried are recorded as blocked too. */
        if (bfz_shortfall_fails_run(reason))
            request.blocked -= BFZ_MIN(request.blocked, request.not_run_for[reason]);
    }
    add_to(&request.not_run, request.blocked);

    struct ranking ranking = {0};
    visit_groups(group, by_kind, rank_kind, &ranking);
    memcpy(request.replies, ranking.commonest, sizeof request.replies);
    if (!note_refusal(tested, request.name, &ranking))
        visit_groups(group, by_field, judge_field, tested);
    bfz_buffer_append(&tested->requests, &request, sizeof request);
}

static int largest_first(const void *left, const void *right)
{
    const struct bfz_refusal *a = left;
    const struct bfz_refusal *b = right;
    if (a->reply.cases != b->reply.cases)
        return a->reply.cases > b->reply.cases ? -1 : 1;
    return bfz_bytes_compare(a->subject, b->subject);
}

struct bfz_tested bfz_tested_read(struct bfz_store *store)
{
    struct bfz_tested tested = {0};
    struct reader reader = {.tested = &tested};
    read_answers(&reader, store);
    bfz_store_visit_shortfalls(store, take_shortfall, &reader);
    bool is_read = !reader.shares.failed && !tested.texts.failed;
    if (is_read && reader.shares.length) {
        struct share *first = BFZ_AT(struct share, reader.shares, 0);
        visit_groups((struct shares){first, first + BFZ_LENGTH(struct share, reader.shares)}, by_request, sum_request,
                     &tested);
    }
    if (tested.refusals.length)
        qsort(tested.refusals.data, BFZ_LENGTH(struct bfz_refusal, tested.refusals), sizeof(struct bfz_refusal),
              largest_first);
    if (!is_read || tested.requests.failed || tested.refusals.failed)
        bfz_fail_memory(&store->error);
    bfz_buffer_release(&reader.shares);
    return tested;
}

void bfz_tested_release(struct bfz_tested *tested)
{
    bfz_buffer_release(&tested->requests);
    bfz_buffer_release(&tested->refusals);
    bfz_arena_release(&tested->texts);
}
