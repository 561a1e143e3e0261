/* A target that runs elsewhere, or that someone else has started. Only its answers tell how it is. */
#include "target/target.h"

static bool fits(const struct bfz_target_setup *setup)
{
    return setup->command == NULL;
}

const struct bfz_target_ops bfz_target_remote = {.fits = fits};
