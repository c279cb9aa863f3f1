/* From 3.12, sys.monitoring tells of calls. The tracer takes the two ids that have no set use. */
#include "tracer/cpython/frames.h"
#include "tracer/cpython/profiling/callbacks.h"
#include "tracer/state/notice.h"

enum {
    PY_START = 1 << 0,
    PY_RESUME = 1 << 1,
    PY_RETURN = 1 << 2,
    PY_YIELD = 1 << 3,
    CALL = 1 << 4,
    FRAME_EVENTS = PY_START | PY_RESUME | PY_RETURN | PY_YIELD,
};

static PyObject *monitoring;
static int exception_events; /* their numbers differ by version */
static bool is_ours[WH_PY_COUNTING_TOOL + 1];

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
    for (struct wh_py_callback *each = wh_py_callbacks; each->definition.name; each++) {
        if (each->tool != tool)
            continue;
        struct wh_py_method_definition *definition = &each->definition;
        WH_OWNED *function = wh_py_quietly(wh_py.PyCMethod_New(definition, NULL, NULL, NULL));
        all &=
            function && MONITORING("register_callback", "iiO", tool, event_number(definition->name),
                                   on ? function : wh_py._Py_NoneStruct);
    }
    return all;
}

static void stop_timing(PyObject *code)
{
    MONITORING("set_local_events", "iOi", WH_PY_TIMING_TOOL, code, 0);
}

/* A program that asks for one of the tracer's ids gets it. */
static PyObject *use_tool_id(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_py_arguments arguments = wh_py_arguments(call);
    long tool =
        arguments.count == 2 && call->object == monitoring ? wh_py_integer(arguments.items[0]) : 0;
    if (tool == WH_PY_PROFILER_TOOL && (WH_LOAD(wh_counting) || WH_LOAD(wh_py_timing)))
        wh_notice(WH_LIMIT_PROFILER_SHARED);
    if ((tool == WH_PY_TIMING_TOOL || tool == WH_PY_COUNTING_TOOL) &&
        !wh_py_text_is(arguments.items[1], "whoheld") && WH_SWAP(is_ours[tool], false)) {
        wh_notice(WH_LIMIT_PROFILER_DISPLACED);
        MONITORING("set_events", "ii", (int)tool, 0);
        if (tool == WH_PY_TIMING_TOOL)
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
    wh_py_disable = wh_py_module_member(module, "DISABLE");
    wh_py_missing = wh_py_module_member(module, "MISSING");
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
    if (claim(WH_PY_COUNTING_TOOL) && !MONITORING("set_events", "ii", WH_PY_COUNTING_TOOL,
                                                  on ? FRAME_EVENTS | CALL | exception_events : 0))
        wh_notice(WH_LIMIT_CALLS);
}

bool wh_py_monitor_calls_in(PyObject *code)
{
    return claim(WH_PY_COUNTING_TOOL) &&
           MONITORING("set_local_events", "iOi", WH_PY_COUNTING_TOOL, code, FRAME_EVENTS | CALL);
}

/* Exceptions cannot be monitored for one function alone. */
static bool monitor_all_code(void)
{
    return claim(WH_PY_TIMING_TOOL) &&
           MONITORING("set_events", "ii", WH_PY_TIMING_TOOL,
                      exception_events | (wh_py_has_targets() ? PY_START : 0));
}

void wh_py_monitor_targets(void)
{
    monitor_all_code();
}

bool wh_py_monitor_timed_code(PyObject *code)
{
    bool is_starting = wh_py_innermost().code == code;
    if (!(is_starting && WH_LOAD(is_ours[WH_PY_TIMING_TOOL])) && !monitor_all_code())
        return false;
    /* Code that timed() names may have been passed over for --time. */
    return MONITORING("set_local_events", "iOi", WH_PY_TIMING_TOOL, code, FRAME_EVENTS) &&
           (is_starting || !wh_py_has_targets() || MONITORING("restart_events", NULL));
}
