/* What an exchange is asked to do, and what came of it. */
#ifndef BFZ_EXCHANGE_TASK_H
#define BFZ_EXCHANGE_TASK_H

#include "record/dialogue.h"

enum bfz_patience {
    BFZ_WAIT_FITTED, /* replies that must come get the full timeout, and others what they are worth */
    BFZ_WAIT_FULL,
    BFZ_WAIT_BRIEFLY, /* for a probe whose failure will be looked into */
};

/* What is known of the other side. */
enum bfz_peer {
    BFZ_PEER_UNSEEN,   /* it has not answered since it was started or lost */
    BFZ_PEER_UP,       /* it lasts from one exchange to the next */
    BFZ_PEER_LAUNCHED, /* it was started for this exchange alone */
    BFZ_PEER_GONE,     /* and has ended since */
};

/* Tells a silence for good from a reply that is still being made, without waiting for it. */
struct bfz_rest_check {
    bool (*is_at_rest)(void *context); /* NULL if that cannot be told */
    void *context;
    bool covers_last_reply;
};

struct bfz_task {
    const struct bfz_case *test_case;    /* NULL if only `recorded` is known */
    const struct bfz_dialogue *recorded; /* if not NULL, its messages go out in place of rendered ones */
    bool is_probe;                       /* on a connection of its own, without the hooks of a case */
    bool keep_open;
    bool may_probe_behind;
    enum bfz_patience patience;
    int64_t most_wait_us; /* for any reply; 0 for no limit of its own */
    struct bfz_rest_check rest;
};

enum bfz_exchange_end {
    BFZ_EXCHANGE_PLAYED_OUT, /* as its dialogue's outcome says */
    BFZ_EXCHANGE_REFUSED,
    BFZ_EXCHANGE_SKIPPED, /* with the values from the peer, it cannot be rendered */
    BFZ_EXCHANGE_ABORTED, /* by us */
};

/* How an exchange went, beyond its dialogue's outcome. */
struct bfz_exchange_result {
    enum bfz_exchange_end end;
    bool reached;   /* the target took a message or sent one */
    bool answered;  /* the last reply that was awaited came whole */
    bool timed_out; /* some wait did */
    bool sent_last;
    int64_t waited_out_us; /* in waits that only their deadline ended */
    const struct bfz_rule *unmet, *forbidden;
    const char *forbidden_in; /* the name of a request, or "the greeting" */
    bool has_hook_finding;
    size_t hook_note; /* the index in the dialogue of the note with that finding's signature */
};

#endif
