/* Measures what counting adds to a call, by running the same loops with and without it. */
#include "tracer/cpython/profiling/profiling.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    ROUNDS = 21,
    CALLS = 500,
    FILE_INPUT = 257,
};

enum loop {
    BARE,
    PYTHON,
    BUILTIN,
    ARITHMETIC,
    LOOPS,
};

static const char *const names[] = {"bare", "python", "builtin", "arithmetic", "callee"};

static const char source[] = "items = range(1000, 1000 + calls)\n"
                             "def callee(total):\n"
                             "    return total + 1\n"
                             "def bare(total=1000):\n"
                             "    for item in items: total = total\n"
                             "def python(total=1000):\n"
                             "    for item in items: total = callee(total)\n"
                             "def builtin(text='ab'):\n"
                             "    for item in items: total = len(text)\n"
                             "def arithmetic(total=0):\n"
                             "    for item in items: total += item * item % 7\n";

struct trial {
    int64_t plain[LOOPS][ROUNDS];
    int64_t counted[LOOPS][ROUNDS];
    int64_t inside[LOOPS][ROUNDS]; /* the callees' own time */
    int64_t fixed_work[ROUNDS];
};

static PyObject *make_loops(void)
{
    WH_OWNED *globals = wh_py_more.Py_BuildValue("{si}", "calls", CALLS);
    WH_OWNED *result =
        globals ? wh_py_more.PyRun_StringFlags(source, FILE_INPUT, globals, globals, NULL) : NULL;
    if (!result) {
        /* An audit hook may forbid this. The cost then stays unknown. */
        if (wh_py_more.PyErr_ExceptionMatches(*(PyObject **)wh_py_more.PyExc_KeyboardInterrupt))
            wh_py_more.PyErr_SetInterrupt();
        return wh_py_quietly(NULL);
    }
    wh_py.Py_IncRef(globals);
    return globals;
}

static bool run(PyObject *loops, enum loop loop, int64_t *ns)
{
    PyObject *function = wh_py.PyDict_GetItemString(loops, names[loop]);
    uint64_t start = wh_exact_now();
    WH_OWNED *result = wh_py_more.PyObject_CallFunctionObjArgs(function, NULL);
    *ns = (int64_t)(wh_exact_now() - start);
    return result != NULL;
}

static int64_t callees_time(const struct wh_profile *profile)
{
    uint64_t sum = 0;
    for (const struct wh_call_row *row = profile->rows; row; row = row->next)
        sum += row->caller ? row->self_ns : 0;
    return (int64_t)sum;
}

static bool run_round(struct trial *trial, int round, PyObject *plain, PyObject *counted)
{
    trial->fixed_work[round] = (int64_t)wh_py_time_fixed_work();
    for (enum loop loop = 0; loop < LOOPS; loop++) {
        int64_t before = callees_time(wh_own_profile);
        bool ran = run(plain, loop, &trial->plain[loop][round]);
        if (!wh_py_has_monitoring())
            wh_py_hook_own_thread(true);
        ran = ran && run(counted, loop, &trial->counted[loop][round]);
        if (!wh_py_has_monitoring())
            wh_py_hook_own_thread(false);
        trial->inside[loop][round] = callees_time(wh_own_profile) - before;
        if (!ran)
            return false;
    }
    return true;
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t median(int64_t *rounds)
{
    qsort(rounds, ROUNDS, sizeof *rounds, ascending);
    return rounds[ROUNDS / 2];
}

/* Before 3.12, all bytecode runs more slowly while there is a profile function. */
static uint32_t slowdown_of(const struct trial *trial)
{
    int64_t ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        ratios[round] = trial->counted[ARITHMETIC][round] * 1000 /
                        (int64_t)wh_max(trial->plain[ARITHMETIC][round], 1);
    return wh_py_has_monitoring() ? 1000 : wh_min(wh_max(median(ratios), 1000), UINT32_MAX);
}

/* In picoseconds a call, at the pace of the median round. */
static uint32_t per_call(const struct trial *trial, int64_t *rounds)
{
    for (int round = 0; round < ROUNDS; round++)
        rounds[round] = rounds[round] * 1000 / CALLS * (int64_t)wh_pace.trial_ns /
                        (int64_t)wh_max(trial->fixed_work[round], 1);
    int64_t ps = median(rounds);
    return ps < 0 ? 0 : wh_min(ps, UINT32_MAX);
}

static void work_out(const struct trial *trial, enum loop loop, uint32_t *inner_ps,
                     uint32_t *outer_ps)
{
    int64_t costs[ROUNDS], inners[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        int64_t own = (trial->plain[loop][round] - trial->plain[BARE][round]) *
                      wh_call_cost.slowdown_permille / 1000;
        costs[round] = trial->counted[loop][round] - trial->counted[BARE][round] - own;
        /* A call's own work is taken to lie half in the callee. */
        inners[round] = trial->inside[loop][round] - own / 2;
    }
    uint32_t cost = per_call(trial, costs);
    *inner_ps = wh_min(per_call(trial, inners), cost);
    *outer_ps = cost - *inner_ps;
}

static bool can_count(PyObject *loops)
{
    if (!wh_py_has_monitoring())
        return wh_py_hook_own_thread(false);
    for (size_t i = 0; i < WH_LENGTH(names); i++) {
        WH_OWNED *code = wh_py_quietly(
            wh_py.PyObject_GetAttrString(wh_py.PyDict_GetItemString(loops, names[i]), "__code__"));
        if (!code || !wh_py_monitor_calls_in(code))
            return false;
    }
    return true;
}

static bool run_trial(void)
{
    WH_OWNED *plain = make_loops();
    WH_OWNED *counted = plain ? make_loops() : NULL;
    if (!counted || !can_count(counted))
        return true;
    struct trial trial;
    for (int round = 0; round < ROUNDS; round++)
        if (!run_round(&trial, round, plain, counted))
            return false;
    struct trial sorted = trial;
    wh_pace.trial_ns = median(sorted.fixed_work);
    wh_call_cost.slowdown_permille = slowdown_of(&trial);
    work_out(&trial, PYTHON, &wh_call_cost.inner_ps, &wh_call_cost.outer_ps);
    work_out(&trial, BUILTIN, &wh_call_cost.builtin_inner_ps, &wh_call_cost.builtin_outer_ps);
    WH_STORE(wh_call_cost_is_known, true);
    return true;
}

bool wh_py_measure_call_cost(void)
{
    struct wh_profile *own = wh_profile();
    struct wh_profile *scratch = own && wh_recording() ? wh_reserve(sizeof *scratch) : NULL;
    if (!scratch)
        return true;
    scratch->thread = own->thread;
    scratch->is_trial = true;
    wh_own_profile = scratch;
    bool succeeded = run_trial();
    wh_own_profile = own;
    if (!wh_py_has_monitoring() && own->hooked_state)
        wh_py_hook_own_thread(true);
    wh_calls_free(scratch);
    munmap(scratch, sizeof *scratch);
    return succeeded;
}
