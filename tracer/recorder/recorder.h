/* The background thread that samples, and that alone talks to LTTng. */
#pragma once

#include "probes/events.h"

/* Returns once the first keyframe is out, or no session wants it, or with why it cannot start. */
enum wh_obstacle wh_recorder_start(void);
/* Whether this is a thread of the program, with some of the tracer's beside it. */
bool wh_recorder_is_here(void);
/* Has a keyframe name the obstacle, and the tracer's threads end. Says if they may start again. */
bool wh_recorder_leave(enum wh_obstacle obstacle);
/* Traces no more threads and reads no more clocks, since nothing would report on them. */
void wh_recorder_stay_away(void);

/* Has a last keyframe sent. Safe in a signal handler and a vfork child, and never waits for long.
 */
void wh_recorder_finish(enum wh_reason reason);
/* After an exec that failed. */
void wh_recorder_go_on(void);

/* Bracket a fork. If the first returns false, the others are not called. */
bool wh_recorder_pause(void);
void wh_recorder_resume(void);
void wh_recorder_resume_in_child(void);
