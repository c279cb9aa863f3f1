/*
 * Keeps sys.setprofile() as it is untraced. Because the tracer is told of that call, the program's
 * new profiler would be told of its return, which the profile module takes for an error.
 */
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/profiles.h"

#include <string.h>

enum {
    /* In every version a thread state has, within this many words, these members in a row. */
    STATE_WORDS = 20,
    FUNCTION_TO_OBJECT = 2, /* c_profilefunc, c_tracefunc, c_profileobj */
};

static __thread struct {
    wh_py_profile_function **slot;
    wh_py_profile_function *function;
} deferred;

static int skip_first_return(PyObject *object, PyObject *frame, enum wh_py_event event,
                             PyObject *argument)
{
    *deferred.slot = deferred.function;
    return event == WH_PY_C_RETURN ? 0 : deferred.function(object, frame, event, argument);
}

static PyObject *set_profile(struct wh_live_thread *self, const struct wh_py_call *call)
{
    (void)self;
    void **state = (void **)wh_py.PyThreadState_Get();
    void *before[STATE_WORDS];
    memcpy(before, state, sizeof before);
    bool was_hooked = !wh_py_has_monitoring() && wh_py_is_hooked(state);
    PyObject *result = wh_py_proceed(call);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    if (!result || !arguments.count || !(WH_LOAD(wh_counting) || WH_LOAD(wh_py_timing)))
        return result;

    if (arguments.items[0] == wh_py._Py_NoneStruct) {
        if (was_hooked && wh_own_profile)
            wh_py_hook_own_thread(true); /* the program had none to remove */
        return result;
    }
    wh_notice(wh_py_has_monitoring() ? WH_LIMIT_PROFILER_SHARED : WH_LIMIT_PROFILER_DISPLACED);
    for (size_t i = FUNCTION_TO_OBJECT; i < STATE_WORDS; i++) {
        if (state[i] == arguments.items[0] && !before[i] && state[i - FUNCTION_TO_OBJECT]) {
            deferred.slot = (wh_py_profile_function **)&state[i - FUNCTION_TO_OBJECT];
            deferred.function = *deferred.slot;
            *deferred.slot = skip_first_return;
            break;
        }
    }
    return result;
}

void wh_py_watch_setprofile(void)
{
    PyObject *sys = wh_py.PyDict_GetItemString(wh_py.PyImport_GetModuleDict(), "sys");
    if (wh_py_module_member(sys, "__name__"))
        wh_py_wrap_functions(sys, "setprofile _setprofileallthreads", set_profile);
}
