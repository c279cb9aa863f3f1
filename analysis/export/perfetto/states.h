/* A thread's track: its states, and the arrows that end its waits. */
#pragma once

#include "analysis/export/perfetto/trace_events.h"
#include "analysis/picture/timeline.h"

/* `track_of` has the track of every thread that has a lane, and of every hold's struct wh_bar. */
void wh_perfetto_states(struct wh_trace_writer *writer, const struct wh_timeline *timeline,
                        const struct wh_lane *lane, GHashTable *track_of);
