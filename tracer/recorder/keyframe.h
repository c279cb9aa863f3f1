/* A keyframe, and the parts of its body. */
#pragma once

#include "tracer/state/batch.h"
#include "tracer/state/records.h"

/* Emits one if a session listens, and either way reclaims what is no longer needed. */
void wh_keyframe(enum wh_reason reason, enum wh_obstacle obstacle);
/* For when LTTng has started again, with new streams. */
void wh_keyframe_make_next_full(void);

/* Charges open waits so far to their holders. */
void wh_settle_open_waits(uint64_t now);
void wh_emit_thread(struct wh_thread *thread, enum wh_phase phase, bool full, bool baseline);
void wh_emit_open(struct wh_thread *thread);
void wh_emit_batch(const struct wh_batch *batch);
/* Histograms and queue depths. */
void wh_emit_resources(uint64_t now);

/* A thread's calls come before its record is freed. */
void wh_emit_calls(const struct wh_thread *thread, bool ended, bool baseline);
void wh_emit_call_cost(bool full);
void wh_emit_timers(bool full);
