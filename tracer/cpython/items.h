/* Counts the items that pass through queues. */
#pragma once

#include "tracer/cpython/api.h"
#include "tracer/state/records.h"

void wh_py_item_put(struct wh_live_thread *self, struct wh_lock *lock, const PyObject *item,
                    bool fifo);
void wh_py_item_got(struct wh_live_thread *self, struct wh_lock *lock, const PyObject *item);

/*
 * Queue.put() and get() call notify() exactly when an item has moved, and notify() tries the
 * queue's mutex to check that it is held. Call this for such a try.
 */
void wh_py_queue_probed(struct wh_live_thread *self, struct wh_lock *lock, uint32_t marks);
/* The same without a stack, once the frames are known. Returns false if this call is another. */
bool wh_py_queue_probed_again(struct wh_live_thread *self, struct wh_lock *lock);
