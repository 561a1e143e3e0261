/* One defect, as a record holds it. */
#ifndef BFZ_RECORD_FINDING_H
#define BFZ_RECORD_FINDING_H

#include "record/dialogue.h"

enum bfz_finding_kind {
    BFZ_FINDING_CRASH,
    BFZ_FINDING_HANG,
    BFZ_FINDING_FORBIDDEN,
    BFZ_FINDING_MONITOR,
    BFZ_FINDING_KIND_COUNT,
};

/* It ends in NULL. */
extern const char *const bfz_finding_kind_names[];
/* The outcome of a case that is guilty of such a finding. */
enum bfz_outcome bfz_finding_outcome(enum bfz_finding_kind kind);

/* All zeros is an empty finding. */
struct bfz_finding {
    uint32_t id; /* from 1 */
    enum bfz_finding_kind kind;
    uint64_t number; /* of the case that first showed it; 0 for none */
    uint64_t times_seen;
    bool confirmed;
    bool delayed;          /* it shows only after the case's own exchange is over */
    uint32_t late_ms;      /* and that much later */
    struct bfz_buffer key; /* findings with one key are one defect */
    struct bfz_buffer signature, case_id, note;
    struct bfz_buffer output;     /* the target's last, and its stack */
    struct bfz_buffer suspects;   /* ids, a line each */
    struct bfz_buffer reproducer; /* struct bfz_dialogue: the smallest series known to show it */
};

static inline size_t bfz_finding_dialogue_count(const struct bfz_finding *finding)
{
    return BFZ_LENGTH(struct bfz_dialogue, finding->reproducer);
}

static inline struct bfz_dialogue *bfz_finding_dialogue(const struct bfz_finding *finding, size_t index)
{
    return BFZ_AT(struct bfz_dialogue, finding->reproducer, index);
}

/* Its dialogues, but for the probe at the end. */
size_t bfz_finding_case_count(const struct bfz_finding *finding);
/* Whether memory ran out for any part of it. */
bool bfz_finding_failed(const struct bfz_finding *finding);
void bfz_finding_release(struct bfz_finding *finding);

#endif
