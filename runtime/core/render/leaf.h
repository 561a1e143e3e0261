/* The bytes of each kind of node that is more than its children's, with the node's own edit applied. Other nodes are
 * read through the renderer's scope, as an expression reads them. */
#ifndef BFZ_CORE_RENDER_LEAF_H
#define BFZ_CORE_RENDER_LEAF_H

#include "core/render/renderer.h"

/* The value of a node that is not a block. */
void bfz_leaf_value(struct bfz_renderer *renderer, uint32_t index, struct bfz_value *out);
/* Passes `bytes`, the block's children, through its encoders. */
struct bfz_bytes bfz_leaf_encode(struct bfz_renderer *renderer, uint32_t node, struct bfz_bytes bytes);

#endif
