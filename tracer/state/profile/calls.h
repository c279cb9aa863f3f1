/* Counts every call of a thread, by caller. The recorder reads the rows meanwhile, with no lock. */
#pragma once

#include "tracer/state/profile/row.h"

/* How many reasons there are to count: --calls, and each open profile() block. */
extern uint32_t wh_counting;

bool wh_calls_start(void);
void wh_calls_free(struct wh_live_profile *profile);

/* A `function` of 0 is not counted, nor is anything that it calls. */
void wh_call_enter(struct wh_live_profile *profile, uint32_t function, enum wh_call_kind kind);
void wh_call_leave(struct wh_live_profile *profile, bool builtin);
/* Ends the thread's open calls at its last event, since their returns will not be seen. */
void wh_calls_abandon(struct wh_live_profile *profile);
/* Ends every thread's open calls now. */
void wh_calls_stop(void);
