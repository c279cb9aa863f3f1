#include "tracer/base/libc.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/notice.h"
#include "tracer/state/profile/profiles.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MILLISECONDS_STANDING_BY = 500
};

struct wh_py_more wh_py_more;

static uint32_t is_measuring;
/* A block that begins must not be overtaken by the end of an earlier one. */
static uint32_t ending;

#define FIND_OBJECT(name) complete &= (wh_py_more.name = wh_symbol(library, #name)) != NULL;
#define FIND_FUNCTION(result, name, parameters) FIND_OBJECT(name)

static bool find_symbols(void)
{
    /* An embedder may have loaded libpython privately. */
    void *library = wh_symbol(RTLD_DEFAULT, "Py_GetVersion")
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

bool wh_py_run(const char *source, PyObject *globals)
{
    const int file_input = 257;
    WH_OWNED *code =
        wh_py_more.Py_CompileStringExFlags(source, WH_PY_OWN_FILE, file_input, NULL, -1);
    if (!code || wh_py_more.PySys_Audit("exec", "O", code) != 0 ||
        wh_py_more.PyDict_SetItemString(globals, "__builtins__", wh_py_more.PyEval_GetBuiltins()) !=
            0) {
        if (wh_py_more.PyErr_ExceptionMatches(*(PyObject **)wh_py_more.PyExc_Exception))
            wh_py_clear_error(); /* but not Ctrl-C or an exit */
        return false;
    }
    WH_OWNED *result = wh_py_more.PyEval_EvalCode(code, globals, globals);
    return result != NULL;
}

void wh_py_profiling_after_fork(void)
{
    is_measuring = ending = 0;
}

static void stand_by_while(const uint32_t *busy)
{
    void *state = wh_py_more.PyEval_SaveThread();
    for (int left = MOST_MILLISECONDS_STANDING_BY; left > 0 && WH_LOAD(*busy); left--)
        nanosleep(&(struct timespec){.tv_nsec = WH_MILLISECOND}, NULL);
    wh_py_more.PyEval_RestoreThread(state);
}

/* Other threads stand by meanwhile, since counting would spoil the untraced half of the trial. */
static bool know_cost(void)
{
    if (WH_LOAD(wh_trial_is_over))
        return true;
    if (!WH_SWAP(is_measuring, true)) {
        bool succeeded = WH_LOAD(wh_counting) || wh_py_measure_call_cost();
        WH_STORE(is_measuring, false);
        return succeeded;
    }
    stand_by_while(&is_measuring);
    return true;
}

bool wh_py_count_calls(bool on)
{
    if (!on) {
        WH_ADD(ending, 1);
        if (WH_ADD(wh_counting, -1) == 1) {
            wh_calls_stop();
            if (wh_py_has_monitoring())
                wh_py_monitor_calls(false);
        }
        WH_ADD(ending, -1);
    } else if (know_cost()) {
        WH_STORE(wh_py.follows_calls, true);
        WH_ADD(wh_counting, 1);
        if (WH_LOAD(ending))
            stand_by_while(&ending);
    } else {
        return false;
    }
    if (!wh_py_has_monitoring())
        wh_py_hook_threads();
    else if (on)
        wh_py_monitor_calls(true);
    return true;
}

/* Before the program starts, only Ctrl-C can raise. That is the program's, so it comes again. */
static void clear_error(void)
{
    bool was_interrupted =
        wh_py_more.PyErr_ExceptionMatches(*(PyObject **)wh_py_more.PyExc_KeyboardInterrupt);
    wh_py_clear_error();
    if (was_interrupted)
        wh_py_more.PyErr_SetInterrupt();
}

static void count_whole_run(void)
{
    wh_counts_whole_run = true;
    while (!wh_py_count_calls(true)) {
        clear_error();
        WH_STORE(wh_trial_is_over, true); /* as 0, which is "not measured" */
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
