/* Futexes that a library uses by itself, as Rust's locks and C++'s futures and atomics do. */
#pragma once

#include "tracer/hooks/confine.h"

/* Makes a call of SYS_futex. */
long wh_futex(const struct wh_system_call *call, const void *caller);
