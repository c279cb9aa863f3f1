/* Follows each event loop through the time between its polls. */
#pragma once

#include "tracer/state/thread.h"

/* Since the last sample. Without a GIL, nothing else shows at once that the thread has run. */
bool wh_loops_have_turned(const struct wh_live_thread *thread);
/* After the thread's own sample, which stands for `interval_ns` and for no stop of the process. */
void wh_sample_loops(struct wh_live_thread *thread, uint64_t now, uint64_t interval_ns);
