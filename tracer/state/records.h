/* Usages, holds, waits and instances, which point at each other. */
#pragma once

#include "tracer/base/stopwatch.h"
#include "tracer/state/resource.h"

#include <pthread.h>
#include <sys/types.h>
#include <urcu/hlist.h>

/* One actor's dealings with one resource by one operation. */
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
    uint64_t cancellations;
    uint64_t reentries;
    uint64_t returns;
    uint64_t last_order;
    uint64_t last_frames_hash; /* of a Python lock: a plain acquisition, and its stack */
    uint32_t last_stack;
    uint32_t giving_stack; /* where it puts into a queue, or notifies a Condition */
    bool held_estimated;

    /* Other threads add to these, when they release this actor's locks. */
    wh_stopwatch held_stops;
    uint64_t foreign_releases;

    uint64_t abandoned;
    struct wh_live_usage
        *next; /* of the same actor; no list of liburcu's lets the recorder unlink with no lock */
    uint64_t seen_sum;
};

/* A lock that an actor holds, or a loan that it has from a queue or semaphore. */
struct wh_hold {
    const void *address;
    struct wh_instance *instance; /* another's by now, unless `instance_id` still matches */
    struct wh_live_usage *usage;
    uint64_t start_ns;
    uint32_t instance_id; /* 0 while the slot is free */
    uint32_t stack;
    uint32_t depth;
    bool coarse; /* timed by the coarse clock */
    union {
        bool shared;      /* of a lock */
        bool is_doubtful; /* of a loan: the actor may have left with nothing */
    };
    uint8_t cause;
    uint8_t running_votes;
    uint32_t running_stack;
    uint32_t bit;            /* its own in the actor's `holding` */
    struct wh_hold *earlier; /* of a native lock: the actor's `latest_hold` before it */
    uint64_t caused_ns;
    union {
        uint64_t released_ns; /* of a lock: set if another thread released it */
        const void *item;     /* of a loan: the one got, only ever compared */
    };
};

/* What an actor is about to wait for. */
struct wh_awaited {
    struct wh_live_resource *resource;
    struct wh_instance *instance; /* may be NULL */
    pthread_t joined;
    const pid_t *owner_tid; /* where a native lock itself says who has it */
    uint32_t stack;
    uint8_t op;
    uint8_t state;
    bool blames; /* the lock's holders are charged with this wait */
    bool timed;
    bool crosses_processes; /* so who ends it is unknown */
};

/* Who ended a wait, where and when. */
struct wh_waker {
    uint32_t actor; /* 0 if unknown */
    uint32_t stack;
    uint64_t at_ns;
};

struct wh_wait {
    uint64_t start_ns; /* 0 while not waiting */
    uint64_t blamed_until_ns;
    uint64_t resumed_ns;        /* after the last signal handler, or else its start */
    uint64_t earlier_ns;        /* waited before that */
    struct cds_hlist_node link; /* among the listed waiters */
    uint32_t actor;
    uint32_t instance_id;
    struct wh_awaited awaited;
    struct wh_live_usage *usage;
    const void *semaphore; /* what it sleeps on, where a post is the only sign of a release */
    struct wh_waker waker;
    bool listed;
    bool for_intent;
};

/* A record that is found by one of these is out of date where another is looked for. */
enum wh_found_by {
    WH_BY_OBJECT, /* forgotten when the Python object is freed */
    WH_BY_GIL,
    /* These can vanish unseen, so they are evicted when room is short. */
    WH_BY_NATIVE_CALL,
    WH_BY_WAIT,
};

/* Those whose waits are charged to an instance's holders. Under WH_GUARD(instance). */
struct wh_waiters {
    uint32_t count;
    uint32_t crowd; /* of those, the ones that are not listed, and are charged for as one */
    struct cds_hlist_head listed;
    uint64_t crowd_ns; /* waited by the crowd and not yet charged, up to... */
    uint64_t crowd_at_ns;
    struct wh_waker last_release;
    bool is_closed; /* to newcomers, since the record is about to be used again */
};

/* One object of a resource. A queue, an event or the like is known by the lock inside it. */
struct wh_instance {
    struct wh_map_node link;
    const void *address; /* NULL once forgotten */
    struct wh_live_resource *resource;
    struct wh_hold *hold; /* the owner's, while it lives and has room for one */
    uint32_t id;
    uint32_t owner;
    uint32_t owner_stack;
    uint32_t last_owner;
    uint32_t depth; /* of re-entry */
    /* Counted under a GIL, where a Python lock that has none of these and no owner is free. */
    union {
        uint32_t acquirers;   /* of a lock: the threads in its acquire(), and its Condition */
        uint32_t inner_users; /* of an inner lock, which has no `owner`: those, and its holder */
    };
    uint8_t kind;
    uint8_t found_by;
    bool may_be_held_unseen;
    bool was_awaited;
    bool is_quiet; /* an inner lock that is taken so often that its holds are passed over */
    bool is_named : 1;
    bool knows_order : 1; /* of a queue */
    bool fifo : 1;
    bool is_stranded : 1; /* its owner was stopped by Python's exit */
    bool has_condition : 1;
    bool was_searched : 1; /* for a Condition */
    bool was_wanted : 1;   /* a thread has taken from its Condition, or waited on it */
    bool is_bare : 1;      /* a semaphore that counts in C, with no lock inside it */
    uint16_t seen_mark;
    struct wh_waiters waiters;
    union {
        struct wh_queue *queue;      /* also of a Condition's store */
        const void *subject;         /* WH_BY_WAIT: the file, or the locked object's type */
        uint32_t readers;            /* of an rwlock */
        uint32_t executor;           /* of a future */
        uint32_t method;             /* the function in which tasks wait for an object */
        struct wh_live_share *share; /* of a semaphore that processes share */
        long permits;                /* of a semaphore, when last seen */
    };
};

static inline bool wh_instance_has(const struct wh_instance *instance, unsigned traits)
{
    return wh_kind_has(instance->kind, traits);
}
