/* When each item of a queue was put, and for which request. */
#pragma once

#include "tracer/state/thread.h"

/* `item` is its address, or its number in the order of the queue. */
void wh_stamp_put(struct wh_live_thread *self, const struct wh_instance *queue, uintptr_t item,
                  uint64_t now);
/* The thread's work is that item from now on, even if it had no stamp. */
void wh_stamp_got(struct wh_live_thread *self, const struct wh_instance *queue, uintptr_t item,
                  uint64_t now);
