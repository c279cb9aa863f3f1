/* The background thread that samples, and that alone talks to LTTng. */
#pragma once

#include "probes/events.h"

/* Returns once the first keyframe is out, or no session wants it; false if tracing cannot start. */
bool wh_recorder_start(void);

/* Has a last keyframe sent. Safe in a signal handler and a vfork child, and never waits for long.
 */
void wh_recorder_finish(enum wh_reason reason);
/* After an exec that failed. */
void wh_recorder_go_on(void);

/* Bracket a fork. If the first returns false, the others are not called. */
bool wh_recorder_pause(void);
void wh_recorder_resume(void);
void wh_recorder_resume_in_child(void);
