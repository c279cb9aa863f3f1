/*
 * A function is claimed by changing the C function that calls it, so it keeps its identity, its
 * code and its place in tracebacks.
 */
#include "tracer/base/peek.h"
#include "tracer/cpython/requests/requests.h"

enum {
    LARGEST_TYPE = 1024
};

typedef PyObject *vectorcall(PyObject *function, PyObject *const *arguments, size_t count,
                             PyObject *keywords);

static const size_t HAS_ROOM_BEFORE = (size_t)1 << 63; /* a flag in the count */

static vectorcall *original;

/* Its offset is the member of the type that follows tp_dealloc. */
static vectorcall **slot_of(const PyObject *function)
{
    ssize_t offset = ((ssize_t *)WH_PY_AT(wh_py.PyFunction_Type, type_dealloc))[1];
    return (vectorcall **)((char *)function + offset);
}

/* The API refuses the subclass below. In 3.11 the code is the fifth member after the header. */
static const PyObject *code_of(PyObject *function)
{
    return wh_py_layout.minor == 11 ? ((PyObject **)WH_PY_AT(function, object_type))[5]
                                    : wh_py.PyFunction_GetCode(function);
}

static PyObject *stand_in(PyObject *function, PyObject *const *arguments, size_t flagged,
                          PyObject *keywords)
{
    struct wh_live_thread *self = wh_current_if_known();
    size_t count = (flagged & ~HAS_ROOM_BEFORE) + (keywords ? wh_py_tuple_size(keywords) : 0);
    if (!self || !count || !WH_LOAD(wh_wants_requests))
        return original(function, arguments, flagged, keywords);
    struct wh_callee bound = {function, arguments[0]};
    struct wh_py_application_call call = {0};
    if (count == 1)
        wh_request_close(self, bound);
    else if (wh_py_layout.minor >= 11)
        call = wh_py_application_called(self, code_of(function), arguments, count);
    if (!call.is_one && !(count > 1 && wh_py_responds(self, bound, arguments[1])))
        wh_py_responds(self, (struct wh_callee){function, NULL}, arguments[0]);
    if (!call.request.id)
        return original(function, arguments, flagged, keywords);
    PyObject *result = original(function, arguments, flagged, keywords);
    wh_py_application_returned(call, result);
    return result;
}

bool wh_py_is_claimed(const PyObject *function)
{
    return WH_LOAD(*slot_of(function)) == stand_in;
}

/* The copy and pickle modules take a name for the global of that name, as they do a function. */
static PyObject *reduce(PyObject *function, void *a, void *b, void *c, void *d)
{
    (void)a, (void)b, (void)c, (void)d;
    return wh_py.PyObject_GetAttrString(function, "__qualname__");
}

/*
 * 3.11 alone runs a call of a function in line without asking how it is to be called. It does not
 * for an instance of a subclass, which is the same to all but `type(f) is FunctionType`.
 */
static PyObject *subclass_of_function(void)
{
    static _Alignas(void *) char storage[LARGEST_TYPE];
    static struct wh_py_method_definition methods[] = {{"__reduce__", reduce, WH_PY_NOARGS, NULL},
                                                       {0}};
    static bool was_tried, is_ready;
    PyObject *type = (PyObject *)storage;
    if (WH_SWAP(was_tried, true))
        return is_ready ? type : NULL;
    wh_py.Py_IncRef(type);
    WH_PY_FIELD(PyObject *, type, object_type) = wh_py_type(wh_py.PyFunction_Type);
    WH_PY_FIELD(const char *, type, type_name) = "function";
    WH_PY_FIELD(PyObject *, type, type_base) = wh_py.PyFunction_Type;
    WH_PY_FIELD(void *, type, type_methods) = methods;
    WH_OWNED *members = wh_py_for_requests.PyType_Ready(type) == 0
                            ? wh_py.PyObject_GenericGetDict(type, NULL)
                            : NULL;
    /* The class's own would hide each function's. */
    is_ready = members && wh_py.PyDict_DelItemString(members, "__doc__") == 0;
    wh_py_clear_error();
    wh_py_for_requests.PyType_Modified(type);
    return is_ready ? type : NULL;
}

static void claim_function(PyObject *function)
{
    if (wh_py_type(function) != wh_py.PyFunction_Type || wh_py_is_claimed(function))
        return;
    vectorcall *present = WH_LOAD(*slot_of(function));
    if (!WH_LOAD(original) && wh_image_has(&wh_py.image, present))
        WH_STORE(original, present);
    if (present != WH_LOAD(original))
        return; /* another tool's */
    if (wh_py_layout.minor >= 12) {
        wh_py_for_requests.PyFunction_SetVectorcall(function, stand_in);
        return;
    }
    /* A special method is called from C anyway. */
    bool is_inlined =
        wh_py_layout.minor == 11 &&
        !wh_py_text_is(WH_PY_FIELD(PyObject *, code_of(function), code_name), "__call__");
    PyObject *type = is_inlined ? subclass_of_function() : wh_py.PyFunction_Type;
    if (type) {
        *slot_of(function) = stand_in;
        WH_PY_FIELD(PyObject *, function, object_type) = type;
    }
}

static PyObject *call_builtin(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_py_arguments arguments = wh_py_arguments(call);
    if (arguments.count && WH_LOAD(wh_wants_requests))
        wh_py_responds(self, (struct wh_callee){call_builtin, call->object}, arguments.items[0]);
    return wh_py_proceed(call);
}

/* An extension's may be constant. The kernel tells, if it is asked to copy a member onto itself. */
static bool is_writable(struct wh_py_method_definition *method)
{
    return wh_peek(&method->flags, &method->flags, sizeof method->flags);
}

struct wh_callee wh_py_claim(PyObject *callable)
{
    if (wh_py_type(callable) == wh_py.PyCFunction_Type) {
        PyObject **members = (PyObject **)WH_PY_AT(callable, function_definition);
        struct wh_py_method_definition *method = (void *)members[0];
        /* Python's own, such as a list's append(), have other callers. */
        if (!wh_image_has(&wh_py.image, method) && is_writable(method))
            wh_py_wrap_definition(method, wh_py_dispatch, call_builtin);
        return (struct wh_callee){call_builtin, members[1]};
    }
    bool is_bound = wh_py_type(callable) == wh_py_for_requests.PyMethod_Type;
    PyObject *function = is_bound ? wh_py_for_requests.PyMethod_Function(callable) : callable;
    claim_function(function);
    return (struct wh_callee){function,
                              is_bound ? wh_py_for_requests.PyMethod_Self(callable) : NULL};
}

static PyObject *end_generator(struct wh_live_thread *self, const struct wh_py_call *call)
{
    wh_request_close(self, (struct wh_callee){NULL, call->object});
    return wh_py_proceed(call);
}

struct wh_callee wh_py_claim_close(PyObject *body)
{
    PyObject *type = wh_py_type(body);
    if (type == wh_py.PyList_Type)
        return (struct wh_callee){0};
    if (type == wh_py.PyGen_Type) {
        wh_py_wrap_methods(type, "close", end_generator);
        /* Not every caller closes it. */
        wh_py_wrap_slot(type, wh_py_layout.at.type_dealloc, end_generator);
        return (struct wh_callee){NULL, body};
    }
    WH_OWNED *close = wh_py_named_member(type, "close");
    if (!close || !wh_py.PyType_IsSubtype(wh_py_type(close), wh_py.PyFunction_Type))
        return (struct wh_callee){0};
    claim_function(close);
    return wh_py_is_claimed(close) ? (struct wh_callee){close, body} : (struct wh_callee){0};
}
