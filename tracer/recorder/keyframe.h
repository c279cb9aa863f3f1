/* A keyframe, and the parts of its body. */
#pragma once

#include "tracer/state/batch.h"
#include "tracer/state/thread.h"

/* Emits one if a session listens and the budget allows, and either way reclaims what is no longer
 * needed. */
void wh_keyframe(enum wh_reason reason, enum wh_obstacle obstacle);
/* One that the program asked for, outside the budget. Returns how many sessions took it. */
unsigned wh_keyframe_on_request(void);
/* Whether the maps need one now, however little time has passed. */
bool wh_keyframe_is_urgent(void);
/* For when LTTng has started again, with new streams. */
void wh_keyframe_make_next_full(void);

/* Charges open waits so far to their holders. */
void wh_settle_open_waits(uint64_t now);
/* A thread that is still is only added to `still`, which must be emitted after the last. */
void wh_emit_thread(struct wh_live_thread *thread, enum wh_phase phase, bool full, bool baseline,
                    struct wh_still_event *still);
void wh_emit_still(struct wh_still_event *still);
void wh_emit_open(struct wh_live_thread *thread);
/* `stack` is where it is suspended, and `joined` the actor whose end it waits for; or 0. */
void wh_emit_open_of_task(struct wh_live_actor *actor, uint32_t stack, uint32_t joined);
void wh_emit_usages(const struct wh_live_actor *actor, bool full);

/* Renews the actor's rations of exact timing and of stacks. */
void wh_renew_usages(struct wh_live_actor *actor);

/* Emits roles and their actors, if a session listens. Returns how many actors there are. */
uint32_t wh_visit_tasks(bool full);
/* Changes when the thread's open wait does, or the holder of what it waits for. */
uint64_t wh_hash_open(const struct wh_live_thread *thread);
struct wh_thinning {
    struct wh_dropped_event dropped;
    uint32_t next_least_rank;
};

/* The limits are for each type of event. The batch can no longer be added to. */
struct wh_thinning wh_thin_batch(struct wh_batch *batch, uint32_t most_tallies,
                                 uint32_t most_examples);
void wh_emit_batch(const struct wh_batch *batch);
/* Histograms and queue depths. */
void wh_emit_resources(uint64_t now);

/* A thread's calls come before its record is freed. */
void wh_emit_calls(const struct wh_live_thread *thread, bool ended, bool baseline);
void wh_emit_call_cost(bool full);
void wh_emit_timers(bool full);

void wh_emit_loops(struct wh_live_thread *thread, bool has_ended, bool baseline);
/* After the last thread's. */
void wh_emit_ended_callbacks(bool baseline);

/* Before the batch is taken: ends the retries that were given up, and looks for holders. */
void wh_settle_file_locks(uint64_t now, bool is_last);
void wh_emit_file_locks(void);

void wh_emit_process_calls(bool is_new_session);
/* Takes a survey if one is due, while a thread stands in a wait that another process could end. */
void wh_emit_family(bool is_new_session, uint64_t now);
