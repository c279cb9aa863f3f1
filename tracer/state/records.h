/*
 * The records of threads and locks, which point at each other. A thread writes its own record
 * with no lock; the recorder reads it meanwhile, and owns the members named `seen`.
 */
#pragma once

#include "tracer/base/stopwatch.h"
#include "tracer/state/resource.h"

#include <pthread.h>
#include <sys/types.h>

enum {
    WH_MOST_HOLDS = 32, /* the bits of wh_thread.holding */
    WH_MOST_LOANS = 4,
    WH_LOCK_CACHE_BITS = 6,
    WH_USAGE_CACHE_BITS = 5,
    WH_THREAD_NAME_SIZE = 256,
};

/* A thread that neither waits nor has the GIL. Its CPU clock splits this time in two later. */
#define WH_OUTSIDE WH_NOGIL_CPU

/* One thread's dealings with one resource by one operation. */
struct wh_live_usage {
    struct wh_map_node link;
    struct wh_live_resource *resource;
    enum wh_op op;
    uint16_t brief_holds; /* timed since the last keyframe */
    uint16_t stacks_taken;
    uint64_t acquisitions;
    wh_stopwatch held;
    wh_stopwatch waited;
    uint64_t contentions;
    uint64_t failed_tries;
    uint64_t timeouts;
    uint64_t reentries;
    uint64_t returns;
    uint64_t last_order;
    uint64_t last_frames_hash; /* of a Python lock: a plain acquisition, and its stack */
    uint32_t last_stack;
    bool held_estimated;

    /* Other threads add to these, when they release this thread's locks. */
    wh_stopwatch held_stops;
    uint64_t foreign_releases;

    uint64_t abandoned;
    struct wh_live_usage *next; /* of the same thread */
    uint64_t seen_sum;
};

/* A lock that a thread holds, or a loan that it has from a queue or semaphore. */
struct wh_hold {
    const void *address;
    struct wh_lock *lock; /* another's by now, unless `instance` still matches */
    struct wh_live_usage *usage;
    uint64_t start_ns;
    uint32_t instance; /* 0 while the slot is free */
    uint32_t stack;
    uint32_t depth;
    bool coarse; /* timed by the coarse clock */
    bool shared;
    uint8_t cause;
    uint8_t running_votes;
    uint32_t running_stack;
    uint32_t bit;            /* its own in wh_thread.holding */
    struct wh_hold *earlier; /* of a native lock: the thread's `latest_hold` before it */
    uint64_t caused_ns;
    union {
        uint64_t released_ns; /* of a lock: set if another thread released it */
        const void *item;     /* of a loan: the one got, only ever compared */
    };
};

/* What a thread is about to wait for. */
struct wh_awaited {
    struct wh_live_resource *resource;
    struct wh_lock *lock; /* NULL where there is no instance */
    pthread_t joined;
    uint32_t stack;
    uint8_t op;
    uint8_t state;
    bool blames; /* the lock's holders are charged with this wait */
    bool timed;
    bool crosses_processes; /* so who ends it is unknown */
};

/* Who ended a wait, where and when. */
struct wh_waker {
    uint32_t thread; /* 0 if unknown */
    uint32_t stack;
    uint64_t at_ns;
};

struct wh_wait {
    uint64_t start_ns; /* 0 while not waiting */
    uint64_t blamed_until_ns;
    uint64_t resumed_ns;  /* after the last signal handler, or else its start */
    uint64_t earlier_ns;  /* waited before that */
    struct wh_wait *next; /* among the lock's listed waiters */
    uint32_t thread;
    uint32_t instance;
    struct wh_awaited awaited;
    struct wh_live_usage *usage;
    const void *semaphore; /* what it sleeps on, where a post is the only sign of a release */
    struct wh_waker waker;
    bool listed;
    bool for_intent;
};

/* A Python call's wait, while its thread is away in a signal handler. */
struct wh_pause {
    uint64_t wait_start_ns; /* 0 if there is none */
    uint64_t waited_ns;
    bool timed;
};

/* How a record is tied to its address. One of another family there is out of date. */
enum wh_family {
    WH_FAMILY_PYTHON, /* forgotten when the object is freed */
    WH_FAMILY_GIL,
    /* These can vanish unseen, so they are evicted when room is short. */
    WH_FAMILY_MUTEX,
    WH_FAMILY_RWLOCK,
    WH_FAMILY_WAITED,
};

/* One instance of a resource: a lock, or the lock inside a queue, event or the like. */
struct wh_lock {
    struct wh_map_node link;
    const void *address; /* NULL once forgotten */
    struct wh_live_resource *resource;
    struct wh_hold *hold; /* the owner's, while it lives and has room for one */
    uint32_t instance;
    uint32_t owner;
    uint32_t owner_stack;
    uint32_t last_owner;
    uint32_t depth; /* of re-entry */
    /* Under a GIL: the threads in a Python lock's acquire(), and an inner lock's owner too. */
    uint32_t callers;
    uint8_t family;
    bool used : 1;
    bool knows_order : 1; /* of a queue */
    bool fifo : 1;
    bool is_stranded : 1; /* its owner was stopped by Python's exit */
    uint16_t seen_mark;

    /* Under WH_GUARD(lock). */
    uint32_t waiter_count;
    bool is_closed; /* to new waiters, since the record is about to be used again */
    struct wh_wait *waiters;
    struct wh_waker last_release; /* that had waiters */
    uint32_t unlisted_count;
    uint32_t executor;    /* of a future */
    uint64_t unlisted_ns; /* waited by those unlisted and not yet charged, up to... */
    uint64_t unlisted_at_ns;

    union {
        struct wh_queue *queue;
        const void *subject; /* WH_FAMILY_WAITED: the file, or the locked object's type */
        uint32_t readers;    /* of an rwlock */
        long permits;        /* of a semaphore, when last seen */
    };
};

/* How a hook may deal with a lock without asking again what it is. */
enum wh_shortcut {
    WH_NO_SHORTCUT,
    WH_SHORTCUT_MUTEX,
    /* These two only under a GIL, and once the lock has been named. */
    WH_SHORTCUT_PYTHON_LOCK, /* the program's own Lock or RLock */
    WH_SHORTCUT_INNER_LOCK,  /* that of a Queue, or of an executor's semaphore */
};

/* A lock that a thread used lately. */
struct wh_recent_lock {
    struct wh_lock *lock;
    struct wh_live_usage *usage; /* the thread's, for acquiring it; with a lock's shortcut */
    uint32_t instance;
    enum wh_shortcut shortcut;
};

enum wh_phase {
    WH_PHASE_FREE,
    WH_PHASE_STARTING,
    WH_PHASE_LIVE,
    WH_PHASE_ENDED,
    WH_PHASE_INHERITED,
};

/* The totals at the last reading of the CPU clock. */
struct wh_cpu_mark {
    uint64_t cpu_ns;
    uint64_t gil_held_ns;
    uint64_t outside_ns;
    uint64_t nogil_cpu_ns;
};

struct wh_live_thread {
    uint32_t id;
    uint8_t phase;
    uint8_t state;
    bool has_gil;
    bool gil_is_transient; /* a disabled GIL, on only while an extension is imported */
    bool intends;          /* inside a Python call that, if it blocks, waits for `intent` */
    bool intent_waited;
    bool resumes_wait; /* the intent goes on from a wait that was already counted */
    bool has_foreign_release;
    bool lock_held_estimated;
    bool collecting;
    uint32_t holding;            /* a bit for each slot of `holds` in use */
    uint32_t native_stacks;      /* taken since the last keyframe */
    struct wh_hold *latest_hold; /* native, and the likeliest to end next; only a hint */
    uint64_t state_since_ns;
    wh_stopwatch times[WH_OUTSIDE + 1];
    wh_stopwatch lock_held;
    const void *python_state;
    const void *own_state;     /* the python_state that lasts while it runs Python, if known */
    const void *python_object; /* its threading.Thread, only ever compared */
    const void *in_file;       /* the buffered file whose method is running */
    const void *fresh_lock;    /* a throw-away lock, not yet taken */
    struct wh_live_resource *unnamed_file_lock; /* waited for in the present method */

    uint64_t gil_takes;
    uint64_t gil_forced;
    uint64_t gil_voluntary;
    struct wh_hold gil_hold;
    struct wh_wait gil_wait;
    struct wh_wait wait;
    struct wh_awaited intent;
    struct wh_pause pause;

    /* A drop that was asked for, and the thread's figures then. */
    struct {
        uint64_t at_ns;
        uint64_t cpu_ns;
        long sleeps;
        bool came_straight_back;
    } forced;

    /* A run of sched_yield() calls. */
    struct {
        uint64_t since_ns;
        uint64_t last_ns;
    } spin;

    /* A thread's Python stack cannot change before it next takes the GIL. */
    uint64_t parked_stack_takes;
    uint32_t parked_stack;

    uint32_t collection_stack;
    uint64_t collection_start_ns;

    struct wh_recent_lock lock_cache[1 << WH_LOCK_CACHE_BITS];
    struct wh_recent_lock native_lock_cache[1 << WH_LOCK_CACHE_BITS];
    struct wh_live_usage *usage_cache[1 << WH_USAGE_CACHE_BITS];
    struct wh_hold loans[WH_MOST_LOANS];
    struct wh_hold holds[WH_MOST_HOLDS];
    struct wh_live_usage *usages;
    void *in_hand[8]; /* the aging records that it last looked up */
    uint8_t picked_up;
    struct wh_live_profile *profile; /* NULL until it counts calls or runs a timer */

    void *(*routine)(void *);
    void *argument;
    pid_t tid;
    pthread_t handle;
    clockid_t cpu_clock;
    uint64_t start_ns;
    uint64_t end_ns;

    /* Under WH_GUARD(thread). */
    struct wh_cpu_mark cpu_mark;
    char name[WH_THREAD_NAME_SIZE];
    uint32_t name_version;
    bool has_python_name;
    bool daemon;

    struct {
        uint32_t defined_in;
        uint32_t name_version;
        uint64_t cpu_ns;
        uint64_t outside_ns;
        uint64_t nogil_cpu_ns;
        uint64_t core_wait_ns;
        uint64_t core_wait_cpu_ns; /* its CPU time when that was read */
        uint64_t posture;          /* a hash, which stays the same while the thread is still */

        /* At the last sample. */
        struct wh_cpu_mark sampled;
        uint64_t gil_takes;
        uint32_t stack;
        uint64_t run_start_ns; /* of the samples in a row with that stack and state; 0 for none */
        uint32_t idle_ticks;
        uint64_t state_since_ns;
        uint32_t stretch_stack; /* the commonest in the stretch that began at... */
        uint64_t stretch_since_ns;
        uint8_t stretch_votes;
        bool has_stack;
        uint8_t state;
    } seen;
};
