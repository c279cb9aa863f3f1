#include "tracer/cpython/profiling/callbacks.h"
#include "tracer/state/profile/profiles.h"

PyObject *wh_py_disable, *wh_py_missing;

/* None is immortal in these versions. */
#define CALLBACK(name)                                                                  \
    static PyObject *name(__attribute__((unused)) PyObject *self, PyObject **arguments, \
                          __attribute__((unused)) ssize_t count)

/* A program can get hold of a callback, and call it with anything. */
static PyObject *code_in(PyObject **arguments, ssize_t count)
{
    return WH_LIKELY(count && wh_py_type(arguments[0]) == wh_py.PyCode_Type) ? arguments[0] : NULL;
}

static PyObject *builtin_in(PyObject **arguments, ssize_t count)
{
    if (WH_UNLIKELY(count != 4))
        return NULL;
    const PyObject *type = wh_py_type(arguments[2]);
    bool is_builtin = type == wh_py.PyCFunction_Type ||
                      (type == wh_py_more.PyMethodDescr_Type && arguments[3] != wh_py_missing) ||
                      WH_PY_FIELD(PyObject *, type, type_base) == wh_py.PyCFunction_Type;
    return is_builtin ? arguments[2] : NULL;
}

static PyObject *count_code(PyObject **arguments, ssize_t count, enum wh_call_kind kind)
{
    struct wh_live_profile *profile = wh_profile();
    if (wh_py_counts(profile) && code_in(arguments, count))
        wh_py_count_code(profile, arguments[0], kind);
    return wh_py._Py_NoneStruct;
}

WH_HOT CALLBACK(count_start)
{
    return count_code(arguments, count, WH_CALL_FUNCTION);
}

WH_HOT CALLBACK(count_resumption)
{
    return count_code(arguments, count, WH_CALL_RESUMPTION);
}

WH_HOT CALLBACK(count_exit)
{
    struct wh_live_profile *profile = wh_profile();
    if (wh_py_counts(profile) && code_in(arguments, count))
        wh_call_leave(profile, false);
    return wh_py._Py_NoneStruct;
}

WH_HOT CALLBACK(count_site)
{
    struct wh_live_profile *profile = wh_profile();
    if (!wh_py_counts(profile) || WH_UNLIKELY(count != 4))
        return wh_py._Py_NoneStruct;
    if (builtin_in(arguments, count))
        wh_py_count_builtin(profile, arguments[2]);
    else if (wh_py_is(arguments[2], WH_PY_IS_TYPE))
        profile->owed += profile->prices.of[WH_CALL_SITE_OF_TYPE].outer;
    else
        profile->owed += profile->prices.of[WH_CALL_SITE].outer;
    return wh_py._Py_NoneStruct;
}

WH_HOT CALLBACK(count_builtin_exit)
{
    struct wh_live_profile *profile = builtin_in(arguments, count) ? wh_profile() : NULL;
    if (wh_py_counts(profile))
        wh_call_leave(profile, true);
    return wh_py._Py_NoneStruct;
}

CALLBACK(time_entry)
{
    struct wh_live_profile *profile = wh_profile();
    if (profile && code_in(arguments, count))
        wh_py_timers_enter(profile, arguments[0]);
    return wh_py._Py_NoneStruct;
}

/* Code that is not timed comes here once, and then never again. */
CALLBACK(time_start)
{
    PyObject *code = code_in(arguments, count);
    if (!code || !wh_profile())
        return wh_py._Py_NoneStruct;
    if (!wh_py_match_targets(code, NULL) || wh_py_timer_of(code))
        return time_entry(self, arguments, count);
    wh_py.Py_IncRef(wh_py_disable);
    return wh_py_disable;
}

CALLBACK(time_exit)
{
    struct wh_live_profile *profile = wh_profile();
    if (profile && profile->open_functions && code_in(arguments, count))
        wh_py_timers_leave(profile, arguments[0]);
    return wh_py._Py_NoneStruct;
}

#define ON(tool, event, function)                                                   \
    {                                                                               \
        tool,                                                                       \
        {                                                                           \
            event, (wh_py_method *)(void (*)(void))(function), WH_PY_FASTCALL, NULL \
        }                                                                           \
    }

struct wh_py_callback wh_py_callbacks[] = {
    ON(WH_PY_COUNTING_TOOL, "PY_START", count_start),
    ON(WH_PY_COUNTING_TOOL, "PY_RESUME", count_resumption),
    ON(WH_PY_COUNTING_TOOL, "PY_THROW", count_resumption),
    ON(WH_PY_COUNTING_TOOL, "PY_RETURN", count_exit),
    ON(WH_PY_COUNTING_TOOL, "PY_YIELD", count_exit),
    ON(WH_PY_COUNTING_TOOL, "PY_UNWIND", count_exit),
    ON(WH_PY_COUNTING_TOOL, "CALL", count_site),
    ON(WH_PY_COUNTING_TOOL, "C_RETURN", count_builtin_exit),
    ON(WH_PY_COUNTING_TOOL, "C_RAISE", count_builtin_exit),
    ON(WH_PY_TIMING_TOOL, "PY_START", time_start),
    ON(WH_PY_TIMING_TOOL, "PY_RESUME", time_entry),
    ON(WH_PY_TIMING_TOOL, "PY_THROW", time_entry),
    ON(WH_PY_TIMING_TOOL, "PY_RETURN", time_exit),
    ON(WH_PY_TIMING_TOOL, "PY_YIELD", time_exit),
    ON(WH_PY_TIMING_TOOL, "PY_UNWIND", time_exit),
    {0},
};
