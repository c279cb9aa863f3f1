/*
 * A program that loads a provider of its own shares the tracer's LTTng, which then talks to the
 * daemon from the program's thread. Its socket is not in that thread's descriptor table, where the
 * same number may be one of the program's. So the recorder makes those calls.
 */
#pragma once

#include "tracer/base/image.h"

/* Returns false if this LTTng does not make the calls that are expected. */
bool wh_errands_redirect(const struct wh_image *lttng);
/* On the recorder's thread. */
void wh_errands_run(void);
