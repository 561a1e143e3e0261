/* Tells in advance whether a case can be sent, so that a skipped one costs no connection. */
#ifndef BFZ_CAMPAIGN_SCREEN_H
#define BFZ_CAMPAIGN_SCREEN_H

#include "core/render/preview.h"
#include "exchange/rig.h"

enum bfz_rigidity { BFZ_PLIABLE, BFZ_RIGID, BFZ_RIGID_AND_FITS };

struct bfz_screen {
    struct bfz_rig *rig;
    struct bfz_preview preview;
    struct bfz_buffer payload;
    bool *depends_on_peer;       /* by request: what is on the wire may */
    enum bfz_rigidity *rigidity; /* by request */
};

/* Both put a failure in the rig's error. */
BFZ_MUST_USE bool bfz_screen_init(struct bfz_screen *screen, struct bfz_rig *rig);
bool bfz_screen_passes(struct bfz_screen *screen, const struct bfz_case *test_case);
void bfz_screen_release(struct bfz_screen *screen);

#endif
