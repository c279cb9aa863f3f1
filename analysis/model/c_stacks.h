/* Stacks that have C frames among the Python ones. They only divide the time of other samples. */
#pragma once

#include "analysis/model/resource.h"

struct wh_c_stacks {
    GHashTable *samples;   /* by actor and Python frames: a GPtrArray of struct wh_tally */
    GHashTable *functions; /* the C ones, by id */
    GHashTable *stacks;    /* a set of all their frames */
};

struct wh_c_stacks wh_c_stacks_new(void);
void wh_c_stacks_clear(struct wh_c_stacks *native);

/* The one frame that is equal to this. */
const struct wh_stack *wh_c_stacks_frame(struct wh_c_stacks *native, struct wh_stack frame);
/* It uses the actor, stack, state, count and time. */
void wh_c_stacks_add(struct wh_c_stacks *native, struct wh_tally sample);

static inline bool wh_is_c_frame(const struct wh_stack *frame)
{
    return frame && frame->function->provenance == WH_CODE_NATIVE;
}
