#include "tracer/cpython/profiling/trial.h"
#include "tracer/state/profile/profiles.h"

#include <sys/mman.h>

static const char *const loop_names[WH_TRIAL_LOOPS] = {
    [WH_CALL_FUNCTION] = "implicit",
    [WH_CALL_RECURSION] = "recursion",
    [WH_CALL_RESUMPTION] = "resumptions",
    [WH_CALL_RESUMPTION_BY_BUILTIN] = "summed",
    [WH_CALL_BUILTIN] = "builtins",
    [WH_CALL_BUILTIN_METHOD] = "methods",
    [WH_CALL_SITE] = "functions",
    [WH_CALL_SITE_OF_TYPE] = "types",
    [WH_BARE_LOOP] = "bare",
    [WH_BYTECODE_LOOP] = "bytecode",
};

_Static_assert(WH_TRIAL_CALLS == 511 + 63 + 15 + 7 + 3 + 1, "the calls of recursion() below");

/* Each mixes the usual forms, since the interpreter has its own short cut for many of them. */
static const char source[] =
    "items = range(1000, 1000 + calls)\n"
    "halves = items[::2]\n"
    "def add(total): return total + 1\n"
    "def nothing(item): return item\n"
    "def getter(self): return 1\n"
    "def produce():\n"
    "    for item in items: yield item\n"
    "def implicit(box=type('Box', (), {'size': property(getter)})(), total=0):\n"
    "    for item in items: total += box.size\n"
    "def split(depth): return split(depth - 1) + split(depth - 1) if depth else 1\n"
    "def recursion():\n"
    "    for depth in (8, 5, 3, 2, 1, 0): split(depth)\n"
    "def resumptions(total=0):\n"
    "    for item in produce(): total += item\n"
    "def summed():\n"
    "    sum(produce())\n"
    "def builtins(text='ab', total=0):\n"
    "    for item in halves: total += len(text)\n"
    "    for item in halves: abs(item)\n"
    "def methods(table={1: 2}):\n"
    "    kept = []\n"
    "    for item in halves: kept.append(item)\n"
    "    for item in halves: table.get(item)\n"
    "def functions(total=1000):\n"
    "    for item in halves: total = add(total)\n"
    "    for item in halves: total += nothing(item)\n"
    "def types():\n"
    "    for item in items: float(item)\n"
    "def bare():\n"
    "    for item in items: pass\n"
    "def bytecode(total=0, mean=0.5, table={}):\n"
    "    for item in halves: total += item * item\n"
    "    for item in halves: total = (total * 31 + item) % 1000003\n"
    "    for item in halves: total ^= item * 4000037 + (item >> 2)\n"
    "    for item in halves: total += item % 7\n"
    "    for item in halves:\n"
    "        mean = mean * 0.5 + 1.5\n"
    "        table[item & 15] = mean\n";

/* The profile that the trial counts in. One thread at a time is here. */
static struct wh_live_profile *scratch;

static PyObject *make_loops(void)
{
    WH_OWNED *globals = wh_py_more.Py_BuildValue("{si}", "calls", WH_TRIAL_CALLS);
    if (!wh_py_quietly(globals) || !wh_py_run(source, globals))
        return NULL; /* the cost stays unknown */
    wh_py.Py_IncRef(globals);
    return globals;
}

static bool run(PyObject *loops, int loop, double *ns)
{
    PyObject *function = wh_py.PyDict_GetItemString(loops, loop_names[loop]);
    uint64_t start = wh_exact_now();
    WH_OWNED *result = wh_py_more.PyObject_CallFunctionObjArgs(function, NULL);
    *ns = (double)wh_since(start, wh_exact_now());
    return result != NULL;
}

static double callees_time(bool builtin)
{
    uint64_t sum = 0;
    const struct wh_call_row *row;
    WH_EACH_CALL_ROW (row, scratch)
        sum += row->caller && row->builtin == builtin ? row->self_ns : 0;
    return (double)sum;
}

static bool time_loop(struct wh_trial_run *times, int loop, PyObject *plain, PyObject *counted)
{
    double in_callees = callees_time(false), in_builtins = callees_time(true);
    if (!run(plain, loop, &times->plain))
        return false;
    times->fixed_work = (double)wh_py_time_fixed_work();
    if (!wh_py_has_monitoring())
        wh_py_hook_own_thread(true);
    bool ran = run(counted, loop, &times->counted);
    if (!wh_py_has_monitoring())
        wh_py_hook_own_thread(false);
    times->in_callees = callees_time(false) - in_callees;
    times->in_builtins = callees_time(true) - in_builtins;
    return ran;
}

static bool monitor(PyObject *loops)
{
    PyObject *name, *value;
    for (ssize_t at = 0; wh_py.PyDict_Next(loops, &at, &name, &value);)
        if (wh_py_type(value) == wh_py.PyFunction_Type &&
            !wh_py_monitor_calls_in(wh_py.PyFunction_GetCode(value)))
            return false;
    return true;
}

static bool run_trial(void)
{
    if (!wh_py_has_monitoring() && !wh_py_hook_own_thread(false))
        return true;
    WH_OWNED *plain = make_loops();
    WH_OWNED *counted = plain ? make_loops() : NULL;
    if (!counted)
        return !wh_py.PyErr_Occurred();
    if (wh_py_has_monitoring() && !monitor(counted))
        return true;
    static struct wh_trial trial; /* the thread's stack may be small */
    for (int round = 0; round < WH_TRIAL_ROUNDS; round++)
        for (int loop = 0; loop < WH_TRIAL_LOOPS; loop++)
            if (!time_loop(&trial.runs[round][loop], loop, plain, counted))
                return false;
    /* Inside a debugger's prompt no calls are told of; and a thread may have tired of standing by.
     */
    if (!scratch->rows.next || WH_LOAD(wh_counting))
        return true;
    wh_prices_note_clock();
    wh_trial_prices = wh_prices_from(&trial);
    WH_STORE(wh_trial_is_over, true);
    return true;
}

/* The trial goes some calls deeper than the program, which may be near its limit. */
static bool forgive_recursion_error(void)
{
    if (!wh_py_more.PyErr_ExceptionMatches(*(PyObject **)wh_py.PyExc_RecursionError))
        return false;
    wh_py_clear_error();
    return true;
}

bool wh_py_measure_call_cost(void)
{
    struct wh_live_profile *own = wh_profile();
    scratch = own ? wh_reserve(sizeof *scratch) : NULL;
    if (!scratch)
        return true;
    scratch->thread = own->thread;
    scratch->is_trial = true;
    wh_own_profile = scratch;
    bool succeeded = run_trial() || forgive_recursion_error();
    wh_own_profile = own;
    if (!wh_py_has_monitoring() && own->hooked_state)
        wh_py_hook_own_thread(true);
    wh_calls_free(scratch);
    munmap(scratch, sizeof *scratch);
    return succeeded;
}
