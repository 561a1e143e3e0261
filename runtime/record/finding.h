/* One defect, as a record holds it. */
#ifndef BFZ_RECORD_FINDING_H
#define BFZ_RECORD_FINDING_H

#include "record/dialogue.h"

enum bfz_finding_kind {
    BFZ_FINDING_CRASH,
    BFZ_FINDING_HANG,
    BFZ_FINDING_FORBIDDEN,
    BFZ_FINDING_MONITOR,
    BFZ_FINDING_BROKEN, /* a path that worked stops working */
    BFZ_FINDING_KIND_COUNT,
};

/* It ends in NULL. */
extern const char *const bfz_finding_kind_names[];
/* The outcome of a case that is guilty of such a finding. */
enum bfz_outcome bfz_finding_outcome(enum bfz_finding_kind kind);

/* How a finding was seen, and so what a replay needs in order to see it. */
enum bfz_means {
    BFZ_SEEN_SOMEHOW,    /* not recorded, as in format 1 */
    BFZ_SEEN_BY_PROBE,   /* any client can see it */
    BFZ_SEEN_BY_PROCESS, /* only with --target-cmd */
    BFZ_SEEN_BY_MONITOR,
    BFZ_SEEN_BY_RULE,
    BFZ_SEEN_BY_HOOK,
};

/* It ends in NULL. */
extern const char *const bfz_means_names[];

/* Another way to a finding's defect, such as from another caller. Its members are as the finding's. */
struct bfz_variant {
    uint64_t number, times_seen;
    uint32_t times_tried, times_shown;
    struct bfz_buffer key; /* tells it from the finding's other variants */
    struct bfz_buffer signature, case_id, output;
    struct bfz_buffer reproducer; /* struct bfz_dialogue */
};

/* All zeros is an empty finding. */
struct bfz_finding {
    uint32_t id; /* from 1 */
    enum bfz_finding_kind kind;
    uint64_t number; /* of the case that first showed it; 0 for none */
    uint64_t times_seen;
    enum bfz_means seen_by;
    uint32_t times_tried, times_shown; /* trials of its reproducer; 0 if unknown */
    bool confirmed;
    bool delayed;          /* it shows only after the case's own exchange is over */
    uint32_t late_ms;      /* and that much later */
    struct bfz_buffer key; /* findings with one key are one defect */
    struct bfz_buffer signature, case_id, note;
    struct bfz_buffer output;     /* the target's last, and its stack */
    struct bfz_buffer suspects;   /* ids, a line each */
    struct bfz_buffer reproducer; /* struct bfz_dialogue: the smallest series known to show it */
    struct bfz_buffer variants;   /* struct bfz_variant */
};

static inline size_t bfz_finding_dialogue_count(const struct bfz_finding *finding)
{
    return BFZ_LENGTH(struct bfz_dialogue, finding->reproducer);
}

static inline struct bfz_dialogue *bfz_finding_dialogue(const struct bfz_finding *finding, size_t index)
{
    return BFZ_AT(struct bfz_dialogue, finding->reproducer, index);
}

/* The dialogues of a reproducer, or of the finding's own, but for the probe at the end. */
size_t bfz_reproducer_case_count(const struct bfz_buffer *reproducer);
size_t bfz_finding_case_count(const struct bfz_finding *finding);
/* Adds an empty variant, which is valid until the next is added; NULL when memory runs out. */
struct bfz_variant *bfz_finding_add_variant(struct bfz_finding *finding);
/* Whether memory ran out for any part of it. */
bool bfz_finding_failed(const struct bfz_finding *finding);
void bfz_finding_release(struct bfz_finding *finding);

#endif
