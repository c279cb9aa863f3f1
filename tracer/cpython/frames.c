#include "tracer/cpython/frames.h"

#include "tracer/cpython/object.h"
#include "tracer/state/thread.h"

static struct wh_py_frame first_started(const void *address)
{
    for (; address; address = wh_py_previous_frame(NULL, address)) {
        struct wh_py_position at = wh_py_position(NULL, address);
        if (wh_py_has_started(NULL, at))
            return (struct wh_py_frame){address, at.code};
    }
    return (struct wh_py_frame){0};
}

struct wh_py_frame wh_py_innermost(void)
{
    if (WH_UNLIKELY(wh_self && wh_self->python.first_frame))
        return first_started(wh_self->python.first_frame);
    return first_started(wh_py_top_frame(NULL, wh_py.PyThreadState_Get()));
}

struct wh_py_frame wh_py_caller(struct wh_py_frame frame)
{
    return first_started(frame.address ? wh_py_previous_frame(NULL, frame.address) : NULL);
}

PyObject *wh_py_globals(struct wh_py_frame frame)
{
    PyObject *globals =
        frame.address ? WH_PY_FIELD(PyObject *, frame.address, frame_globals) : NULL;
    return globals && wh_py_type(globals) == wh_py.PyDict_Type ? globals : NULL;
}

bool wh_py_function_is(struct wh_py_frame frame, const char *name)
{
    return frame.address && wh_py_text_is(WH_PY_FIELD(PyObject *, frame.code, code_name), name);
}

bool wh_py_module_is(struct wh_py_frame frame, const char *name)
{
    PyObject *globals = wh_py_globals(frame);
    return globals && wh_py_text_is(wh_py.PyDict_GetItemString(globals, "__name__"), name);
}

PyObject *wh_py_local_name(struct wh_py_frame frame, size_t index)
{
    const int lists[] = {wh_py_layout.at.code_local_names, wh_py_layout.at.code_cell_names,
                         wh_py_layout.at.code_free_names};
    for (size_t i = 0; frame.address && i < WH_LENGTH(lists) && lists[i] >= 0; i++) {
        const PyObject *names = *(PyObject *const *)((const char *)frame.code + lists[i]);
        if (index < wh_py_tuple_size(names))
            return wh_py_tuple_items(names)[index];
        index -= wh_py_tuple_size(names);
    }
    return NULL;
}

PyObject *wh_py_local(struct wh_py_frame frame, size_t index)
{
    return wh_py_local_name(frame, index) ? wh_py_known_local(frame, index) : NULL;
}

PyObject *wh_py_local_value(struct wh_py_frame frame, size_t index)
{
    PyObject *value = wh_py_local(frame, index);
    if (value && wh_py_type(value) == wh_py.PyCell_Type)
        return wh_py.PyCell_Get(value);
    return wh_py_new_reference(value);
}

PyObject *wh_py_named_local(struct wh_py_frame frame, const char *name)
{
    /* Before 3.11, an argument that a closure uses moves to a later slot of the same name. */
    for (size_t index = 0; wh_py_local_name(frame, index); index++)
        if (wh_py_text_is(wh_py_local_name(frame, index), name) && wh_py_local(frame, index))
            return wh_py_local_value(frame, index);
    return NULL;
}

PyObject *wh_py_self(struct wh_py_frame frame)
{
    return wh_py_text_is(wh_py_local_name(frame, 0), "self") ? wh_py_named_local(frame, "self")
                                                             : NULL;
}

bool wh_py_is_of_class(PyObject *object, struct wh_py_frame frame, const char *class_name)
{
    PyObject *globals = object ? wh_py_globals(frame) : NULL;
    PyObject *class = globals ? wh_py.PyDict_GetItemString(globals, class_name) : NULL;
    return wh_py_is(class, WH_PY_IS_TYPE) && wh_py.PyType_IsSubtype(wh_py_type(object), class);
}

/* The code has the name already, which saves making a string. */
WH_HOT PyObject *wh_py_own_attribute(struct wh_py_frame frame, const char *name)
{
    const PyObject *names = WH_PY_FIELD(PyObject *, frame.code, code_names);
    for (size_t i = 0; i < wh_py_tuple_size(names); i++)
        if (wh_py_text_is(wh_py_tuple_items(names)[i], name))
            return wh_py_stored(wh_py_local(frame, 0), wh_py_tuple_items(names)[i]);
    return NULL;
}
