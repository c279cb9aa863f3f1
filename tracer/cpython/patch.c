#include "tracer/cpython/patch.h"

#include "tracer/base/peek.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/lines.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lifetime.h"
#include "tracer/state/notice.h"

bool wh_py_patch_is_due;
/* For the main thread, which in a program that embeds Python may never run any. */
static bool is_queued;
static const struct wh_live_thread *main_thread;

static const struct {
    const char *module;
    void (*patch)(PyObject *module);
} patches[] = {
    {"_thread", wh_py_patch_thread_module},
    {"_thread", wh_py_patch_joins},
    {"_thread", wh_py_patch_excepthook},
    {"_thread", wh_py_patch_processes},
    {"posix", wh_py_patch_processes},
    {"_queue", wh_py_patch_queue_module},
    {"_multiprocessing", wh_py_patch_multiprocessing_module},
    {"_io", wh_py_patch_io_module},
    {"_asyncio", wh_py_patch_asyncio_module},
    {"greenlet._greenlet", wh_py_patch_greenlet_module},
};

/* Later imports, and other interpreters, make their own types. */
static PyObject *execute_module(struct wh_live_thread *self, const struct wh_py_call *call)
{
    (void)self;
    PyObject *result = wh_py_proceed(call);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    PyObject *name =
        result && arguments.count ? wh_py_module_member(arguments.items[0], "__name__") : NULL;
    for (size_t i = 0; name && i < WH_LENGTH(patches); i++)
        if (wh_py_text_is(name, patches[i].module))
            patches[i].patch(arguments.items[0]);
    if (name)
        wh_py_patch_green_primitives(arguments.items[0]);
    return result;
}

static void (*free_code)(PyObject *);

/* Not a wrapping, because it must run in threads that are not traced too. */
static void forget_code(PyObject *code)
{
    wh_py_code_freed(code);
    free_code(code);
    wh_py_code_freed(code); /* in case the sampler looked meanwhile */
}

/* Compares what the layout makes of the running frame with what the public API says. */
static bool layout_fits(void)
{
    PyObject *frame = wh_py.PyEval_GetFrame();
    WH_OWNED *code = wh_py.PyFrame_GetCode(frame);
    struct wh_py_window storage = {0};
    struct wh_py_window *window = wh_peek_works() ? &storage : NULL;

    const void *state = wh_py.PyThreadState_Get();
    if (WH_PY_READ(window, pthread_t, WH_PY_AT(state, thread_id)) != pthread_self() ||
        WH_PY_READ(window, void *, WH_PY_AT(code, object_type)) != wh_py.PyCode_Type)
        return false;
    struct wh_py_position at = {0};
    const void *address = wh_py_top_frame(window, state);
    for (int left = 8; address && left > 0 && !wh_py_has_started(window, at); left--) {
        at = wh_py_position(window, address);
        address = wh_py_previous_frame(window, address);
    }
    if (!code || at.code != code)
        return false;

    WH_OWNED *name = wh_py_quietly(wh_py.PyObject_GetAttrString(code, "co_name"));
    WH_OWNED *names = wh_py_quietly(wh_py.PyObject_GetAttrString(code, "co_names"));
    char text[256];
    int line = wh_py.PyFrame_GetLineNumber(frame);
    return WH_PY_FIELD(PyObject *, code, code_name) == name &&
           WH_PY_FIELD(PyObject *, code, code_names) == names &&
           wh_py_read_text(window, name, text, sizeof text) &&
           (line <= 0 ||
            wh_py_line(window, WH_PY_FIELD(PyObject *, code, code_lines), 0,
                       WH_PY_FIELD(int, code, code_first_line), at.offset) == (uint32_t)line);
}

/* From 3.15 Python counts as initialised only after this, when the program is about to run. */
static bool is_importing_site(void)
{
    return !wh_py_is_finalizing() &&
           wh_py.PyDict_GetItemString(wh_py.PyImport_GetModuleDict(), "site");
}

static int patch(void *unused)
{
    (void)unused;
    WH_STORE(is_queued, false);
    if (!WH_SWAP(wh_py_patch_is_due, false))
        return 0; /* another thread came first */
    if (!wh_py.PyEval_GetFrame() || !(wh_py.Py_IsInitialized() || is_importing_site())) {
        WH_STORE(wh_py_patch_is_due, true);
        return 0;
    }
    if (!wh_py.patched) {
        if (!layout_fits() || !wh_py_stacks_start()) {
            wh_notice(WH_LIMIT_NO_STACKS);
            return 0;
        }
        free_code = WH_PY_FIELD(void *, wh_py.PyCode_Type, type_dealloc);
        WH_PY_FIELD(void *, wh_py.PyCode_Type, type_dealloc) = forget_code;
        wh_is_exiting = wh_py_is_finalizing;
        WH_STORE(wh_py.patched, true);
    }
    if (wh_current())
        wh_py_thread_state(wh_self);

    PyObject *modules = wh_py.PyImport_GetModuleDict();
    for (size_t i = 0; i < WH_LENGTH(patches); i++) {
        PyObject *module = wh_py.PyDict_GetItemString(modules, patches[i].module);
        if (wh_py_module_member(module, "__name__"))
            patches[i].patch(module);
    }
    PyObject *importer = wh_py.PyDict_GetItemString(modules, "_imp");
    if (wh_py_module_member(importer, "__name__"))
        wh_py_wrap_functions(importer, "exec_builtin exec_dynamic", execute_module);
    /* A fork during `site` looks like a restart, and brings the same interpreter here again. */
    if (wh_py_watch_collections()) {
        wh_py_profiling_start();
        wh_py_requests_start();
    }
    return 0;
}

static bool takes_pending_calls(const struct wh_live_thread *self)
{
    if (wh_py.Py_IsInitialized())
        return true;
    struct wh_py_window window;
    window.start = NULL;
    return wh_py_layout.minor >= 15 && self->gil.is_held && self->python.state &&
           !wh_py_is_finalizing() &&
           wh_py_top_frame(wh_peek_works() ? &window : NULL, self->python.state);
}

int wh_py_patch_at_first_event(PyObject *unused, PyObject *frame, enum wh_py_event event,
                               PyObject *argument)
{
    (void)unused, (void)frame, (void)event, (void)argument;
    *wh_py_profile_slot(wh_py.PyThreadState_Get()) = NULL;
    return patch(NULL);
}

/* The thread has just taken the GIL. */
static void queue_in(const struct wh_live_thread *self)
{
    if (wh_py.add_pending_call) {
        wh_py.add_pending_call(wh_py.PyInterpreterState_Main(), patch, NULL, 0);
    } else if (wh_py_layout.minor < 12 && !*wh_py_profile_slot(self->python.state)) {
        *wh_py_profile_slot(self->python.state) = wh_py_patch_at_first_event;
        wh_py_set_use_tracing(self->python.state, true);
    }
}

WH_COLD void wh_py_queue_patch(void)
{
    WH_KEEP_ERRNO;
    struct wh_live_thread *self = wh_current();
    if (!self || wh_py_is_finalizing())
        return;
    if (!takes_pending_calls(self)) {
        /* Python is starting, perhaps again, and has no other thread yet. */
        WH_STORE(main_thread, self);
        WH_STORE(is_queued, false);
        return;
    }
    WH_INSIDE;
    if (!WH_SWAP(is_queued, true) && wh_py.Py_AddPendingCall(patch, NULL) != 0)
        WH_STORE(is_queued, false);
    else if (self != WH_LOAD(main_thread) && self->gil.is_held && self->python.state)
        queue_in(self);
}

bool wh_py_patch_is_awaited(void)
{
    return WH_LOAD(is_queued) && !WH_LOAD(wh_py.patched);
}
