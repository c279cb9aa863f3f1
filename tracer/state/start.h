/* The life of the maps as a whole. */
#pragma once

#include "tracer/state/thread.h"

/* Allocates, so not for hooks. `program` is the path of the executable. */
bool wh_state_start(const char *program);

/*
 * In a forked child, keeps `survivor` and, as inherited, the threads that held a lock. Their
 * Python stacks are still in memory then; `stack_of` reads one.
 */
void wh_state_after_fork(struct wh_live_thread *survivor,
                         uint32_t (*stack_of)(struct wh_live_thread *));
