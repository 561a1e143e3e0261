/* Tells in advance whether a case can be sent, so that a skipped one costs no connection. */
#ifndef BFZ_CAMPAIGN_PREFILTER_H
#define BFZ_CAMPAIGN_PREFILTER_H

#include "core/render/preview.h"
#include "exchange/client.h"

enum bfz_shape { BFZ_SHAPE_VARIES, BFZ_SHAPE_FIXED, BFZ_SHAPE_FIXED_AND_FITS };

struct bfz_prefilter {
    struct bfz_error *error;
    bool is_stream; /* a message can go out in parts, or end early */
    struct bfz_preview preview;
    struct bfz_buffer payload;
    bool *depends_on_peer; /* by request: what is on the wire may */
    enum bfz_shape *shape; /* by request */
};

/* Both put a failure in `error`. */
BFZ_MUST_USE bool bfz_prefilter_init(struct bfz_prefilter *prefilter, struct bfz_client *client,
                                     struct bfz_error *error);
bool bfz_prefilter_passes(struct bfz_prefilter *prefilter, const struct bfz_case *test_case);
void bfz_prefilter_release(struct bfz_prefilter *prefilter);

#endif
