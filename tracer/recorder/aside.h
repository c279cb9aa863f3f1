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
    bool has_turn; /* false where there are no threads to end */
    bool has_stepped;
    bool may_return;
};

/* These bracket the call, and keep errno. */
struct wh_aside wh_step_aside(enum wh_obstacle obstacle);
void wh_step_back(struct wh_aside aside);

/* wh_step_aside in two parts, for a caller that may not need the second. One thread has the turn.
 */
struct wh_aside wh_take_turn(void);
void wh_step_aside_in_turn(struct wh_aside *aside, enum wh_obstacle obstacle);

/* Returns whether there were threads to end. */
bool wh_go_quiet(enum wh_obstacle obstacle);

/* In a forked child. */
void wh_aside_reset(void);
