/*
 * A tool that watches allocations, such as a memory profiler, runs its own code in each and uses
 * the program's descriptors there. On the tracer's threads those numbers mean other files, so these
 * must not allocate while one watches. An allocator that replaces libc's is no such tool.
 */
#pragma once

#include "tracer/base/image.h"

/* At start-up: whether a preloaded library passes allocations on to libc. */
bool wh_allocator_is_wrapped(void);

/* Notes where the image's allocations go now. */
void wh_allocator_note(const struct wh_image *image);
/* Whether a tool has led them elsewhere since. */
bool wh_allocator_is_diverted(void);
