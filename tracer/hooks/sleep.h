/* Native code's waits for a condition, a semaphore or a thread, none of which has a holder. */
#pragma once

#include "tracer/state/thread.h"

/* These bracket the real call. `joined` is 0 unless it waits for a thread. */
void wh_native_sleep(struct wh_live_thread *self, const void *caller, pthread_t joined, bool timed);
void wh_native_wake(struct wh_live_thread *self, bool gave_up);
