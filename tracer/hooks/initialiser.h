/*
 * What static guards and once flags share: one thread initialises, and the others wait for it.
 * A library has thousands, each used once, so one becomes a resource only when it is waited for.
 */
#pragma once

#include "tracer/base/libc.h"
#include "tracer/state/thread.h"

struct wh_initialiser {
    const void *address;
    const void *caller;
    enum wh_kind kind;
};

/* These go round a wait for another thread's initialisation. The first says whether one began. */
bool wh_initialiser_wait(struct wh_initialiser use);
void wh_initialiser_waited(void);

/* These go round this thread's own. An exception may skip the second. */
void wh_initialiser_begin(struct wh_initialiser use);
void wh_initialiser_end(struct wh_initialiser use);
