/* Writes the Trace Event Format, the JSON that the Perfetto UI opens. */
#pragma once

#include "analysis/output/json.h"

struct wh_trace_writer {
    FILE *stream;
    bool has_events;
    GHashTable *pids, *tids; /* those in use */
    GHashTable *stacks;      /* to their text */
    uint32_t pid;            /* of the process being written */
    uint32_t last_made_up_id;
    uint64_t flows;
};

void wh_trace_begin(struct wh_trace_writer *writer, FILE *stream);
void wh_trace_end(struct wh_trace_writer *writer);

/* What follows belongs to this process. An id that is 0 or in use gives way to a made-up one. */
void wh_trace_process(struct wh_trace_writer *writer, uint32_t pid, const char *name);
/* Returns the track's id. */
uint32_t wh_trace_track(struct wh_trace_writer *writer, uint32_t tid, const char *name);

/*
 * Takes over `args`. The slice ends 1 ns early: times are fractions of microseconds, and a reader
 * drops a slice that its rounding has made overlap the one before.
 */
void wh_trace_slice(struct wh_trace_writer *writer, uint32_t track, const char *category,
                    const char *name, uint64_t start_ns, uint64_t end_ns, json_t *args);
void wh_trace_counter(struct wh_trace_writer *writer, const char *name, const char *series,
                      uint64_t at_ns, uint64_t value);

/* A flow binds to the slice that is open at a point. These are inside, however times are rounded.
 */
struct wh_trace_point {
    uint32_t track;
    uint64_t at_ns;
};

struct wh_trace_point wh_trace_after_start(uint32_t track, uint64_t start_ns, uint64_t end_ns);
struct wh_trace_point wh_trace_before_end(uint32_t track, uint64_t start_ns, uint64_t end_ns);
/* Takes over `args`. */
struct wh_trace_point wh_trace_instant(struct wh_trace_writer *writer, uint32_t track,
                                       const char *category, const char *name, uint64_t at_ns,
                                       json_t *args);
void wh_trace_flow(struct wh_trace_writer *writer, const char *name, struct wh_trace_point from,
                   struct wh_trace_point to);

/* Adds a stack to `args`, a line a frame and innermost first, unless it is NULL. */
void wh_trace_add_stack(struct wh_trace_writer *writer, json_t *args, const char *key,
                        const struct wh_stack *stack);
/* With --native, adds the C frames that the actor was mostly in there, over the whole recording. */
void wh_trace_add_native_stack(struct wh_trace_writer *writer, json_t *args,
                               const struct wh_actor *actor, const struct wh_stack *stack,
                               unsigned states);

/* Slices of one track cannot overlap, so these take as many tracks of one name as they need. */
struct wh_track_set {
    char *name;
    GArray *tracks;
};

/* A track that is free for this time. Slices must come by start. */
uint32_t wh_trace_free_track(struct wh_trace_writer *writer, struct wh_track_set *set,
                             uint64_t start_ns, uint64_t end_ns);
void wh_track_set_clear(struct wh_track_set *set);

typedef struct wh_track_set wh_track_set;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(wh_track_set, wh_track_set_clear)
