#include "tracer/cpython/profiling/profiling.h"
#include "tracer/state/notice.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MILLISECONDS_FOR_TRIAL = 500
};

struct wh_py_more wh_py_more;

#define FIND_OBJECT(name) complete &= (wh_py_more.name = dlsym(library, #name)) != NULL;
#define FIND_FUNCTION(result, name, parameters) FIND_OBJECT(name)

static bool find_symbols(void)
{
    /* An embedder may have loaded libpython privately. */
    void *library = dlsym(RTLD_DEFAULT, "Py_GetVersion")
                        ? RTLD_DEFAULT
                        : dlopen(wh_py.image.map->l_name, RTLD_LAZY | RTLD_NOLOAD);
    bool complete = true;
    WH_PY_PROFILING_FUNCTIONS(FIND_FUNCTION)
    WH_PY_PROFILING_OBJECTS(FIND_OBJECT)
    dlerror(); /* or the program would find the tracer's */
    return complete;
}

/* Only start-up and the import of whoheld come here, and neither runs twice at once. */
bool wh_py_profiling_prepare(void)
{
    static bool was_tried, is_ready;
    if (!WH_SWAP(was_tried, true)) {
        WH_KEEP_ERRNO;
        WH_INSIDE;
        WH_STORE(is_ready, find_symbols() && wh_profiles_start() && wh_py_builtins_start() &&
                               wh_py_targets_start());
        if (is_ready)
            wh_py_watch_setprofile();
    }
    return WH_LOAD(is_ready);
}

/* Other threads stand by meanwhile, since counting would spoil the untraced half of the trial. */
static bool know_cost(void)
{
    static bool is_measuring;
    if (WH_LOAD(wh_call_cost_is_known))
        return true;
    if (!WH_SWAP(is_measuring, true)) {
        bool succeeded = WH_LOAD(wh_counting) || wh_py_measure_call_cost();
        WH_STORE(is_measuring, false);
        return succeeded;
    }
    void *state = wh_py_more.PyEval_SaveThread();
    for (int left = MOST_MILLISECONDS_FOR_TRIAL; left > 0 && WH_LOAD(is_measuring); left--)
        nanosleep(&(struct timespec){.tv_nsec = WH_MILLISECOND}, NULL);
    wh_py_more.PyEval_RestoreThread(state);
    return true;
}

bool wh_py_count_calls(bool on)
{
    if (on && !know_cost())
        return false;
    if (WH_ADD(wh_counting, on ? 1 : -1) == 1 && !on)
        wh_calls_stop();
    if (!wh_py_has_monitoring()) {
        wh_py_hook_threads();
        return true;
    }
    /* Blocks begin and end in many threads. Whichever comes last leaves the right events on. */
    do
        wh_py_monitor_calls(on = WH_LOAD(wh_counting));
    while (on != (WH_LOAD(wh_counting) != 0));
    return true;
}

static void count_whole_run(void)
{
    wh_call_cost.whole_run = true;
    while (!wh_py_count_calls(true)) {
        bool was_interrupted =
            wh_py_more.PyErr_ExceptionMatches(*(PyObject **)wh_py_more.PyExc_KeyboardInterrupt);
        wh_py.PyErr_Clear();
        if (was_interrupted)
            wh_py_more.PyErr_SetInterrupt();
        WH_STORE(wh_call_cost_is_known, true); /* as 0, which is "not measured" */
    }
    wh_py_count_from_main();
}

void wh_py_profiling_start(void)
{
    if (!wh_current())
        return;
    wh_py_offer_module();
    const char *calls = getenv("WHOHELD_CALLS");
    const char *targets = getenv("WHOHELD_TIME");
    bool counts = calls && strcmp(calls, "1") == 0;
    bool times = targets && *targets;
    if (!counts && !times)
        return;
    if (!wh_py_profiling_prepare()) {
        wh_notice(counts ? WH_LIMIT_CALLS : WH_LIMIT_TIMERS);
        return;
    }
    if (times)
        wh_py_targets_choose(targets);
    if (counts)
        count_whole_run();
    if (times && wh_py_has_monitoring())
        wh_py_monitor_targets();
    else if (times)
        wh_py_hook_threads();
}
