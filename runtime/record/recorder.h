/* Records a run. Cases are handed over in batches to a thread that writes them, off the sending path. */
#ifndef BFZ_RECORD_RECORDER_H
#define BFZ_RECORD_RECORDER_H

#include <stdio.h>

#include "record/store.h"

#define BFZ_ALL_PASSES UINT64_MAX

struct bfz_recording {
    const struct bfz_protocol *protocol;
    struct bfz_store *store;
    FILE *lines; /* for every case as JSON Lines, or NULL */
    FILE *dump;  /* for every case as text, or NULL */
    /* Makes the text for `dump`. */
    void (*describe)(struct bfz_buffer *out, const struct bfz_dialogue *dialogue, const void *context);
    const void *describe_context;
    uint64_t passes; /* how many cases before a failure keep their traffic */
};

/* Borrows all that `recording` names. NULL with an error. */
struct bfz_recorder *bfz_recorder_new(const struct bfz_recording *recording, struct bfz_error *error);
/* Writes what is left. */
void bfz_recorder_free(struct bfz_recorder *recorder);

/* Takes the dialogue's contents and leaves others in their place. `amends` is for a case that was added before,
 * whose outcome, duration and reply are then replaced. */
void bfz_recorder_add(struct bfz_recorder *recorder, const struct bfz_case *test_case, struct bfz_dialogue *dialogue,
                      bool amends);
/* Tells how a path is answered unmutated, which its cases are compared with. Call it before the first of those.
 * One that is blocked is not compared with, but still shows which protocol the path speaks. */
void bfz_recorder_add_valid(struct bfz_recorder *recorder, uint32_t path, const struct bfz_dialogue *dialogue);
/* Has the cases so far written soon. False with the error once any write has failed. */
bool bfz_recorder_flush(struct bfz_recorder *recorder, struct bfz_error *error);
/* Waits until all is written. The store is then the caller's until the next call on the recorder. */
struct bfz_store *bfz_recorder_pause(struct bfz_recorder *recorder);
/* Saves a finding at once, after the cases so far. */
bool bfz_recorder_put_finding(struct bfz_recorder *recorder, const struct bfz_finding *finding, bool durably,
                              struct bfz_error *error);
/* Adds cases to the corpus, given an id on each line. */
bool bfz_recorder_put_corpus(struct bfz_recorder *recorder, struct bfz_bytes ids, uint64_t reached,
                             struct bfz_error *error);
/* Commits the facts that were set while paused, and writes them as a JSON line of that type: "run", or
 * "summary", which has the shortfalls too. */
bool bfz_recorder_put_facts(struct bfz_recorder *recorder, const char *type, struct bfz_error *error);

#endif
