/* From 3.12, sys.monitoring tells of calls. The tracer takes the two ids that have no set use. */
#include "tracer/cpython/frames.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/state/notice.h"

enum {
    PROFILER_TOOL = 2,
    TIMING_TOOL = 3,
    COUNTING_TOOL = 4,
};

enum {
    PY_START = 1 << 0,
    PY_RESUME = 1 << 1,
    PY_RETURN = 1 << 2,
    PY_YIELD = 1 << 3,
    CALL = 1 << 4,
    FRAME_EVENTS = PY_START | PY_RESUME | PY_RETURN | PY_YIELD,
};

static PyObject *monitoring, *disable, *missing;
static int exception_events; /* their numbers differ by version */
static bool is_ours[COUNTING_TOOL + 1];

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
                      (type == wh_py_more.PyMethodDescr_Type && arguments[3] != missing) ||
                      WH_PY_FIELD(PyObject *, type, type_base) == wh_py.PyCFunction_Type;
    return is_builtin ? arguments[2] : NULL;
}

static PyObject *count_code(PyObject **arguments, ssize_t count, enum wh_call_kind kind)
{
    struct wh_profile *profile = wh_profile();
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
    struct wh_profile *profile = wh_profile();
    if (wh_py_counts(profile) && code_in(arguments, count))
        wh_call_leave(profile, false);
    return wh_py._Py_NoneStruct;
}

WH_HOT CALLBACK(count_site)
{
    struct wh_profile *profile = wh_profile();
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
    struct wh_profile *profile = builtin_in(arguments, count) ? wh_profile() : NULL;
    if (wh_py_counts(profile))
        wh_call_leave(profile, true);
    return wh_py._Py_NoneStruct;
}

CALLBACK(time_entry)
{
    struct wh_profile *profile = wh_profile();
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
    wh_py.Py_IncRef(disable);
    return disable;
}

CALLBACK(time_exit)
{
    struct wh_profile *profile = wh_profile();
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

static struct {
    int tool;
    struct wh_py_method_definition definition; /* named after its event */
} callbacks[] = {
    ON(COUNTING_TOOL, "PY_START", count_start),
    ON(COUNTING_TOOL, "PY_RESUME", count_resumption),
    ON(COUNTING_TOOL, "PY_THROW", count_resumption),
    ON(COUNTING_TOOL, "PY_RETURN", count_exit),
    ON(COUNTING_TOOL, "PY_YIELD", count_exit),
    ON(COUNTING_TOOL, "PY_UNWIND", count_exit),
    ON(COUNTING_TOOL, "CALL", count_site),
    ON(COUNTING_TOOL, "C_RETURN", count_builtin_exit),
    ON(COUNTING_TOOL, "C_RAISE", count_builtin_exit),
    ON(TIMING_TOOL, "PY_START", time_start),
    ON(TIMING_TOOL, "PY_RESUME", time_entry),
    ON(TIMING_TOOL, "PY_THROW", time_entry),
    ON(TIMING_TOOL, "PY_RETURN", time_exit),
    ON(TIMING_TOOL, "PY_YIELD", time_exit),
    ON(TIMING_TOOL, "PY_UNWIND", time_exit),
};

static bool succeeded(PyObject *result)
{
    wh_py.Py_DecRef(wh_py_quietly(result));
    return result != NULL;
}

#define MONITORING(...) succeeded(wh_py.PyObject_CallMethod(monitoring, __VA_ARGS__))

static int event_number(const char *name)
{
    return (int)wh_py_integer_attribute(wh_py_module_member(monitoring, "events"), name);
}

static bool set_callbacks(int tool, bool on)
{
    bool all = true;
    for (size_t i = 0; i < WH_LENGTH(callbacks); i++) {
        if (callbacks[i].tool != tool)
            continue;
        struct wh_py_method_definition *definition = &callbacks[i].definition;
        WH_OWNED *function = wh_py_quietly(wh_py.PyCMethod_New(definition, NULL, NULL, NULL));
        all &=
            function && MONITORING("register_callback", "iiO", tool, event_number(definition->name),
                                   on ? function : wh_py._Py_NoneStruct);
    }
    return all;
}

static void stop_timing(PyObject *code)
{
    MONITORING("set_local_events", "iOi", TIMING_TOOL, code, 0);
}

/* A program that asks for one of the tracer's ids gets it. */
static PyObject *use_tool_id(struct wh_thread *self, const struct wh_py_call *call)
{
    struct wh_py_arguments arguments = wh_py_arguments(call);
    long tool =
        arguments.count == 2 && call->object == monitoring ? wh_py_integer(arguments.items[0]) : 0;
    if (tool == PROFILER_TOOL && (WH_LOAD(wh_counting) || WH_LOAD(wh_py_timing)))
        wh_notice(WH_LIMIT_PROFILER_SHARED);
    if ((tool == TIMING_TOOL || tool == COUNTING_TOOL) &&
        !wh_py_text_is(arguments.items[1], "whoheld") && WH_SWAP(is_ours[tool], false)) {
        wh_notice(WH_LIMIT_PROFILER_DISPLACED);
        MONITORING("set_events", "ii", (int)tool, 0);
        if (tool == TIMING_TOOL)
            wh_py_each_timed_code(stop_timing);
        else
            wh_calls_stop();
        set_callbacks((int)tool, false);
        MONITORING("free_tool_id", "i", (int)tool);
    }
    (void)self;
    return wh_py_proceed(call);
}

/* Threads may do this at once, to the same end. */
static bool claim(int tool)
{
    PyObject *module = wh_py_more.PySys_GetObject("monitoring");
    if (WH_LOAD(is_ours[tool]) && module == monitoring)
        return true;
    if (!wh_py_module_member(module, "DISABLE"))
        return false;
    wh_py.Py_IncRef(monitoring = module);
    disable = wh_py_module_member(module, "DISABLE");
    missing = wh_py_module_member(module, "MISSING");
    exception_events = event_number("PY_UNWIND") | event_number("PY_THROW");
    wh_py_wrap_functions(module, "use_tool_id", use_tool_id);

    MONITORING("use_tool_id", "is", tool, "whoheld");
    WH_OWNED *user = wh_py_quietly(wh_py.PyObject_CallMethod(module, "get_tool", "i", tool));
    bool claimed = wh_py_text_is(user, "whoheld") && set_callbacks(tool, true);
    WH_STORE(is_ours[tool], claimed);
    if (!claimed)
        wh_notice(WH_LIMIT_PROFILER_DISPLACED);
    return claimed;
}

void wh_py_monitor_calls(bool on)
{
    if (claim(COUNTING_TOOL) && !MONITORING("set_events", "ii", COUNTING_TOOL,
                                            on ? FRAME_EVENTS | CALL | exception_events : 0))
        wh_notice(WH_LIMIT_CALLS);
}

bool wh_py_monitor_calls_in(PyObject *code)
{
    return claim(COUNTING_TOOL) &&
           MONITORING("set_local_events", "iOi", COUNTING_TOOL, code, FRAME_EVENTS | CALL);
}

/* Exceptions cannot be monitored for one function alone. */
static bool monitor_all_code(void)
{
    return claim(TIMING_TOOL) &&
           MONITORING("set_events", "ii", TIMING_TOOL,
                      exception_events | (wh_py_has_targets() ? PY_START : 0));
}

void wh_py_monitor_targets(void)
{
    monitor_all_code();
}

bool wh_py_monitor_timed_code(PyObject *code)
{
    bool is_starting = wh_py_innermost().code == code;
    if (!(is_starting && WH_LOAD(is_ours[TIMING_TOOL])) && !monitor_all_code())
        return false;
    /* Code that timed() names may have been passed over for --time. */
    return MONITORING("set_local_events", "iOi", TIMING_TOOL, code, FRAME_EVENTS) &&
           (is_starting || !wh_py_has_targets() || MONITORING("restart_events", NULL));
}
