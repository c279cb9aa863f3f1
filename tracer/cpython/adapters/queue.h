/* queue.Queue and its subclasses. */
#pragma once

#include "tracer/state/thread.h"

/* Counts the item that notify() is called for, with no stack. False if this call is another. */
bool wh_py_queue_probed_again(struct wh_live_thread *self, struct wh_instance *instance);
