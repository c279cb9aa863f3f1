/*
 * The tracer's threads share what a program does to its process, or stand in its way. So they end
 * before such a call. Then the thread that made it starts new ones, which inherit all that changed,
 * or the tracer stays quiet for good. The last keyframe has said why.
 */
#pragma once

#include "probes/events.h"

/* Starts the recorder in a new process image, or says why not to whoever will tell the user. */
enum wh_obstacle wh_start_recording(void);

struct wh_aside {
    bool has_stepped; /* false where there were no threads to end */
    bool may_return;
};

/* These bracket the call, and keep errno. */
struct wh_aside wh_step_aside(enum wh_obstacle obstacle);
void wh_step_back(struct wh_aside aside);

void wh_go_quiet(enum wh_obstacle obstacle);

/* In a forked child. */
void wh_aside_reset(void);
