/*
 * A core's speed changes, by up to twice, with its clock and with its neighbours' load. So a little
 * fixed work, like that of an event, is timed during the trial and then now and again among calls.
 */
#include "tracer/cpython/profiling/profiling.h"

enum {
    WARM_UP = 8,
    REPEATS = 32,
    /* A reading longer than this many of the trial's was interrupted. */
    MOST_SLOWING = 3,
};

static PyObject *idle_function;

static PyObject *idle(PyObject *self, void *argument, void *b, void *c, void *d)
{
    (void)self, (void)b, (void)c, (void)d;
    /* An event is about as bound by the clock as two readings make this. */
    wh_exact_now();
    wh_exact_now();
    wh_py.Py_IncRef(argument);
    return argument;
}

static void work(int repeats)
{
    for (int i = 0; i < repeats; i++) {
        WH_OWNED *number = wh_py_quietly(wh_py_more.Py_BuildValue("i", 1000 + i));
        if (number)
            wh_py.Py_DecRef(wh_py_quietly(
                wh_py_more.PyObject_CallFunctionObjArgs(idle_function, number, NULL)));
    }
}

uint64_t wh_py_time_fixed_work(void)
{
    static struct wh_py_method_definition definition = {"whoheld", idle, WH_PY_ONE, NULL};
    if (!idle_function)
        idle_function = wh_py_quietly(wh_py.PyCMethod_New(&definition, NULL, NULL, NULL));
    if (!idle_function)
        return 0;
    work(WARM_UP);
    uint64_t start = wh_exact_now();
    work(REPEATS);
    return wh_since(start, wh_exact_now());
}

WH_COLD void wh_py_check_pace(void)
{
    uint64_t in_trial = WH_LOAD(wh_call_cost_is_known) ? wh_pace.trial_ns : 0;
    uint64_t ns = in_trial && wh_recording() ? wh_py_time_fixed_work() : 0;
    if (ns && ns < MOST_SLOWING * in_trial) {
        WH_ADD(wh_pace.later_ns, ns);
        WH_ADD(wh_pace.readings, 1);
    }
}
