/* Plays a script with a change, on a model of the GIL and the cores. */
#pragma once

#include "analysis/replay/change.h"

/* What the recording leaves open. */
struct wh_conditions {
    double cores;
    double rivals;     /* threads of other programs that want one, on average */
    double waking_ns;  /* from a hand-off until the waiter runs */
    double waiting_ns; /* the unsampled CPU time of a wait for a lock, which goes with that */
    double unfollowed; /* the share that is left of the waits whose cause is unknown */
    double cut;        /* the true time at a faster line, over the sampled time */
    double crowding;   /* how much longer computing takes while another thread computes too */
    bool awaits_stopped;
};

enum wh_leg_type {
    WH_LEG_STEP,
    WH_LEG_WAIT,    /* for the leg before */
    WH_LEG_BACKLOG, /* the job that comes next waited for a worker */
};

/* A part of the critical path of a replay. */
struct wh_leg {
    enum wh_leg_type type;
    uint32_t before;
    const struct wh_thread *thread;
    const struct wh_resource *resource;
    const struct wh_step *step;
    double from_ns, to_ns;
    float gil_wait_ns, core_wait_ns;
};

enum {
    WH_MOST_FORCED = 1000 /* at which it gives up */
};

struct wh_playback {
    double length_ns;
    double crowd;    /* how many threads computed at once, on average over their CPU time */
    uint32_t forced; /* waits that it ended only because nobody else would have */
    uint32_t halts;  /* those of them that were not at a gate */
};

/* Unless `path` is NULL, appends the critical path to it as struct wh_leg, the last first. */
struct wh_playback wh_play(const struct wh_script *script, const struct wh_change_set *change,
                           const struct wh_conditions *conditions, GArray *path);
