/* Looks at every thread a hundred times a second, without stopping or signalling any. */
#pragma once

#include "tracer/state/batch.h"
#include "tracer/state/thread.h"

/* `interval_ns` is the time that this sample stands for. */
void wh_sample(uint64_t now, uint64_t interval_ns);

/* Notes what the threads that keep others waiting are doing. Needs each thread's `seen`. */
void wh_sample_blame(uint64_t now, uint64_t interval_ns);
/* The key for what one of them does. `kernel_reads` counts towards a limit for each sample. */
struct wh_tally_key wh_sample_culprit(const struct wh_live_thread *thread,
                                      const struct wh_live_resource *resource, enum wh_cause cause,
                                      int *kernel_reads);
/* The same for the threads that keep clients waiting at a listening socket. */
void wh_sample_clients(uint64_t now, uint64_t interval_ns);
