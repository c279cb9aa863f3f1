/* From another process's _PyRuntime to its thread states, its GIL and its modules. */
#pragma once

#include "outside/memory.h"

#include <glib.h>

struct wh_far_state {
    const void *address;
    uint64_t ident; /* its thread's pthread_t */
    pid_t tid;      /* as that thread began; 0 before 3.11 */
};

struct wh_far_gil {
    const char *address;
    bool is_enabled;
    const void *holder; /* a thread state, or NULL */
    uint64_t switches, interval_ns;
};

/* NULL until it is made, and once it is gone. */
const void *wh_far_main_interpreter(const void *runtime);
/* struct wh_far_state, of all interpreters. */
GArray *wh_far_states(const void *runtime);
const void *wh_far_newest_state(const void *runtime);
bool wh_far_is_state_of(const void *state, uint64_t ident);
/* The main interpreter's. */
struct wh_far_gil wh_far_gil(const void *runtime);
/* Whether the address is in the GIL that this thread state needs. */
bool wh_far_is_in_gil(const void *runtime, const void *state, const char *address);
/* A global of a module in sys.modules. */
const PyObject *wh_far_global(const void *runtime, const char *module, const char *name);
const PyObject *wh_far_sys_member(const void *runtime, const char *name);
