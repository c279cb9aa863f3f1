/* The `with` blocks that a frame is in. Each keeps its manager's __exit__ among the frame's values.
 */
#pragma once

#include "outside/python/frames.h"

enum {
    WH_MOST_BLOCKS = 24 /* Python allows no deeper nesting */
};

struct wh_far_block {
    const PyObject *manager;
    int32_t handler; /* the offset to which an exception in it goes */
};

/* Returns their number. The outermost is first. */
size_t wh_far_blocks(const struct wh_far_frame *frame, struct wh_far_block blocks[WH_MOST_BLOCKS]);
/* The manager whose __exit__ the frame is calling, or NULL. */
const PyObject *wh_far_block_being_left(const struct wh_far_frame *frame);
/* The frame's stack as it entered the block. */
const struct wh_seen_stack *wh_far_block_stack(const struct wh_far_frame *frame,
                                               struct wh_far_block block);
