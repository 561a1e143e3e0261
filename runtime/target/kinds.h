/* The kinds of target. */
#ifndef BFZ_TARGET_KINDS_H
#define BFZ_TARGET_KINDS_H

#include "target/target.h"

/* The first kind that fits. There always is one. */
const struct bfz_target_ops *bfz_target_kind(const struct bfz_target_setup *setup);

#endif
