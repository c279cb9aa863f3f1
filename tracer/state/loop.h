/*
 * A poll to which a thread comes back. The thread only times its turns there; whether that makes an
 * event loop is for the recorder to judge, which owns the member `seen`.
 */
#pragma once

#include "probes/thresholds.h"
#include "tracer/base/image.h"
#include "tracer/base/stopwatch.h"
#include "tracer/state/resource.h"
#include "tracer/state/syscall.h"

enum {
    WH_LOOPS_A_THREAD = 4,
    WH_MOST_ANCHORS = 4,
};

enum wh_poll_sort {
    WH_POLLS_LIST,     /* poll() and select(), which are told the descriptors each time */
    WH_POLLS_EPOLL,    /* its only descriptor is the epoll instance */
    WH_POLLS_BY_PROXY, /* it waits on a condition, and a thread of the same library polls for it */
};

struct wh_descriptors {
    uint32_t count; /* may be more than are kept */
    int first[WH_MOST_SUBJECTS];
};

/* A callback, for as long as samples find it running. */
struct wh_live_callback {
    struct wh_callback_event event; /* `start_ns` is 0 if there is none */
    uint64_t activation;
    uint64_t seen_ns, cpu_ns; /* at its last sample */
    uint64_t sampled_ns, own_ns;
    uint8_t votes;
};

struct wh_live_loop {
    struct wh_image code; /* that polls: a library, or just one call for WH_POLLS_LIST */
    uint32_t generation;  /* changes when the record is given to another poll */
    uint32_t home;        /* the Python stack that polls */
    uint8_t sort;
    bool is_native;      /* C code polls, and not Python's own module */
    bool had_no_timeout; /* it has polled in passing, with work at hand */
    bool timeout_varies;
    int64_t timeout;
    /* Descriptors that it has always watched. A poll of one of them is a turn of this loop. */
    uint32_t anchor_count;
    int anchors[WH_MOST_ANCHORS];
    struct wh_descriptors watched;

    uint64_t turns;   /* polls begun */
    uint64_t waits;   /* those that found nothing to do at first */
    uint64_t came_ns; /* to its latest poll */
    uint64_t left_ns; /* 0 while it polls */
    wh_stopwatch listening;
    uint64_t deaf_ns;
    uint64_t long_turn_ended_ns;
    bool was_in_demand; /* the poll after that turn found work at once */
    struct wh_live_histogram deafness;

    struct {
        /* The thread reads these four as it comes back. */
        uint64_t running_turn, stopped_turn; /* when samples last found it inside, and outside */
        uint64_t restarted_ns;
        bool is_likely;

        uint32_t generation, id;
        uint32_t function; /* that polls, or calls what does */
        bool calls_back, multiplexes, can_be_woken, listens, serves, is_proven;
        uint32_t looks;
        bool is_whole; /* the last look told what each socket is for */
        uint64_t looked_ns, looked_turn;
        uint64_t sampled_ns, running_ns;
        uint32_t strange_stack;
        uint64_t deaf_ns, last_turn_ns; /* turns that ended as the loop stopped */
        struct wh_loop_event emitted;   /* its totals */
        struct wh_live_callback callback;
    } seen;
};

#define WH_EACH_LOOP(loop, thread)                                                          \
    for (struct wh_live_loop *const *loop##_at = (thread)->loops, *(loop);                  \
         loop##_at < (thread)->loops + WH_LOOPS_A_THREAD && ((loop) = WH_LOAD(*loop##_at)); \
         loop##_at++)

bool wh_loops_start(void);
/* A blank record among a thread's, for which one that is no loop may make way; or NULL. */
struct wh_live_loop *wh_loop_add(struct wh_live_loop *loops[WH_LOOPS_A_THREAD]);
void wh_loops_free(struct wh_live_loop *loops[WH_LOOPS_A_THREAD]);

/* These go round the poll. A timeout is in any unit, and negative for none. */
void wh_loop_listen(struct wh_live_loop *loop, int64_t timeout, uint64_t now);
void wh_loop_leave(struct wh_live_loop *loop, uint64_t now);

/* When the present turn's work began, which is later than its poll's end if the loop was stopped.
 */
static inline uint64_t wh_loop_deaf_since(const struct wh_live_loop *loop, uint64_t left_ns)
{
    return wh_max(left_ns, WH_LOAD(loop->seen.restarted_ns));
}
