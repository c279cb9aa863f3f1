/* Native waits for a signal, on a condition variable, a semaphore or a thread, and their ends. */
#pragma once

#include "tracer/state/thread.h"
#include "tracer/state/waking.h"

struct wh_sleep {
    enum wh_kind kind;
    const void *caller;
    const void *address; /* NULL for a join, and where another process can end it */
    pthread_t joined;
    bool timed;
};

/* These go round the real call. */
void wh_native_sleep(struct wh_live_thread *self, struct wh_sleep sleep);
void wh_native_wake(struct wh_live_thread *self, struct wh_sleep sleep, bool gave_up);

/* Before native code signals or posts, if wh_may_wake(). */
void wh_native_signal(const void *address, const void *caller, enum wh_signal signal);
