/* Installs the wrappers, once the interpreter is ready for them. */
#pragma once

#include "tracer/cpython/old_states.h"

extern bool wh_py_patch_is_due;

void wh_py_queue_patch(void);
/* Before 3.12 it is queued as a thread's profile function. */
wh_py_profile_function wh_py_patch_at_first_event;
/* Whether Python has started, but no thread has yet come to install them. */
bool wh_py_patch_is_awaited(void);

/* For hooks to call as they pass, from outside the GIL's mutexes. */
static inline void wh_py_patch_when_ready(void)
{
    if (WH_UNLIKELY(WH_LOAD(wh_py_patch_is_due)))
        wh_py_queue_patch();
}
