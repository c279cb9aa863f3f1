/* One LTTng session of whoheld's. Every function has a deadline. */
#pragma once

#include "cli/lttng/buffers.h"

#include <sys/types.h>

/* The names of stream files begin with this. */
#define WH_CHANNEL "whoheld"

struct wh_session_plan {
    const char *name;
    /* Where events go: at most one of these. With neither they stay in memory, for snapshots. */
    const char *folder, *relay_url;
    const char *filter;   /* or NULL */
    bool by_pid;          /* only the processes given to wh_session_track */
    uint64_t stream_size; /* each stream keeps about this much of its newest data; 0 for all */
    struct wh_buffers buffers;
};

/* Leaves nothing behind on failure. */
bool wh_session_start(const struct wh_session_plan *plan, GError **error);

/* Stops and removes the session once its events are written, which takes longer with more
 * `processes`. */
bool wh_session_finish(const char *name, bool rotated, unsigned processes, GError **error);

/* The arrays hold pid_t, as the daemon sees them. */
bool wh_session_track(const char *name, const GArray *added, const GArray *removed, GError **error);

/* Begins to move what is on disk into a new folder under archives/. */
bool wh_session_rotate(const char *name, GError **error);

bool wh_session_snapshot(const char *name, const char *folder, GError **error);
