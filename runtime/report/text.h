/* Cases and findings as text for a terminal. Nothing from a target or a record can act on it. */
#ifndef BFZ_REPORT_TEXT_H
#define BFZ_REPORT_TEXT_H

#include "core/basics/text.h"
#include "record/store.h"

/* Adds 1,234,567. */
void bfz_text_count(struct bfz_buffer *out, uint64_t count);
/* Adds 850ms, 12.3s, 4m05s or 2h10m. */
void bfz_text_time(struct bfz_buffer *out, uint64_t ms);
/* What feedback counts, for its mode: "replies" or "coverage". */
const char *bfz_feedback_unit(const char *mode);
/* A line for each message. Long ones are shortened unless `in_full`. */
void bfz_text_messages(struct bfz_buffer *out, const struct bfz_dialogue *dialogue, const char *indent, bool in_full);
/* A heading, and the messages. */
void bfz_text_case(struct bfz_buffer *out, const struct bfz_dialogue *dialogue, bool in_full);
/* The few lines of a target's output that say most. */
void bfz_text_output(struct bfz_buffer *out, struct bfz_bytes output);

/* How the reader of a report can reach the fuzzer and the record. */
struct bfz_whereabouts {
    const char *program; /* ready for a shell */
    const char *record;
};

/* The command that replays a finding. */
void bfz_text_replay_command(struct bfz_buffer *out, struct bfz_store *store, const struct bfz_finding *finding,
                             const struct bfz_whereabouts *where);
/* A finding's case, reliability, reproducer, suspects, the end of its output, and its variants. */
void bfz_text_finding(struct bfz_buffer *out, const struct bfz_finding *finding);

#endif
