/*
 * The tracer's half of the Python module. An import first asks _imp.is_builtin() about the name,
 * so nothing need be in sight until the program imports whoheld.
 */
#include "tracer/cpython/profiling/package.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/reader.h"
#include "tracer/state/bell.h"
#include "tracer/state/episode.h"
#include "tracer/state/notice.h"
#include "tracer/state/order.h"
#include "tracer/state/profile/profiles.h"
#include "tracer/state/requests/request.h"

#include <string.h>

static PyObject *none(void)
{
    wh_py.Py_IncRef(wh_py._Py_NoneStruct);
    return wh_py._Py_NoneStruct;
}

/* Only the module's Python half calls these, and it keeps what they return to itself. */

static PyObject *token_of(const void *value, size_t size)
{
    return wh_py_more.PyBytes_FromStringAndSize(value, (ssize_t)size);
}

static bool read_token(const PyObject *token, void *value, size_t size)
{
    if (!wh_py_is(token, WH_PY_IS_BYTES) || WH_PY_FIELD(size_t, token, object_size) != size)
        return false;
    memcpy(value, WH_PY_AT(token, bytes_data), size);
    return true;
}

static bool read_name(const PyObject *text, char name[WH_TIMER_NAME_SIZE])
{
    return wh_py_is(text, WH_PY_IS_TEXT) && wh_py_read_text(NULL, text, name, WH_TIMER_NAME_SIZE);
}

static bool is_main_interpreter(void)
{
    return wh_py_more.PyInterpreterState_Get() == wh_py.PyInterpreterState_Main();
}

struct open_span {
    bool is_timed;
    struct wh_span span;
    struct wh_request_ref request;
};

static PyObject *begin_span(PyObject *text)
{
    struct wh_live_profile *profile = wh_profile();
    char name[WH_TIMER_NAME_SIZE];
    if (!profile || profile->is_trial || !read_name(text, name))
        return none();
    struct open_span open = {.request = wh_request_begin(profile->thread, WH_FROM_SPAN, name)};
    open.is_timed = wh_span_begin(profile, name, &open.span);
    return token_of(&open, sizeof open);
}

static PyObject *end_span(PyObject *token)
{
    struct wh_live_profile *profile = wh_profile();
    struct open_span open;
    if (!profile || !read_token(token, &open, sizeof open))
        return none();
    if (open.is_timed)
        wh_span_end(profile, &open.span);
    wh_request_end(open.request);
    return none();
}

static PyObject *count_calls(PyObject *on)
{
    return !is_main_interpreter() || wh_py_count_calls(on == wh_py._Py_TrueStruct) ? none() : NULL;
}

/* Takes (code, globals, name). */
static PyObject *watch(PyObject *function)
{
    PyObject **items = wh_py_tuple_items(function);
    char name[WH_TIMER_NAME_SIZE];
    if (!wh_py_is(function, WH_PY_IS_TUPLE) || wh_py_tuple_size(function) != 3 ||
        wh_py_type(items[0]) != wh_py.PyCode_Type || !read_name(items[2], name) || !wh_profile() ||
        !is_main_interpreter() || !wh_recording())
        return none();

    wh_py_match_targets(items[0], items[1]);
    struct wh_live_timer *timer = wh_py_timer_of(items[0]) ?: wh_timer_get(name, false, items[0]);
    struct wh_watcher *watcher =
        timer && wh_py_time_code(items[0], timer) ? wh_watcher_add(timer) : NULL;
    if (!watcher)
        return none();
    WH_ADD(wh_py_timing, 1);
    if (!wh_py_has_monitoring())
        wh_py_hook_threads();
    return token_of(&watcher, sizeof(void *));
}

static PyObject *unwatch(PyObject *token)
{
    struct wh_watcher *watcher;
    if (!read_token(token, &watcher, sizeof(void *)))
        return none();
    wh_watcher_stop(watcher);
    if (!wh_py_has_monitoring())
        wh_py_hook_threads(); /* to notice another profiler */
    WH_ADD(wh_py_timing, -1);
    const struct wh_durations *sums = &watcher->durations;
    const uint64_t *in = sums->time_ns;
    PyObject *figures = wh_py_more.Py_BuildValue(
        "iKKKKKKKd(KKKKKKK)", !WH_LOAD(wh_notices[WH_LIMIT_PROFILER_DISPLACED]), sums->count,
        sums->recursive, sums->total_ns, sums->shortest_ns, sums->longest_ns,
        wh_durations_median(sums), wh_durations_p99(sums), wh_durations_variance(sums), in[0],
        in[1], in[2], in[3], in[4], in[5], in[6]);
    wh_watcher_free(watcher);
    return figures;
}

/* Gives how many sessions took it. */
static PyObject *keyframe(PyObject *unused)
{
    (void)unused;
    void *state = wh_py_more.PyEval_SaveThread();
    unsigned takers = wh_tracing ? wh_bell_request_keyframe() : 0;
    wh_py_more.PyEval_RestoreThread(state);
    return wh_py_more.Py_BuildValue("I", takers);
}

/* Takes its name, or None. */
static PyObject *begin_episode(PyObject *text)
{
    char name[WH_TIMER_NAME_SIZE];
    wh_episode_begin(wh_self ? &wh_self->actor : NULL, read_name(text, name) ? name : NULL);
    wh_orders_forget();
    return none();
}

#define METHOD(name)                                                                     \
    static PyObject *name##_method(PyObject *self, void *one, void *b, void *c, void *d) \
    {                                                                                    \
        (void)self, (void)b, (void)c, (void)d;                                           \
        return name(one);                                                                \
    }
#define LIST_METHOD(name) {#name, name##_method, WH_PY_ONE, NULL},
#define EACH_METHOD(X) \
    X(begin_span) X(end_span) X(count_calls) X(watch) X(unwatch) X(keyframe) X(begin_episode)
EACH_METHOD(METHOD)

/* Installed copies of the module may read its `folder`. */
static PyObject *make_module(void)
{
    static struct wh_py_method_definition methods[] = {EACH_METHOD(LIST_METHOD){0}};
    WH_OWNED *module = wh_py_more.PyModule_New("whoheld");
    WH_OWNED *folder = module ? wh_py_package_folder() : NULL;
    if (!folder || wh_py_more.PyModule_AddFunctions(module, methods) != 0 ||
        wh_py.PyObject_SetAttrString(module, "folder", folder) != 0)
        return wh_py_quietly(NULL);
    wh_py.Py_IncRef(module);
    return module;
}

static PyObject *is_builtin(struct wh_live_thread *self, const struct wh_py_call *call)
{
    (void)self;
    struct wh_py_arguments arguments = wh_py_arguments(call);
    PyObject *name = arguments.count ? arguments.items[0] : NULL;
    if (wh_py_text_is(name, "whoheld") && wh_py_profiling_prepare() && wh_py_lend_package()) {
        wh_py.Py_IncRef(wh_py._Py_TrueStruct);
        return wh_py._Py_TrueStruct;
    }
    if (wh_py.PyErr_Occurred())
        return NULL;
    /* The number is that of the functions above, and changes if one of them does. */
    PyObject *module =
        wh_py_text_is(name, "whoheld tracer 1") && wh_py_profiling_prepare() ? make_module() : NULL;
    return module ?: wh_py_proceed(call);
}

void wh_py_offer_module(void)
{
    PyObject *importer = wh_py.PyDict_GetItemString(wh_py.PyImport_GetModuleDict(), "_imp");
    if (wh_py_module_member(importer, "__name__"))
        wh_py_wrap_functions(importer, "is_builtin", is_builtin);
}
