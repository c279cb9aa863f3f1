/* Chooses the threads and the source of a profile. */
#pragma once

#include "analysis/profile/weights.h"

/* A struct wh_thread_stacks for each chosen thread, oldest first. Fails on a name of no thread. */
GPtrArray *wh_select_stacks(const struct wh_recording *recording,
                            const struct wh_selection *selection, GError **error);

/* Prefers counted calls where they can answer. Fails if samples are needed and absent. */
bool wh_settle_source(struct wh_selection *selection, const GPtrArray *chosen, GError **error);
