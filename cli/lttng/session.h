/* One LTTng session of whoheld's. Every function has a deadline. */
#pragma once

#include "cli/lttng/buffers.h"

#include <sys/types.h>

/* The names of stream files begin with this. */
#define WH_CHANNEL "whoheld"

enum {
    WH_WATCHED_FLUSH_US = 200000
};

struct wh_session_plan {
    const char *name;
    /* Where events go: one of these. */
    const char *folder, *relay_url;
    const char *filter; /* or NULL */
    bool by_pid;        /* only the processes given to wh_session_track */
    bool verbatim;      /* with whole command lines */
    bool requests;      /* which the tracer is to follow */
    bool is_watched; /* it is read as it goes, so events are written within WH_WATCHED_FLUSH_US */
    uint64_t stream_size;  /* each stream keeps about this much of its newest data; 0 for all */
    uint64_t stop_at_size; /* see backstop.h; 0 for never */
    double stop_after_s;   /* likewise */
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

/* Returns once all events so far are in the archives. */
bool wh_session_rotate_and_wait(const char *name, unsigned processes, GError **error);
