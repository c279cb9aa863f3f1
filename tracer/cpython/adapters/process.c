/*
 * multiprocessing.Process, and os.kill(). Process is Python code that takes no lock, so it is met
 * in the built-ins that it happens to call: os.getpid() to start or join, get_native_id() to run.
 */
#include "tracer/base/clock.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/kin.h"

static bool is_method(struct wh_py_frame frame, const char *name)
{
    return frame.address && wh_py_function_is(frame, name) &&
           wh_py_module_is(frame, "multiprocessing.process");
}

static void take_name(PyObject *process)
{
    WH_OWNED *name =
        process && !WH_LOAD(wh_kin.is_named) ? wh_py_attribute(process, "_name") : NULL;
    if (name && wh_py_read_text(NULL, name, wh_kin.name, sizeof wh_kin.name))
        WH_STORE(wh_kin.is_named, true);
}

static void note_call(struct wh_live_thread *self, long pid, long signal)
{
    if (pid > 0)
        wh_kin_note_call(&(struct wh_process_call_event){
            self->id, (uint32_t)pid, (uint32_t)signal, wh_now(),
            wh_py_own_stack(wh_py_thread_state(self), WH_FULL_STACK)});
}

static PyObject *get_pid(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_py_frame frame = wh_py_innermost();
    if (is_method(frame, "start")) {
        take_name(wh_py.PyDict_GetItemString(wh_py_globals(frame), "_current_process"));
    } else if (is_method(frame, "join")) {
        WH_OWNED *process = wh_py_self(frame);
        WH_OWNED *handle = process ? wh_py_attribute(process, "_popen") : NULL;
        note_call(self, handle ? wh_py_integer_attribute(handle, "pid") : 0, 0);
    }
    return wh_py_proceed(call);
}

static PyObject *get_native_id(struct wh_live_thread *self, const struct wh_py_call *call)
{
    (void)self;
    WH_EACH_PY_FRAME (frame, 3) {
        WH_OWNED *process = is_method(frame, "_bootstrap") ? wh_py_self(frame) : NULL;
        take_name(process);
    }
    return wh_py_proceed(call);
}

static PyObject *send_signal(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *result = wh_py_proceed(call);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    long signal = result && arguments.count == 2 ? wh_py_integer(arguments.items[1]) : 0;
    if (signal > 0)
        note_call(self, wh_py_integer(arguments.items[0]), signal);
    return result;
}

void wh_py_patch_processes(PyObject *module)
{
    wh_py_wrap_functions(module, "getpid", get_pid);
    wh_py_wrap_functions(module, "kill", send_signal);
    wh_py_wrap_functions(module, "get_native_id", get_native_id);
}
