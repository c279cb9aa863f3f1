/* What flock, fcntl's locks and the sleeps between tries for them share. */
#pragma once

#include "tracer/base/libc.h"
#include "tracer/state/thread.h"

/* One call that locks or unlocks. */
struct wh_file_call {
    int descriptor;
    const void *caller;
    bool blocks;
    /* Makes it, or else the same call with no waiting. */
    int (*make)(const struct wh_file_call *call, bool may_block);
    /* After the kernel has accepted its arguments: all but the file. False for an unlock. */
    bool (*describe)(const struct wh_file_call *call, struct wh_file_range *range);
    int command;
    void *argument;
    off_t length;
};

int wh_file_call(const struct wh_file_call *call);

/* The wait for a range, with no resource if it cannot be had. Under WH_INSIDE. */
struct wh_awaited wh_await_file(struct wh_live_thread *self, const struct wh_file_range *range,
                                const void *caller);
