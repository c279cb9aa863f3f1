/* Counts the items that pass through queues. */
#pragma once

#include "tracer/cpython/api.h"
#include "tracer/state/thread.h"

/* `probe_frames` lie between the queue's put() or get() and these calls. */

/* Also keeps where the thread puts. An item that only marks the end is not telling. */
void wh_py_count_puts(struct wh_live_thread *self, struct wh_instance *instance, uint64_t items,
                      bool is_telling, int probe_frames);
void wh_py_item_put(struct wh_live_thread *self, struct wh_instance *instance, const PyObject *item,
                    bool fifo, int probe_frames);
void wh_py_item_got(struct wh_live_thread *self, struct wh_instance *instance, const PyObject *item,
                    int probe_frames);
