#include "tracer/cpython/variables.h"

#include "tracer/cpython/globals.h"
#include "tracer/cpython/object.h"

enum {
    MOST_NAMES = 32,
    MOST_LOCALS = 16,
};

static size_t name_count(const PyObject *code)
{
    return wh_min(wh_py_tuple_size(WH_PY_FIELD(PyObject *, code, code_names)), MOST_NAMES);
}

static PyObject *name_at(const PyObject *code, size_t index)
{
    return wh_py_tuple_items(WH_PY_FIELD(PyObject *, code, code_names))[index];
}

/* A new reference to the code of the object's method, or NULL. */
static PyObject *method_code(PyObject *self, PyObject *name)
{
    WH_OWNED *method = self ? wh_py_class_member(wh_py_type(self), name) : NULL;
    return wh_py_new_reference(method && wh_py_type(method) == wh_py.PyFunction_Type
                                   ? wh_py.PyFunction_GetCode(method)
                                   : NULL);
}

static bool has_name(const PyObject *code, const char *name)
{
    for (size_t i = 0; code && i < name_count(code); i++)
        if (wh_py_text_is(name_at(code, i), name))
            return true;
    return false;
}

bool wh_py_mentions(struct wh_py_frame frame, const char *name)
{
    WH_OWNED *self = wh_py_self(frame);
    for (size_t i = 0; i < name_count(frame.code); i++) {
        WH_OWNED *helper = method_code(self, name_at(frame.code, i));
        if (has_name(helper, name))
            return true;
    }
    return has_name(frame.code, name);
}

static bool visit_attribute(PyObject *self, PyObject *name, wh_py_visitor *visit, void *context)
{
    WH_OWNED *value = wh_py_stored(self, name);
    return value && visit(name, value, context);
}

bool wh_py_visit_variables(struct wh_py_frame frame, wh_py_visitor *visit, void *context)
{
    WH_OWNED *self = wh_py_self(frame);
    PyObject *globals = wh_py_globals(frame);
    for (size_t i = 0; i < name_count(frame.code); i++) {
        PyObject *name = name_at(frame.code, i);
        WH_OWNED *global = globals ? wh_py_global(globals, name) : NULL;
        if (visit_attribute(self, name, visit, context) || (global && visit(name, global, context)))
            return true;
        WH_OWNED *helper = method_code(self, name);
        for (size_t j = 0; helper && j < name_count(helper); j++)
            if (visit_attribute(self, name_at(helper, j), visit, context))
                return true;
    }
    for (size_t i = 0; i < MOST_LOCALS && wh_py_local_name(frame, i); i++) {
        WH_OWNED *value = wh_py_local_value(frame, i);
        if (value && visit(wh_py_local_name(frame, i), value, context))
            return true;
    }
    return false;
}

uint32_t wh_py_find_attributes(struct wh_py_frame frame)
{
    WH_OWNED *self = wh_py_self(frame);
    uint32_t attributes = 0;
    for (size_t i = 0; i < name_count(frame.code); i++) {
        WH_OWNED *value = wh_py_stored(self, name_at(frame.code, i));
        attributes |= (uint32_t)(value != NULL) << i;
    }
    return attributes;
}

uint64_t wh_py_hash_attributes(struct wh_py_frame frame, uint32_t attributes)
{
    WH_OWNED *self = attributes ? wh_py_self(frame) : NULL;
    uint64_t hash = 0;
    for (size_t i = 0; self && i < name_count(frame.code); i++) {
        WH_OWNED *value = attributes >> i & 1 ? wh_py_stored(self, name_at(frame.code, i)) : NULL;
        hash = wh_mix(hash, (uintptr_t)value);
    }
    return hash;
}
