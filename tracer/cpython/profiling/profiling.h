/* How the interpreter is made to tell of calls: the parts, and what the rest of the tracer calls.
 */
#pragma once

#include "tracer/cpython/object.h"
#include "tracer/cpython/old_states.h"
#include "tracer/cpython/wrap.h"
#include "tracer/state/profile/calls.h"
#include "tracer/state/profile/timers.h"

// clang-format off
#define WH_PY_PROFILING_FUNCTIONS(X) \
    X(int, Py_AtExit, (void (*)(void))) \
    X(PyObject *, Py_BuildValue, (const char *, ...)) \
    X(PyObject *, PyBytes_FromStringAndSize, (const char *, ssize_t)) \
    X(PyObject *, Py_CompileStringExFlags, (const char *, const char *, int, void *, int)) \
    X(int, PyDict_SetItemString, (PyObject *, const char *, PyObject *)) \
    X(PyObject *, PyEval_EvalCode, (PyObject *, PyObject *, PyObject *)) \
    X(PyObject *, PyEval_GetBuiltins, (void)) \
    X(int, PySys_Audit, (const char *, const char *, ...)) \
    X(int, PyErr_ExceptionMatches, (PyObject *)) \
    X(void, PyErr_SetInterrupt, (void)) \
    X(void, PyEval_RestoreThread, (void *)) \
    X(void *, PyEval_SaveThread, (void)) \
    X(const void *, PyInterpreterState_Get, (void)) \
    X(int, PyModule_AddFunctions, (PyObject *, void *)) \
    X(PyObject *, PyModule_New, (const char *)) \
    X(PyObject *, PyNumber_Add, (PyObject *, PyObject *)) \
    X(PyObject *, PyNumber_Multiply, (PyObject *, PyObject *)) \
    X(PyObject *, PyObject_CallFunctionObjArgs, (PyObject *, ...)) \
    X(int, PySequence_Contains, (PyObject *, PyObject *)) \
    X(PyObject *, PySys_GetObject, (const char *)) \
    X(PyObject *, PyUnicode_DecodeFSDefault, (const char *))

#define WH_PY_PROFILING_OBJECTS(X) \
    X(PyExc_Exception) X(PyExc_KeyboardInterrupt) X(PyMethodDescr_Type)
// clang-format on

/* Found only once a profile or a timer is asked for. */
extern struct wh_py_more {
    WH_PY_PROFILING_FUNCTIONS(WH_PY_FUNCTION_MEMBER)
    WH_PY_PROFILING_OBJECTS(WH_PY_OBJECT_MEMBER)
} wh_py_more;

static inline bool wh_py_has_monitoring(void)
{
    return wh_py_layout.minor >= 12;
}

/* start.c */

/* Acts on WHOHELD_CALLS and WHOHELD_TIME, and makes `import whoheld` work. At a safe point. */
void wh_py_profiling_start(void);
bool wh_py_profiling_prepare(void);
void wh_py_profiling_after_fork(void);
#define WH_PY_OWN_FILE "<whoheld>"
/* False if an audit hook forbade it, or with an exception, as from a signal's handler. */
bool wh_py_run(const char *source, PyObject *globals);
/* Adds or takes away a reason to count. False with an exception from a signal's handler. */
bool wh_py_count_calls(bool on);

/* counting.c */

void wh_py_count_from_main(void);
void wh_py_count_code(struct wh_live_profile *profile, const PyObject *code,
                      enum wh_call_kind kind);
/* `callable` is a built-in function or a method descriptor. */
void wh_py_count_builtin(struct wh_live_profile *profile, PyObject *callable);
bool wh_py_builtins_start(void);

static inline bool wh_py_counts(const struct wh_live_profile *profile)
{
    return profile && (WH_LIKELY(WH_LOAD(wh_counting)) || profile->is_trial);
}

/* targets.c */

/* How many reasons there are to time: --time, and each function of an open timed() block. */
extern uint32_t wh_py_timing;

bool wh_py_targets_start(void);
void wh_py_targets_choose(const char *list);
bool wh_py_has_targets(void);
/* Gives the code the timers of the targets that name it. NULL is the running frame's globals. */
/* Returns false if a later call must ask again. */
bool wh_py_match_targets(PyObject *code, PyObject *globals);

/* timed_code.c */

/* Keeps the code alive, and has its calls reported. */
bool wh_py_time_code(PyObject *code, struct wh_live_timer *timer);
/* One of the code's timers, or NULL. */
struct wh_live_timer *wh_py_timer_of(const PyObject *code);
void wh_py_timers_enter(struct wh_live_profile *profile, const PyObject *code);
void wh_py_timers_leave(struct wh_live_profile *profile, const PyObject *code);
void wh_py_each_timed_code(void (*visit)(PyObject *code));

/* profile_function.c, for 3.9 to 3.11 */

extern bool wh_py_hooks_threads;
void wh_py_hook_thread(const void *thread_state);
bool wh_py_is_hooked(const void *thread_state);
/* False if the program's own profiler is there. */
bool wh_py_hook_own_thread(bool on);
void wh_py_hook_threads(void);

/* For the GIL's hook, just after a take. */
static inline void wh_py_profiling_follow(const void *thread_state)
{
    if (WH_UNLIKELY(WH_LOAD(wh_py_hooks_threads)))
        wh_py_hook_thread(thread_state);
}

/* monitoring.c, from 3.12 */

void wh_py_monitor_calls(bool on);
/* For the trial: the same events, of one code object. */
bool wh_py_monitor_calls_in(PyObject *code);
void wh_py_monitor_targets(void);
bool wh_py_monitor_timed_code(PyObject *code);

/* trial.c. False with an exception set. */
bool wh_py_measure_call_cost(void);

/* setprofile.c */
void wh_py_watch_setprofile(void);

/* drag.c */
void wh_py_bound_drag(struct wh_call_row *row, const PyObject *code);
/* For the sampler, while the thread holds the GIL. */
void wh_py_look_for_drag(const struct wh_live_thread *thread);

/* pace.c */
uint64_t wh_py_time_fixed_work(void);
void wh_py_check_pace(struct wh_live_profile *profile);

/* module.c */
void wh_py_offer_module(void);
