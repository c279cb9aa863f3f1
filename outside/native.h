/* What a thread waits for that sleeps on a futex of libc's or of the C++ runtime. */
#pragma once

#include "outside/actor.h"
#include "tracer/recorder/kernel.h"

/* `threads` is keyed by the process's own thread ids. False if the futex is of no known sort. */
bool wh_find_native_wait(struct wh_far_actor *thread, const struct wh_kernel_call *futex,
                         GHashTable *threads);
