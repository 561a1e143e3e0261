/* Finds the values of --set in any bytes, and puts their variables' names in their place. docs/secrets.md says which
 * forms of a value are found. */
#ifndef BFZ_RECORD_SECRETS_H
#define BFZ_RECORD_SECRETS_H

#include "core/basics/arena.h"
#include "record/dialogue.h"

/* All zeros hides nothing, and so does NULL. Once the last is added, any number of threads may use it. */
struct bfz_secrets {
    struct bfz_buffer forms; /* the ways in which the values may be written */
    struct bfz_buffer words; /* the values that are too short to be sought within other words */
    struct bfz_buffer pairs; /* where each pair of bytes is in the forms */
    uint32_t *last_pair;     /* for each value of two bytes, its last entry in `pairs`, from 1 */
    struct bfz_arena arena;
};

/* Takes NAME=VALUE, and copies it. False when memory runs out. */
BFZ_MUST_USE bool bfz_secrets_add(struct bfz_secrets *secrets, const char *assignment);
void bfz_secrets_release(struct bfz_secrets *secrets);
/* The NAME of NAME=VALUE, without a $ before it. */
struct bfz_bytes bfz_assignment_name(const char *assignment);

bool bfz_secrets_are_in(const struct bfz_secrets *secrets, struct bfz_bytes bytes);

/* A lack of memory in the functions below marks what they change as failed, and leaves no secret in it. */
void bfz_secrets_add_hidden(const struct bfz_secrets *secrets, struct bfz_bytes bytes, struct bfz_buffer *out);
void bfz_secrets_hide(const struct bfz_secrets *secrets, struct bfz_buffer *bytes);
/* Hides them in each message and note. */
void bfz_secrets_hide_dialogue(const struct bfz_secrets *secrets, struct bfz_dialogue *dialogue);
/* Also moves the message's struct bfz_span, which are in order. A name goes to the span in which its value begins. */
void bfz_secrets_hide_fields(const struct bfz_secrets *secrets, struct bfz_buffer *message, struct bfz_buffer *spans);

#endif
