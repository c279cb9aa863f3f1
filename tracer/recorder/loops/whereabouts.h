/* Where a sample lies, as seen from a loop. */
#pragma once

#include "tracer/state/thread.h"

enum wh_where {
    WH_LEFT_LOOP,
    WH_ON_OTHER_STACK, /* another greenlet's, or one that was torn as it was read */
    WH_IN_LOOP_ITSELF,
    WH_IN_CALLBACK,
};

struct wh_whereabouts {
    enum wh_where where;
    uint32_t base;       /* the stack up to the loop's last frame */
    uint64_t activation; /* differs from one callback to the next; 0 if unknown */
    bool is_dispatched;  /* the loop has called the program, and not just the standard library */
};

/* The function that runs a loop which Python code polls for; 0 for a native one. */
uint32_t wh_function_of_loop(const struct wh_live_loop *loop);
bool wh_is_library_loop(const struct wh_live_loop *loop);
struct wh_whereabouts wh_whereabouts_of(const struct wh_live_thread *thread,
                                        const struct wh_live_loop *loop);
