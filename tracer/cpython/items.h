/* Counts the items that pass through queues. */
#pragma once

#include "tracer/cpython/api.h"
#include "tracer/state/thread.h"

void wh_py_item_put(struct wh_live_thread *self, struct wh_instance *instance, const PyObject *item,
                    bool fifo);
/* `probe_frames` lie between the queue's get() and this call. */
void wh_py_item_got(struct wh_live_thread *self, struct wh_instance *instance, const PyObject *item,
                    int probe_frames);
