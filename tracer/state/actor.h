/*
 * An actor is whatever waits or holds. Its record is written, with no lock, by the thread that it
 * runs on, and the recorder reads it meanwhile. Each thread has one, with the thread's id, and
 * task.h has the others.
 */
#pragma once

#include "tracer/state/records.h"

enum {
    WH_MOST_HOLDS = 32, /* the bits of `holding` */
    WH_MOST_LOANS = 4,
    WH_RECENT_BITS = 6,
    WH_USAGE_CACHE_BITS = 5,
};

/* A Python call's wait, while its thread is away in a signal handler. */
struct wh_pause {
    uint64_t wait_start_ns; /* 0 if there is none */
    uint64_t waited_ns;
    bool timed;
};

/* A Python call that, if it blocks, waits for `awaited`. */
struct wh_intent {
    bool is_on;
    bool waited;
    bool resumes_wait; /* it goes on from a wait that was already counted */
    struct wh_awaited awaited;
    struct wh_pause pause;
};

/* A wait that is a loop of tries and sleeps, between two of those sleeps. */
struct wh_retry {
    uint64_t woke_ns; /* 0 if there is none */
    bool is_in_vain;  /* so far */
    struct wh_wait wait;
};

/* What an actor has done so far in its hold of a Condition's lock. */
struct wh_visit {
    uint32_t instance_id;
    bool waited, gave_up, notified;
    const void *code;    /* of a function that neither waits nor notifies; only ever compared */
    uint64_t attributes; /* a hash of those that it names, as it came */
};

/* How a hook may deal with a lock without asking again what it is. */
enum wh_shortcut {
    WH_NO_SHORTCUT,
    WH_SHORTCUT_MUTEX,
    /* These two only under a GIL, and once the lock has been named. */
    WH_SHORTCUT_PYTHON_LOCK, /* the program's own Lock or RLock */
    WH_SHORTCUT_INNER_LOCK,  /* that of a Queue, or of an executor's semaphore */
};

/* An instance that an actor used lately. */
struct wh_recent {
    struct wh_instance *instance;
    struct wh_live_usage *usage; /* the actor's, for acquiring it; with a lock's shortcut */
    uint32_t instance_id;
    enum wh_shortcut shortcut;
};

struct wh_live_actor {
    uint32_t id;
    uint32_t holding; /* a bit for each slot of `holds` in use */
    bool has_foreign_release;
    bool lock_held_estimated;
    bool lock_held_is_coarse;
    uint32_t unseen_holds;       /* of mutexes that were passed through */
    struct wh_hold *latest_hold; /* native, and the likeliest to end next; only a hint */
    wh_stopwatch lock_held;
    struct wh_live_thread *thread; /* NULL for a task's */
    struct wh_intent intent;
    struct wh_wait wait;
    struct wh_live_usage *usages;
    struct wh_live_usage *usage_cache[1 << WH_USAGE_CACHE_BITS];
    struct wh_hold loans[WH_MOST_LOANS];
    struct wh_hold holds[WH_MOST_HOLDS];
    struct wh_recent recent[1 << WH_RECENT_BITS];
    struct wh_recent recent_native[1 << WH_RECENT_BITS];
    struct wh_retry retry;
    struct wh_visit visit;
};

#define WH_EACH_HOLD(hold, actor)                                               \
    for (uint32_t slots = WH_LOAD((actor)->holding); slots; slots &= slots - 1) \
        for (struct wh_hold * (hold) = &(actor)->holds[__builtin_ctz(slots)]; (hold); (hold) = NULL)
