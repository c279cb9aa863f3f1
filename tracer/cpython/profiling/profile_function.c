/*
 * Before 3.12 each thread state has one profile function. The API sets only the caller's, so the
 * tracer writes its own into each state as its thread takes the GIL.
 */
#include "tracer/cpython/frames.h"
#include "tracer/cpython/patch.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/profiles.h"

enum {
    OWNED_BY_GENERATOR = 1
};

bool wh_py_hooks_threads;

static wh_py_profile_function on_event;

static void hook(struct wh_live_profile *profile, const void *state)
{
    *wh_py_profile_slot(state) = on_event;
    wh_py_set_use_tracing(state, true);
    profile->hooked_state = state;
}

static void unhook(struct wh_live_profile *profile, const void *state)
{
    wh_py_profile_function **slot = wh_py_profile_slot(state);
    slot[0] = NULL;
    wh_py_set_use_tracing(state, slot[1] != NULL); /* the trace function */
    profile->hooked_state = NULL;
    profile->in_builtin = profile->in_installer = false;
}

static bool is_wanted(void)
{
    return WH_LOAD(wh_counting) || WH_LOAD(wh_py_timing);
}

static const void *inner_frame(const PyObject *frame)
{
    /* From 3.11 a frame object has its header, its caller, and then the interpreter's frame. */
    return wh_py_layout.minor < 11 ? frame : ((void **)WH_PY_AT(frame, object_size))[1];
}

static PyObject *code_of(const PyObject *frame)
{
    return WH_PY_FIELD(PyObject *, inner_frame(frame), frame_code);
}

static enum wh_call_kind kind_of(const PyObject *frame)
{
    bool resumes = wh_py_layout.minor < 11
                       ? WH_PY_FIELD(int, frame, frame_instruction) >= 0
                       : WH_PY_FIELD(char, inner_frame(frame), frame_owner) == OWNED_BY_GENERATOR;
    return resumes ? WH_CALL_RESUMPTION : WH_CALL_FUNCTION;
}

/* Of sys, cProfile and yappi. If such a call is never seen to return, the tracer was displaced. */
static bool is_installer(const PyObject *builtin)
{
    const char *name =
        WH_PY_FIELD(const struct wh_py_method_definition *, builtin, function_definition)->name;
    return (name[0] == 's' && (strcmp(name, "setprofile") == 0 || strcmp(name, "start") == 0)) ||
           (name[0] == 'e' && strcmp(name, "enable") == 0);
}

WH_OUT_OF_LINE static void time_entry(struct wh_live_profile *profile, PyObject *code)
{
    if (wh_py_has_targets())
        wh_py_match_targets(code, NULL);
    if (WH_LOAD(wh_timers.used))
        wh_py_timers_enter(profile, code);
}

WH_HOT static int on_event(PyObject *unused, PyObject *frame, enum wh_py_event event,
                           PyObject *argument)
{
    (void)unused;
    struct wh_live_profile *profile = wh_profile();
    if (WH_UNLIKELY(!profile))
        return 0;
    bool counts = wh_py_counts(profile);
    profile->in_builtin = event == WH_PY_C_CALL;
    profile->in_installer = event == WH_PY_C_CALL && is_installer(argument);
    if (event == WH_PY_CALL) {
        if (counts)
            wh_py_count_code(profile, code_of(frame), kind_of(frame));
        if (wh_py_has_targets() || WH_LOAD(wh_timers.used))
            time_entry(profile, code_of(frame));
    } else if (event == WH_PY_RETURN) {
        if (profile->open_functions)
            wh_py_timers_leave(profile, code_of(frame));
        if (counts)
            wh_call_leave(profile, false);
    } else if (counts && event == WH_PY_C_CALL) {
        wh_py_count_builtin(profile, argument);
    } else if (counts && (event == WH_PY_C_RETURN || event == WH_PY_C_EXCEPTION)) {
        wh_call_leave(profile, true);
    }
    if (WH_UNLIKELY(!counts && !WH_LOAD(wh_py_timing) && !profile->open_functions))
        unhook(profile, wh_py.PyThreadState_Get());
    return 0;
}

void wh_py_hook_thread(const void *state)
{
    if (wh_py_is_finalizing())
        return; /* the state may have been freed */
    wh_py_profile_function *present = *wh_py_profile_slot(state);
    if (present == wh_py_patch_at_first_event)
        present = NULL; /* another thread came first */
    if (present == on_event || (!wh_own_profile && !is_wanted()))
        return;
    struct wh_live_profile *profile = wh_own_profile ?: wh_profile_create();
    if (!profile || profile->is_trial)
        return;

    bool is_same_state = state == profile->hooked_state;
    if (!is_same_state && profile->in_builtin)
        return; /* it has called into another interpreter */
    /* A native thread gets a new state for each call of Python, often at the same address. */
    bool was_removed =
        is_same_state && (profile->in_installer || wh_py_top_frame(NULL, state) != NULL);
    if (was_removed || (present && is_wanted())) {
        WH_STORE(wh_notices[WH_LIMIT_PROFILER_DISPLACED], 1);
        wh_calls_abandon(profile);
        wh_timers_abandon(profile);
    }
    profile->hooked_state = NULL;
    profile->in_builtin = profile->in_installer = false;
    if (!present && is_wanted())
        hook(profile, state);
}

bool wh_py_is_hooked(const void *state)
{
    return *wh_py_profile_slot(state) == on_event;
}

bool wh_py_hook_own_thread(bool on)
{
    const void *state = wh_py.PyThreadState_Get();
    if (!wh_own_profile || (*wh_py_profile_slot(state) && *wh_py_profile_slot(state) != on_event))
        return false;
    (on ? hook : unhook)(wh_own_profile, state);
    return true;
}

static void check_last_call(void)
{
    if (wh_own_profile && wh_own_profile->in_installer) {
        wh_notice(WH_LIMIT_PROFILER_DISPLACED);
        wh_calls_abandon(wh_own_profile);
    }
}

void wh_py_hook_threads(void)
{
    if (!WH_SWAP(wh_py_hooks_threads, true))
        wh_py_more.Py_AtExit(check_last_call);
    if (wh_profile())
        wh_py_hook_thread(wh_py.PyThreadState_Get());
}
