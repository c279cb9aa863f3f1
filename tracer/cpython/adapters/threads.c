#include "tracer/cpython/adapters/threads.h"

#include "tracer/cpython/frames.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/lifetime.h"

static void copy_name(struct wh_live_thread *thread, PyObject *object)
{
    WH_OWNED *name = wh_py_attribute(object, "_name");
    WH_OWNED *daemon = wh_py_attribute(object, "_daemonic");
    char text[WH_THREAD_NAME_SIZE];
    if (thread && wh_py_read_text(NULL, name, text, sizeof text))
        wh_thread_rename(thread, text, true, daemon == wh_py._Py_TrueStruct);
}

static PyObject *set_name(PyObject *original, void *arguments, void *b, void *c, void *d)
{
    (void)b, (void)c, (void)d;
    PyObject *result = wh_py.PyObject_Call(original, arguments, NULL);
    if (result && wh_py_tuple_size(arguments) && wh_current()) {
        PyObject *object = wh_py_tuple_items(arguments)[0];
        /* The id of a thread that has ended may be another's by now. */
        struct wh_live_thread *thread =
            wh_thread_by_handle((pthread_t)wh_py_integer_attribute(object, "_ident"));
        if (thread && (thread->python.object == object || thread == wh_self))
            copy_name(thread, object);
    }
    return result;
}

/* A rename touches no lock, so Thread.name gets a setter that passes the news on. */
static void watch_renames(PyObject *globals)
{
    static struct wh_py_method_definition setter = {"name", set_name, WH_PY_VARARGS, NULL};
    PyObject *class = globals ? wh_py.PyDict_GetItemString(globals, "Thread") : NULL;
    WH_OWNED *property = wh_py_is(class, WH_PY_IS_TYPE) ? wh_py_named_member(class, "name") : NULL;
    if (!property || wh_py_type(property) != wh_py.PyProperty_Type)
        return;
    WH_OWNED *original = wh_py_attribute(property, "fset");
    if (!original || wh_py_type(original) != wh_py.PyFunction_Type)
        return;
    WH_OWNED *function = wh_py_quietly(wh_py.PyCMethod_New(&setter, original, NULL, NULL));
    WH_OWNED *watched =
        function ? wh_py_quietly(wh_py.PyObject_CallMethod(property, "setter", "O", function))
                 : NULL;
    if (watched && wh_py.PyObject_SetAttrString(class, "name", watched) != 0)
        wh_py_clear_error();
}

WH_COLD void wh_py_read_own_name(struct wh_live_thread *self)
{
    struct wh_py_frame frame = wh_py_innermost();
    WH_OWNED *object = wh_py_self(frame);
    if (!object || (pthread_t)wh_py_integer_attribute(object, "_ident") != self->handle)
        return;
    /* "Dummy-1" says less about a native thread than its own name does. */
    const char *type = wh_py_type_name(wh_py_type(object));
    if (strcmp(type, "_DummyThread") == 0)
        return;
    if (strcmp(type, "_MainThread") == 0) {
        watch_renames(wh_py_globals(frame));
        if (self->python.object)
            return; /* threading was imported again, or in another interpreter */
    }
    /* From 3.11 the main interpreter's first state is static. Any other importer's may be freed. */
    const void *state = wh_py_thread_state(self);
    if (wh_py_function_is(frame, "_bootstrap_inner") || wh_image_has(&wh_py.image, state))
        self->python.own_state = state;
    else if (wh_py_function_is(frame, "_delete"))
        self->python.own_state = NULL;
    self->python.object = object;
    copy_name(self, object);
}

static PyObject *join(struct wh_live_thread *self, const struct wh_py_call *call, long identity)
{
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_FULL_STACK);
    struct wh_awaited awaited = {.resource = wh_resource_waited_at(WH_KIND_THREAD, stack),
                                 .joined = (pthread_t)identity,
                                 .stack = stack,
                                 .op = WH_OP_JOIN,
                                 .state = WH_SYNC_WAIT};
    return wh_py_proceed_awaiting(self, call, awaited).result;
}

PyObject *wh_py_join_by_sentinel(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_py_frame frame = wh_py_innermost();
    if (wh_py_function_is(frame, "_shutdown"))
        return join(self, call, 0);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    if (!arguments.count || arguments.items[0] == wh_py._Py_FalseStruct)
        return wh_py_proceed(call); /* the thread taking its own, or is_alive() */
    return join(self, call, wh_py_integer_attribute(wh_py_local(frame, 0), "_ident"));
}

static PyObject *join_handle(struct wh_live_thread *self, const struct wh_py_call *call)
{
    WH_OWNED *identity = wh_py_quietly(wh_py.PyObject_GetAttrString(call->object, "ident"));
    return join(self, call, wh_py_integer(identity));
}

static PyObject *join_all(struct wh_live_thread *self, const struct wh_py_call *call)
{
    return join(self, call, 0);
}

void wh_py_patch_joins(PyObject *module)
{
    wh_py_wrap_methods(wh_py_module_member(module, "_ThreadHandle"), "join", join_handle);
    wh_py_wrap_functions(module, "_shutdown", join_all);
}
