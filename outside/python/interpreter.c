#include "outside/python/interpreter.h"

#include "outside/known.h"
#include "outside/python/items.h"

#include <pthread.h>

enum {
    MOST_INTERPRETERS = 1024,
    MOST_STATES = 1 << 16,
};

/* New interpreters are put first. */
const void *wh_far_main_interpreter(const void *runtime)
{
    const void *last = NULL, *next = WH_FAR_FIELD(void *, runtime, runtime_interpreters);
    for (int left = MOST_INTERPRETERS; next && left; left--) {
        last = next;
        next = WH_FAR_FIELD(void *, last, interpreter_next);
    }
    return last;
}

GArray *wh_far_states(const void *runtime)
{
    GArray *states = g_array_new(false, false, sizeof(struct wh_far_state));
    const void *interpreter = WH_FAR_FIELD(void *, runtime, runtime_interpreters);
    for (int left = MOST_INTERPRETERS; interpreter && left; left--) {
        const void *address = WH_FAR_FIELD(void *, interpreter, interpreter_threads);
        /* One that is freed under the walk no longer names its interpreter. */
        while (states->len < MOST_STATES &&
               WH_FAR_FIELD(void *, address, thread_interpreter) == interpreter) {
            struct wh_far_state state = {
                address, WH_FAR_FIELD(uint64_t, address, thread_id),
                WH_PY_HAS(thread_tid) ? WH_FAR_FIELD(pid_t, address, thread_tid) : 0};
            g_array_append_val(states, state);
            address = WH_FAR_FIELD(void *, address, thread_next);
        }
        interpreter = WH_FAR_FIELD(void *, interpreter, interpreter_next);
    }
    return states;
}

const void *wh_far_newest_state(const void *runtime)
{
    return WH_FAR_FIELD(void *, WH_FAR_FIELD(void *, runtime, runtime_interpreters),
                        interpreter_threads);
}

/* One that has been freed may look as it did, but for its link to the one before. */
bool wh_far_is_state_of(const void *state, uint64_t ident)
{
    const void *previous = WH_FAR(void *, state);
    const void *interpreter = WH_FAR_FIELD(void *, state, thread_interpreter);
    return WH_FAR_FIELD(uint64_t, state, thread_id) == ident &&
           state == (previous ? WH_FAR_FIELD(void *, previous, thread_next)
                              : WH_FAR_FIELD(void *, interpreter, interpreter_threads));
}

static const char *gil_of(const void *runtime, const void *interpreter)
{
    return WH_PY_HAS(runtime_gil) ? WH_PY_AT(runtime, runtime_gil)
                                  : WH_FAR_FIELD(char *, interpreter, interpreter_gil);
}

struct wh_far_gil wh_far_gil(const void *runtime)
{
    const char *gil = gil_of(runtime, wh_far_main_interpreter(runtime));
    bool is_enabled = !WH_PY_HAS(gil_enabled) || WH_FAR_FIELD(int, gil, gil_enabled);
    bool is_locked = is_enabled && WH_FAR_FIELD(int, gil, gil_locked) == 1;
    return (struct wh_far_gil){
        .address = gil,
        .is_enabled = is_enabled,
        .holder = is_locked ? WH_FAR_FIELD(void *, gil, gil_holder) : NULL,
        .switches = WH_FAR_FIELD(uint64_t, gil, gil_switches),
        .interval_ns = WH_FAR_FIELD(uint64_t, gil, gil_interval) * WH_MICROSECOND,
    };
}

bool wh_far_is_in_gil(const void *runtime, const void *state, const char *address)
{
    const void *interpreter =
        state ? WH_FAR_FIELD(void *, state, thread_interpreter) : wh_far_main_interpreter(runtime);
    const char *first = WH_PY_AT(gil_of(runtime, interpreter), gil_condition);
    return (uintptr_t)address - (uintptr_t)first <
           2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t));
}

const PyObject *wh_far_global(const void *runtime, const char *module, const char *name)
{
    const PyObject *modules =
        WH_FAR_FIELD(PyObject *, wh_far_main_interpreter(runtime), interpreter_modules);
    struct wh_far_items all = wh_far_entries(modules);
    /* The search takes a read for each module, so it is made again only once there are more. */
    void *key = (void *)wh_far_address(wh_mix(g_str_hash(module), all.count << 32)), *found;
    if (!g_hash_table_lookup_extended(wh_known->modules, key, NULL, &found)) {
        found = (void *)wh_far_find(all, module);
        g_hash_table_insert(wh_known->modules, key, found);
    }
    return wh_far_attribute(found, name);
}

const PyObject *wh_far_sys_member(const void *runtime, const char *name)
{
    const PyObject *sys =
        WH_FAR_FIELD(PyObject *, wh_far_main_interpreter(runtime), interpreter_sys);
    return wh_far_find(wh_far_entries(sys), name);
}
