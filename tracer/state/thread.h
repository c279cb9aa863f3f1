/*
 * Threads, and the one state that each is in. A thread writes its own record with no lock; the
 * recorder reads it meanwhile, and owns the members named `seen` and `syscall`.
 */
#pragma once

#include "tracer/base/guard.h"
#include "tracer/state/actor.h"
#include "tracer/state/file_range.h"
#include "tracer/state/loop.h"
#include "tracer/state/requests/serving.h"
#include "tracer/state/syscall.h"

enum {
    WH_THREAD_NAME_SIZE = 256,
    WH_MOST_KEPT = 4,
    WH_EXCEPTION_NAME_SIZE = 64,
};

/* A thread that neither waits nor has the GIL. Its CPU clock splits this time in two later. */
#define WH_OUTSIDE WH_NOGIL_CPU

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

struct wh_thread_gil {
    bool is_held;
    bool is_transient; /* a disabled GIL, on only while an extension is imported */
    uint64_t takes;
    uint64_t forced_drops;
    uint64_t voluntary_drops;
    /* A drop that was asked for, and the thread's figures then. */
    struct {
        uint64_t at_ns;
        uint64_t cpu_ns;
        long sleeps;
        bool came_straight_back;
    } forced;
    struct wh_hold hold;
    struct wh_wait wait;
};

/* What the thread is doing in the interpreter. */
struct wh_thread_python {
    const void *state;
    const void *own_state;   /* the one that lasts while it runs Python, if known */
    const void *object;      /* its threading.Thread, only ever compared */
    const void *loop;        /* of its latest task, likewise */
    const void *in_file;     /* the buffered file whose method is running */
    const void *fresh_lock;  /* a throw-away lock, not yet taken */
    const void *first_frame; /* if those within it are part of the present call */
    struct wh_live_resource *unnamed_file_lock; /* waited for in the present method */
    /* Its stack cannot change before it next takes the GIL. */
    uint64_t parked_stack_takes;
    uint32_t parked_stack;
    uint32_t native_stacks; /* taken since the last keyframe */
    /* A run of sched_yield() calls. */
    struct {
        uint64_t since_ns;
        uint64_t last_ns;
    } spin;
};

/* See keeper.h. */
struct wh_live_keeper {
    uint32_t id; /* of the actor; 0 if there is none */
    uint32_t instance_id;
    uint64_t start_ns; /* of the hold */
    struct wh_task_actor *actor;
};

/* The tasks that run on it; see task.h. */
struct wh_thread_tasks {
    struct wh_live_task *running; /* or NULL */
    uint32_t role;                /* of that one */
    uint32_t ends;

    struct wh_live_keeper keepers[WH_MOST_KEPT]; /* of its first holds */
    struct wh_live_task *ended[32];              /* the latest */
};

/* Good for as long as the task's record has that serial number. All zero for none. */
struct wh_task_ref {
    uint32_t number, serial;
};

/* See cpython/adapters/greenlet.h. */
struct wh_thread_greenlets {
    void *hub;
    struct wh_task_ref running;
    struct wh_green_call *call; /* of the running one */
    uint32_t alive;             /* its tasks */
    bool is_in_hub, is_in_main;
};

struct wh_live_thread {
    uint32_t id;
    pid_t tid;
    uint8_t phase;
    uint8_t state;
    uint16_t dormant_mutexes; /* traced with no session, since the last keyframe */
    uint64_t state_since_ns;
    wh_stopwatch times[WH_OUTSIDE + 1];
    struct wh_thread_python python;
    struct wh_thread_gil gil;
    struct {
        bool is_on;
        uint32_t stack;
        uint64_t start_ns;
    } collection;
    struct wh_live_actor actor;
    struct wh_live_actor *acting; /* that one, or a greenlet's in its call on a primitive */
    struct wh_in_hand in_hand;
    struct wh_live_profile *profile; /* NULL until it counts calls or runs a timer */
    struct wh_thread_files files;
    struct wh_serving serving;
    uint64_t times_at_item_ns[WH_OUTSIDE + 1]; /* as it got the item that it serves */
    struct wh_thread_tasks tasks;
    struct wh_thread_greenlets greenlets;
    struct wh_live_loop *loops[WH_LOOPS_A_THREAD];
    const void *client_poll; /* the caller of one that is known to be no loop's */

    void *(*routine)(void *);
    void *argument;
    uint32_t origin;     /* the stack that made it, if native code did */
    uint32_t accepts_at; /* the descriptor of its last accept(), plus 1; 0 for none */
    uint32_t accepts;
    pthread_t handle;
    clockid_t cpu_clock;
    uint64_t start_ns;
    uint64_t end_ns;

    /* Under WH_GUARD(thread). */
    struct wh_cpu_mark cpu_mark;
    char name[WH_THREAD_NAME_SIZE];
    char title[16]; /* the name in the kernel that it inherited, and that is never recorded */
    uint32_t name_version;
    bool has_python_name;
    bool daemon;
    char exception[WH_EXCEPTION_NAME_SIZE]; /* the class of the one that ends it, or empty */
    uint32_t exception_stack;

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
        uint64_t run_start_ns;  /* of the samples in a row with that stack and state; 0 for none */
        uint64_t stay_start_ns; /* the same, but no keyframe ends it */
        uint64_t looked_ns;     /* at its C frames */
        uint32_t idle_ticks;
        uint64_t state_since_ns;
        uint32_t stretch_stack; /* the commonest in the stretch that began at... */
        uint64_t stretch_since_ns;
        uint8_t stretch_votes;
        bool has_stack;
        uint8_t state;
    } seen;
    struct wh_live_syscall syscall;
};

/* Whether threads are traced: not before Python starts, nor in a child that has not run it yet. */
extern bool wh_tracing;

extern struct wh_slab wh_threads;
extern __thread struct wh_live_thread *wh_self;
extern bool wh_has_keepers; /* whether any thread has had one */

#define WH_EACH_THREAD(thread) WH_SLAB_EACH (struct wh_live_thread, thread, wh_threads)

/* This thread's record, or NULL where the caller must pass through or it has none yet. */
static inline struct wh_live_thread *wh_current_if_known(void)
{
    return WH_LIKELY(!wh_busy) ? wh_self : NULL;
}

static inline void wh_leave(const void *unused)
{
    (void)unused;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    wh_busy = false;
}

static inline bool wh_enter(void)
{
    wh_busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

/* Keeps signal handlers out of the records until the end of the scope. Needs wh_current(). */
#define WH_INSIDE __attribute__((cleanup(wh_leave), unused)) const bool inside = wh_enter()

/* Threads, roles and the actors of tasks are numbered together. */
uint32_t wh_new_actor_id(void);

struct wh_live_thread *wh_thread_by_handle(pthread_t handle);
/* The end of a joined thread, if its record is still there. */
struct wh_waker wh_thread_ending(pthread_t handle, uint64_t since_ns);
void wh_thread_note_exception(struct wh_live_thread *thread, const char *class, uint32_t stack);
void wh_thread_rename(struct wh_live_thread *thread, const char *name, bool from_python,
                      bool daemon);

/* Whether the present state began less than a millisecond before `now`, and not after it. */
static inline bool wh_thread_state_is_young(const struct wh_live_thread *self, uint64_t now)
{
    return WH_LIKELY(now - self->state_since_ns < WH_MILLISECOND);
}

/* For a young state: an older one is worth a reading of the CPU clock and an event. */
static inline void wh_thread_change_state(struct wh_live_thread *self, enum wh_state from,
                                          enum wh_state to, uint64_t now)
{
    wh_stopwatch_stop(&self->times[from], now);
    wh_stopwatch_start(&self->times[to], now);
    WH_STORE(self->state, to);
    self->state_since_ns = now;
}

/* Moves to the state that has_gil and the open waits imply. */
void wh_thread_update_state(struct wh_live_thread *self, uint64_t now);
/* Reads the CPU clock as a state ends, and notes the stretch if it was long. */
void wh_thread_end_stretch(struct wh_live_thread *self, enum wh_state state, uint64_t since,
                           uint64_t now);
/* Starts the thread's life and totals at `now`. */
void wh_thread_begin_life(struct wh_live_thread *self, uint64_t now);
/* The mark that follows `mark`, given a new reading of the thread's CPU clock. */
struct wh_cpu_mark wh_thread_next_mark(const struct wh_live_thread *thread, struct wh_cpu_mark mark,
                                       uint64_t cpu_ns, uint64_t now);
