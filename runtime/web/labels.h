/* Renders a recorded case again, to tell which field each of its bytes belongs to. */
#ifndef BFZ_WEB_LABELS_H
#define BFZ_WEB_LABELS_H

#include "core/basics/variables.h"
#include "core/cases/sequence.h"
#include "record/secrets.h"

/* All zeros renders nothing. The owner sets the first four members. */
struct bfz_labels {
    const struct bfz_protocol *protocol;
    struct bfz_variables variables; /* as each case started with them */
    size_t max_bytes;
    const struct bfz_secrets *secrets; /* which the page hides, or NULL */

    struct bfz_renderer *renderer; /* made when first needed */
    struct bfz_case test_case;
    struct bfz_buffer steps, spans;
    bool has_failed; /* memory has run out */

    /* The last message rendered. */
    const struct bfz_step *step;
    struct bfz_buffer message;
    struct bfz_delivery delivery;
};

/* A stretch of a message. */
struct bfz_label {
    uint32_t node; /* 0 if it is not known */
    size_t end;
    bool is_mutated;
};

void bfz_labels_release(struct bfz_labels *labels);
/* Whether memory has run out since the last call. If so, the labels start afresh. */
bool bfz_labels_take_failure(struct bfz_labels *labels);
/* Whether rendering calls a C function of the user's, which may not expect a second thread. */
bool bfz_calls_user_code(const struct bfz_protocol *protocol);

/* Turns to a dialogue's case, and returns how many messages it sends: 0 if that cannot be told. */
size_t bfz_labels_begin(struct bfz_labels *labels, const struct bfz_dialogue *dialogue);
bool bfz_labels_render(struct bfz_labels *labels, size_t index);
/* Appends a struct bfz_label for each stretch of `sent`, which may differ from the message rendered where a value
 * was captured. `sent` has the secrets hidden, and afterwards the rendered message has too. */
void bfz_labels_fit(struct bfz_labels *labels, struct bfz_bytes sent, struct bfz_buffer *out);

#endif
