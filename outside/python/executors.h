/* concurrent.futures: who runs a future, and which executor has it queued. */
#pragma once

#include "outside/actor.h"
#include "outside/python/frames.h"

/* The executor whose worker's loop this frame is; its address is 0 for any other frame. */
struct wh_far_instance wh_far_executor_of(const struct wh_far_frame *frame);
/* Claims a busy worker's place in its executor, and the future that it or a task is to finish. */
void wh_claim_work(struct wh_far_actor *actor);
/* Adds each future that waits in the executor's queue, with `value`. */
void wh_far_list_queued(const struct wh_far_instance *executor, GHashTable *futures, void *value);
/* The concurrent future that one of asyncio's is chained to, or NULL. */
const PyObject *wh_far_chained_future(const PyObject *future);
