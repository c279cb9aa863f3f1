/*
 * LTTng calls the dynamic loader as it starts again. Where the thread that waits for that holds
 * the loader's lock, as in a library's constructor, it makes those calls itself.
 */
#pragma once

#include "tracer/base/image.h"

void wh_loader_redirect(const struct wh_image *lttng);

/* On the waiting thread: before the recorder's exists, and then until that is done or too slow. */
void wh_loader_offer(void);
void wh_loader_serve(uint64_t patience_ns);
/* On the recorder's thread, once LTTng has started. */
void wh_loader_done(void);
