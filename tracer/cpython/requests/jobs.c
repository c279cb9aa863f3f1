/* A job is what was submitted to an executor, and is named after its function. */
#include "tracer/cpython/requests/requests.h"
#include "tracer/state/text.h"

enum {
    MOST_WRAPPERS = 4
};

/* A new reference to the first item of a tuple in an attribute, or NULL. */
static PyObject *first_in(PyObject *object, const char *name)
{
    WH_OWNED *tuple = wh_py_attribute(object, name);
    return wh_py_new_reference(wh_py_is(tuple, WH_PY_IS_TUPLE) && wh_py_tuple_size(tuple)
                                   ? wh_py_tuple_items(tuple)[0]
                                   : NULL);
}

/* As asyncio.to_thread() has it called: the function is then the first argument. */
static bool runs_in_context(PyObject *callable)
{
    if (!callable || wh_py_type(callable) != wh_py.PyCFunction_Type)
        return false;
    const PyObject *object = ((PyObject **)WH_PY_AT(callable, function_definition))[1];
    return object && strcmp(WH_PY_FIELD(const char *, wh_py_type(object), type_name),
                            "_contextvars.Context") == 0;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_WRAPPERS
static void name_after(PyObject *callable, char name[WH_REQUEST_NAME_SIZE], int wrappers)
{
    PyObject *type = wh_py_type(callable);
    if (wrappers && type == wh_py_for_requests.PyMethod_Type) {
        name_after(wh_py_for_requests.PyMethod_Function(callable), name, wrappers - 1);
        return;
    }
    if (wrappers && strcmp(wh_py_type_name(type), "partial") == 0) {
        WH_OWNED *inner = wh_py_attribute(callable, "func");
        WH_OWNED *argument = runs_in_context(inner) ? first_in(callable, "args") : NULL;
        name_after(argument ?: inner ?: type, name, wrappers - 1);
        return;
    }
    bool is_function =
        type == wh_py.PyCFunction_Type || wh_py.PyType_IsSubtype(type, wh_py.PyFunction_Type);
    /* That of a built-in method would ask its object's class, which can run the program's code. */
    WH_OWNED *own =
        is_function ? wh_py_quietly(wh_py.PyObject_GetAttrString(
                          callable, type == wh_py.PyCFunction_Type ? "__name__" : "__qualname__"))
                    : NULL;
    if (!wh_py_is(own, WH_PY_IS_TEXT) || !wh_py_read_text(NULL, own, name, WH_REQUEST_NAME_SIZE))
        wh_text_copy(name, WH_REQUEST_NAME_SIZE,
                     wh_py_type_name(wh_py_is(callable, WH_PY_IS_TYPE) ? callable : type));
}

void wh_py_job_got(struct wh_live_thread *self, PyObject *item)
{
    if (!wh_py_for_requests.PyMethod_Type)
        return;
    WH_OWNED *callable =
        wh_py_layout.minor >= 14 ? first_in(item, "task") : wh_py_attribute(item, "fn");
    WH_OWNED *argument = runs_in_context(callable) ? first_in(item, "args") : NULL;
    char name[WH_REQUEST_NAME_SIZE];
    name_after(argument ?: callable ?: item, name, MOST_WRAPPERS);
    const char *local = strstr(name, "<locals>.");
    wh_request_begin(self, WH_FROM_EXECUTOR, local ? local + strlen("<locals>.") : name);
}
