/* Looks at every thread a hundred times a second, without stopping or signalling any. */
#pragma once

#include "tracer/state/thread.h"

/* `interval_ns` is the time that this sample stands for. */
void wh_sample(uint64_t now, uint64_t interval_ns);

/* Notes what the threads that keep others waiting are doing. Needs each thread's `seen`. */
void wh_sample_blame(uint64_t now, uint64_t interval_ns);
