/*
 * A script: the recorded program as steps that can be played again. It has no waits, only what
 * caused them: work, and the locks, queues and hand-offs between.
 */
#pragma once

#include "analysis/replay/course.h"

#define WH_NO_INDEX UINT32_MAX

/* Where a thread was in one lap, while it held one thing or nothing. */
struct wh_scene {
    const struct wh_thread *thread; /* NULL for all the process's */
    uint32_t wider;                 /* an earlier scene that stands in where this has no samples */
    GArray *spots;                  /* struct wh_spot */
    double shares[WH_EFFORTS];      /* of those, if it stands in for others */
};

enum wh_step_type {
    WH_STEP_WORK,       /* in the scene `target` */
    WH_STEP_TIMEOUT,    /* a wait that ran out, as it would again */
    WH_STEP_UNFOLLOWED, /* a wait whose cause is unknown, and which keeps its length */
    WH_STEP_TAKE,       /* the gate `target` */
    WH_STEP_GIVE,
    WH_STEP_PUT, /* into the channel `target` */
    WH_STEP_GET,
    WH_STEP_REACH, /* the point `target` */
    WH_STEP_AWAIT,
    WH_STEP_STOP, /* tells the part `count` to stop; else it would have to await `target` */
};

struct wh_step {
    enum wh_step_type type;
    uint32_t target;
    uint32_t count;            /* of work: how often it lets go of the GIL */
    float time_ns[WH_EFFORTS]; /* that of a wait is WH_RESTING */
    const struct wh_resource *resource;
    uint64_t at_ns; /* when it was recorded */
};

/* Some steps in a row. */
struct wh_steps {
    uint32_t first, end;
};

/* A lock, or whatever lends. */
struct wh_gate {
    const struct wh_resource *resource;
    uint32_t capacity;
    bool lends;
    double wakings; /* how many real hand-offs one in the replay stands for */
};

/* What a worker did from one item to the next. Any worker of its channel may do it. */
struct wh_job {
    struct wh_steps steps;
    uint64_t start_ns, end_ns;
    uint32_t rank; /* in the order of their ends */
};

/* A queue. */
struct wh_channel {
    const struct wh_resource *resource;
    uint32_t capacity; /* 0 for none */
    uint32_t stock;    /* items that nobody was seen to put */
    uint32_t workers;  /* 0 unless it hands out jobs */
    bool is_shared;    /* several threads that are not its workers put into it */
    GArray *jobs;      /* struct wh_job, in the order of their starts */
    GArray *ends;      /* uint64_t: when they ended, in order */
    /* The point `first_point + n` is reached once all jobs up to the rank n are done. */
    uint32_t first_point;
};

/* A thread's. A worker goes on to its channel's jobs. */
struct wh_script_part {
    const struct wh_thread *thread;
    struct wh_steps steps;
    uint32_t channel; /* or WH_NO_INDEX */
};

struct wh_script {
    const struct wh_process *process;
    GArray *steps, *scenes, *gates, *channels, *parts; /* parts are in the order of the courses */
    uint32_t points;
    uint32_t main_part;
    uint32_t stopped; /* parts that seem to run until they are told to stop */
    double switch_interval_ns;
    double core_wait_ns; /* that was taken out of the work; the rest was part of waking */
    double waking_ns, gil_waking_ns; /* from a hand-off until the waiter runs */
};

/* NULL if it would take more than about `most_steps`. */
struct wh_script *wh_script_of(const struct wh_courses *courses, uint64_t most_steps);
void wh_script_free(struct wh_script *script);
typedef struct wh_script wh_script;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_script, wh_script_free)

#define WH_AT(array, type, index) (&g_array_index(array, struct type, index))

/* What `--workers` can resize: a queue of work, or something that lends. */
bool wh_is_work_queue(const struct wh_resource *resource);
bool wh_is_lender(const struct wh_resource *resource);
/* What `--unlock` can take away. */
bool wh_is_plain_lock(const struct wh_resource *resource);
