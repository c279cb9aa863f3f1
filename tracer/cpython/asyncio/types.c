/* Finds `_asyncio`'s functions and types. Calling those saves knowing how its objects are laid out.
 */
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/object.h"

struct wh_asyncio wh_asyncio;

static wh_py_method *plain_method(PyObject *type, const char *name)
{
    const struct wh_py_method_definition *method = WH_PY_FIELD(void *, type, type_methods);
    for (; method && method->name; method++)
        if (strcmp(method->name, name) == 0 && method->flags == WH_PY_NOARGS)
            return method->function;
    return NULL;
}

static wh_py_getter *getter(PyObject *type, const char *name)
{
    const struct wh_py_attribute_definition *attribute = WH_PY_FIELD(void *, type, type_attributes);
    for (; attribute && attribute->name; attribute++)
        if (strcmp(attribute->name, name) == 0 && !attribute->closure)
            return attribute->get;
    return NULL;
}

bool wh_asyncio_find(PyObject *future_type, PyObject *task_type)
{
    if (!wh_py_is(future_type, WH_PY_IS_TYPE) || !wh_py_is(task_type, WH_PY_IS_TYPE))
        return false;
    struct wh_asyncio found = {
        .coroutine_delegate = getter(wh_py.PyCoro_Type, "cr_await"),
        .generator_delegate = getter(wh_py.PyGen_Type, "gi_yieldfrom"),
        .future_methods = WH_PY_FIELD(void *, future_type, type_methods),
        .task_methods = WH_PY_FIELD(void *, task_type, type_methods),
        .done = plain_method(future_type, "done"),
        .cancelled = plain_method(future_type, "cancelled"),
        .get_name = plain_method(task_type, "get_name"),
        .coroutine = getter(task_type, "_coro"),
        .awaited = getter(task_type, "_fut_waiter"),
        .callbacks = getter(future_type, "_callbacks"),
        .loop = getter(future_type, "_loop"),
    };
    if (!found.done || !found.cancelled || !found.get_name || !found.coroutine || !found.awaited ||
        !found.callbacks || !found.loop)
        return false;
    wh_asyncio = found;
    return true;
}

static bool has_methods(const PyObject *object, const void *methods)
{
    PyObject *type = object ? wh_py_type(object) : NULL;
    while (type && WH_PY_FIELD(void *, type, type_methods) != methods)
        type = WH_PY_FIELD(PyObject *, type, type_base);
    return type != NULL;
}

bool wh_asyncio_is_future(const PyObject *object)
{
    return has_methods(object, wh_asyncio.future_methods);
}

bool wh_asyncio_is_task(const PyObject *object)
{
    return has_methods(object, wh_asyncio.task_methods);
}

bool wh_asyncio_says(wh_py_method *question, PyObject *future)
{
    WH_OWNED *answer = question(future, NULL, NULL, NULL, NULL);
    return answer == wh_py._Py_TrueStruct;
}

PyObject *wh_asyncio_hidden_type(PyObject *future_type, const char *name)
{
    PyObject *root = WH_PY_FIELD(PyObject *, future_type, type_base);
    WH_OWNED *list = wh_py_quietly(wh_py.PyObject_CallMethod(root, "__subclasses__", NULL));
    WH_OWNED *types = list ? wh_py_quietly(wh_py.PySequence_Tuple(list)) : NULL;
    /* The latest, since the module may have been loaded before. A class has no built-in slots. */
    for (size_t i = types ? wh_py_tuple_size(types) : 0; i-- > 0;) {
        PyObject *type = wh_py_tuple_items(types)[i];
        if (strcmp(wh_py_type_name(type), name) == 0 &&
            !(WH_PY_FIELD(unsigned long, type, type_flags) & WH_PY_IS_BASE))
            return type;
    }
    return NULL;
}

PyObject *wh_asyncio_qualname(PyObject *coroutine)
{
    wh_py_getter *get = getter(wh_py_type(coroutine), "__qualname__");
    return get ? wh_py_quietly(get(coroutine, NULL)) : NULL;
}

PyObject *wh_asyncio_delegate(PyObject *coroutine)
{
    PyObject *type = wh_py_type(coroutine);
    wh_py_getter *get = type == wh_py.PyCoro_Type  ? wh_asyncio.coroutine_delegate
                        : type == wh_py.PyGen_Type ? wh_asyncio.generator_delegate
                                                   : NULL;
    PyObject *delegate = get ? wh_py_quietly(get(coroutine, NULL)) : NULL;
    if (delegate != wh_py._Py_NoneStruct)
        return delegate;
    wh_py.Py_DecRef(delegate);
    return NULL;
}
