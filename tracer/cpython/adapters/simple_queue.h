/* For other queues in C, which an executor may be built on in SimpleQueue's place. */
#pragma once

#include "tracer/cpython/wrap.h"

wh_py_handler wh_py_get_item;
void wh_py_put_item(struct wh_live_thread *self, struct wh_instance *queue, const PyObject *item,
                    bool fifo);
