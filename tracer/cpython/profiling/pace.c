/*
 * A core's speed changes, by up to twice, with its clock and with its neighbours' load. So a little
 * fixed work is timed during the trial, and then now and again among calls.
 */
#include "tracer/cpython/profiling/profiling.h"

enum {
    WARM_UP = 8,
    REPEATS = 32,
    CALLS_BETWEEN_CHECKS = 4096,
};

static PyObject *idle(PyObject *self, void *argument, void *b, void *c, void *d)
{
    (void)self, (void)b, (void)c, (void)d;
    wh_py.Py_IncRef(argument);
    return argument;
}

/*
 * Like an event, this goes through much of the interpreter's code, which a busy neighbour slows
 * more than a tight loop. It runs no bytecode. It allocates nothing either, since small integers
 * exist already: how long that takes would depend on the program's heap.
 */
static void work(PyObject *function, PyObject *name)
{
    WH_OWNED *number = wh_py_more.Py_BuildValue("i", 7);
    WH_OWNED *square = number ? wh_py_more.PyNumber_Multiply(number, number) : NULL;
    WH_OWNED *sum = square ? wh_py_more.PyNumber_Add(square, number) : NULL;
    WH_OWNED *real = sum ? wh_py.PyObject_GenericGetAttr(sum, name) : NULL;
    WH_OWNED *letter = real ? wh_py_more.Py_BuildValue("C", 'e') : NULL;
    WH_OWNED *same = letter && wh_py_more.PySequence_Contains(name, letter) > 0
                         ? wh_py_more.PyObject_CallFunctionObjArgs(function, real, NULL)
                         : NULL;
    wh_py_quietly(same);
}

uint64_t wh_py_time_fixed_work(void)
{
    static struct wh_py_method_definition definition = {"whoheld", idle, WH_PY_ONE, NULL};
    static PyObject *function, *name; /* made in the trial, which has one thread */
    if (!function)
        function = wh_py_quietly(wh_py.PyCMethod_New(&definition, NULL, NULL, NULL));
    if (!name)
        name = wh_py_quietly(wh_py.PyUnicode_InternFromString("real"));
    if (!function || !name)
        return 0;
    for (int i = 0; i < WARM_UP; i++)
        work(function, name);
    uint64_t start = wh_exact_now();
    for (int i = 0; i < REPEATS; i++)
        work(function, name);
    return wh_since(start, wh_exact_now());
}

WH_COLD void wh_py_check_pace(struct wh_live_profile *profile)
{
    profile->calls_to_pace_check = CALLS_BETWEEN_CHECKS;
    if (profile->is_trial || !WH_LOAD(wh_trial_is_over) || !wh_trial_prices.work_ns)
        return;
    uint64_t work_ns = wh_py_time_fixed_work();
    if (work_ns)
        wh_prices_follow(&profile->prices, work_ns);
    uint64_t spent_ns = (uint64_t)profile->prices.work_ns * (WARM_UP + REPEATS) / REPEATS;
    profile->owed += (spent_ns << WH_PRICE_BITS) -
                     (profile->top ? wh_drag_on(profile, profile->top, spent_ns) : 0);
}
