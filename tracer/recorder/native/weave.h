/* Puts a thread's C frames among its Python ones. */
#pragma once

#include "tracer/recorder/native/unwind.h"
#include "tracer/state/thread.h"

/*
 * `stack` is the thread's Python stack, and is what comes back if no C frame is sure. `place` is
 * where in Python it was before the machine was copied, or 0 if it cannot have moved since.
 */
uint32_t wh_weave(const struct wh_live_thread *thread, uint32_t stack, uint64_t place,
                  const struct wh_machine *machine);
