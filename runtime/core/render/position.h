/* Where a node is in the message in hand, and how often. A message may ask that of each of its nodes. */
#ifndef BFZ_CORE_RENDER_POSITION_H
#define BFZ_CORE_RENDER_POSITION_H

#include "core/render/renderer.h"

/* What offset() gives. */
size_t bfz_node_offset(struct bfz_renderer *renderer, uint32_t node);
/* What count() gives. */
uint64_t bfz_node_count(struct bfz_renderer *renderer, uint32_t node);

#endif
