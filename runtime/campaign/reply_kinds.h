/* Sorts replies into kinds by a tree of their first words or bytes. A node of the tree that has had many different
 * values holds an echo, a counter or a time, and from then on all its values count as one. */
#ifndef BFZ_CAMPAIGN_REPLY_KINDS_H
#define BFZ_CAMPAIGN_REPLY_KINDS_H

#include "exchange/exchange.h"

enum { BFZ_REPLY_KIND_SLOTS = 1 << 16 };

/* All zeros is empty. */
struct bfz_reply_kinds {
    bool exists[BFZ_REPLY_KIND_SLOTS];
    uint8_t children[BFZ_REPLY_KIND_SLOTS];
};

/* Appends a uint32_t below BFZ_REPLY_KIND_SLOTS for each reply's kind, for each kind that is more
 * general, and for each change from one reply's kind to the next. */
void bfz_reply_kinds_list(struct bfz_reply_kinds *kinds, const struct bfz_exchange *exchange, struct bfz_buffer *out);

#endif
