/* Whether a poll is that of an event loop, by what it watches and how. */
#pragma once

#include "tracer/state/thread.h"

/* While the loop runs. Looks at its descriptors if that is due, or `is_urgent`. */
void wh_judge_loop(const struct wh_live_thread *thread, struct wh_live_loop *loop, bool is_urgent,
                   uint64_t now);
