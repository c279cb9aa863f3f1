/* Tells one call of a callback from the next, from outside its thread. */
#pragma once

#include "tracer/state/thread.h"

/*
 * A hash that lasts as long as the call which the frame at `last` is making: a frame's variables
 * cannot change until that returns. It covers the frames from `first` on, counted from the root,
 * and the place of the one that was called. 0 if they cannot be read.
 */
uint64_t wh_py_activation(const struct wh_live_thread *thread, unsigned first, unsigned last);
