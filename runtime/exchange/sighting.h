/* One appearance of a defect, and the name by which it is known again. */
#ifndef BFZ_EXCHANGE_SIGHTING_H
#define BFZ_EXCHANGE_SIGHTING_H

#include "exchange/exchange.h"
#include "platform/process.h"

struct bfz_sighting {
    enum bfz_outcome kind; /* BFZ_OUTCOME_OK for none */
    bool is_located;       /* its key tells defects apart without knowing the case */
    bool is_in_reply;      /* the target lives on */

    char signature[320];
    char key[512];
    char place[100]; /* sets it apart from another finding with its signature */
    struct bfz_buffer output;
};

/* Makes it a sighting of nothing, and keeps its memory. */
void bfz_sighting_clear(struct bfz_sighting *sighting);
/* `stack` may be NULL. The output must be in place, and the stack is added to it. */
void bfz_sighting_set(struct bfz_sighting *sighting, enum bfz_outcome kind, const char *what,
                      const struct bfz_stack *stack);
/* From the end of the target's process, or from a sanitizer's report in the output. */
void bfz_sighting_of_fault(struct bfz_sighting *sighting, const struct bfz_fault *fault);
/* From a forbidden reply or a hook. False if the exchange has neither. */
bool bfz_sighting_of_exchange(struct bfz_sighting *sighting, const struct bfz_protocol *protocol,
                              const struct bfz_ending_facts *facts, const struct bfz_dialogue *dialogue);
/* Names a sighting that has no stack after the request and field of its case. */
void bfz_sighting_locate(struct bfz_sighting *sighting, const struct bfz_protocol *protocol,
                         const struct bfz_case *test_case);
/* Whether two can be the same defect. */
bool bfz_sighting_matches(const struct bfz_sighting *a, const struct bfz_sighting *b);

#endif
