#include "tracer/cpython/object.h"

#include "tracer/cpython/old_states.h"

#include <string.h>

void wh_py_clear_error(void)
{
    /* Early 3.9 raises this only once, and then lets the recursion run on until it aborts. */
    if (wh_py_layout.minor == 9 &&
        wh_py.PyErr_Occurred() == *(PyObject **)wh_py.PyExc_RecursionError)
        ((struct wh_py_thread_state_3_9 *)wh_py.PyThreadState_Get())->overflowed = 0;
    wh_py.PyErr_Clear();
}

const char *wh_py_type_name(const PyObject *type)
{
    const char *name = WH_PY_FIELD(const char *, type, type_name);
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

bool wh_py_text_is(PyObject *text, const char *ascii)
{
    size_t length = strlen(ascii);
    if (!wh_py_is(text, WH_PY_IS_TEXT))
        return false;
    uint32_t plain = wh_py_layout.text_compact | wh_py_layout.text_ascii;
    if (WH_UNLIKELY((WH_PY_FIELD(uint32_t, text, text_state) & plain) != plain))
        return wh_py.PyUnicode_CompareWithASCIIString(text, ascii) == 0;
    return WH_PY_FIELD(size_t, text, text_length) == length &&
           memcmp(WH_PY_AT(text, text_ascii_data), ascii, length) == 0;
}

PyObject *wh_py_class_member(PyObject *class, PyObject *name)
{
    /* With no GIL, another thread could free what was only borrowed. */
    if (wh_py.lookup_reference)
        return wh_py.lookup_reference(class, name);
    return wh_py_new_reference(wh_py._PyType_Lookup(class, name));
}

PyObject *wh_py_named_member(PyObject *class, const char *name)
{
    WH_OWNED *key = wh_py_quietly(wh_py.PyUnicode_InternFromString(name));
    return key ? wh_py_class_member(class, key) : NULL;
}

static bool runs_code(PyObject *member)
{
    if (!member || wh_py_type(member) == wh_py.PyMemberDescr_Type)
        return false;
    WH_OWNED *name = wh_py_quietly(wh_py.PyUnicode_InternFromString("__get__"));
    WH_OWNED *get = name ? wh_py_class_member(wh_py_type(member), name) : NULL;
    return !name || get;
}

PyObject *wh_py_stored(PyObject *object, PyObject *name)
{
    if (!object || !name)
        return NULL;
    bool is_class = wh_py_is(object, WH_PY_IS_TYPE);
    WH_OWNED *member = wh_py_class_member(is_class ? object : wh_py_type(object), name);
    if (runs_code(member))
        return NULL;
    if (!is_class)
        return wh_py_quietly(wh_py.PyObject_GenericGetAttr(object, name));
    return wh_py_new_reference(member);
}

PyObject *wh_py_attribute(PyObject *object, const char *name)
{
    WH_OWNED *key = wh_py_quietly(wh_py.PyUnicode_InternFromString(name));
    return wh_py_stored(object, key);
}

long wh_py_integer(PyObject *object)
{
    long value = wh_py_is(object, WH_PY_IS_LONG) ? wh_py.PyLong_AsLong(object) : 0;
    if (value == -1)
        wh_py_clear_error();
    return value;
}

long wh_py_integer_attribute(PyObject *object, const char *name)
{
    WH_OWNED *value = wh_py_attribute(object, name);
    return wh_py_integer(value);
}

PyObject *wh_py_loaded_module(const char *name)
{
    /* The last finalizers run when there is no sys.modules, and to ask for it then is fatal. */
    return wh_py_is_finalizing() ? NULL
                                 : wh_py.PyDict_GetItemString(wh_py.PyImport_GetModuleDict(), name);
}

PyObject *wh_py_module_member(PyObject *module, const char *name)
{
    if (!module || wh_py_type(module) != wh_py.PyModule_Type)
        return NULL;
    return wh_py.PyDict_GetItemString(wh_py.PyModule_GetDict(module), name);
}
