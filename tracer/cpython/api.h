/*
 * The part of the C API that the tracer uses, found at run time. It may be called only at safe
 * points: inside a patched method, where the thread is running Python anyway.
 */
#pragma once

#include "tracer/base/image.h"
#include "tracer/cpython/layout.h"

#include <sys/types.h>

typedef struct wh_py_object PyObject;

// clang-format off
#define WH_PY_FUNCTIONS(X) \
    X(int, Py_IsInitialized, (void)) \
    X(int, Py_AddPendingCall, (int (*)(void *), void *)) \
    X(void, Py_IncRef, (PyObject *)) \
    X(void, Py_DecRef, (PyObject *)) \
    X(const void *, PyThreadState_Get, (void)) \
    X(const void *, PyInterpreterState_Main, (void)) \
    X(const void *, PyInterpreterState_Get, (void)) \
    X(PyObject *, PyEval_GetFrame, (void)) \
    X(PyObject *, PyFrame_GetCode, (PyObject *)) \
    X(int, PyFrame_GetLineNumber, (PyObject *)) \
    X(void, PyErr_Clear, (void)) \
    X(PyObject *, PyErr_Occurred, (void)) \
    X(PyObject *, PyErr_Format, (PyObject *, const char *, ...)) \
    X(PyObject *, PyImport_GetModuleDict, (void)) \
    X(PyObject *, PyImport_ImportModule, (const char *)) \
    X(PyObject *, PyModule_GetDict, (PyObject *)) \
    X(PyObject *, PyObject_GenericGetAttr, (PyObject *, PyObject *)) \
    X(PyObject *, PyObject_GetAttrString, (PyObject *, const char *)) \
    X(int, PyObject_SetAttrString, (PyObject *, const char *, PyObject *)) \
    X(PyObject *, PyObject_CallMethod, (PyObject *, const char *, const char *, ...)) \
    X(PyObject *, _PyType_Lookup, (PyObject *, PyObject *)) \
    X(PyObject *, PyFunction_GetCode, (PyObject *)) \
    X(PyObject *, PyObject_GetItem, (PyObject *, PyObject *)) \
    X(int, PyType_IsSubtype, (PyObject *, PyObject *)) \
    X(PyObject *, PyCMethod_New, (void *, PyObject *, PyObject *, PyObject *)) \
    X(PyObject *, PyCFunction_GetSelf, (PyObject *)) \
    X(PyObject *, PyDescr_NewGetSet, (PyObject *, void *)) \
    X(int, PyDict_SetItem, (PyObject *, PyObject *, PyObject *)) \
    X(int, PyDict_DelItem, (PyObject *, PyObject *)) \
    X(PyObject *, PyCell_Get, (PyObject *)) \
    X(PyObject *, PyDict_GetItem, (PyObject *, PyObject *)) \
    X(PyObject *, PyDict_GetItemString, (PyObject *, const char *)) \
    X(int, PyDict_DelItemString, (PyObject *, const char *)) \
    X(PyObject *, PyDict_Values, (PyObject *)) \
    X(int, PyDict_Next, (PyObject *, ssize_t *, PyObject **, PyObject **)) \
    X(ssize_t, PyObject_Size, (PyObject *)) \
    X(PyObject *, PyObject_Call, (PyObject *, PyObject *, PyObject *)) \
    X(ssize_t, PyDict_Size, (PyObject *)) \
    X(PyObject *, PySequence_Tuple, (PyObject *)) \
    X(int, PyList_Append, (PyObject *, PyObject *)) \
    X(void *, PyCapsule_GetPointer, (PyObject *, const char *)) \
    X(PyObject *, PySequence_GetItem, (PyObject *, ssize_t)) \
    X(PyObject *, PyObject_GenericGetDict, (PyObject *, void *)) \
    X(long, PyLong_AsLong, (PyObject *)) \
    X(PyObject *, PyUnicode_InternFromString, (const char *)) \
    X(int, PyUnicode_CompareWithASCIIString, (PyObject *, const char *))

#define WH_PY_OBJECTS(X) \
    X(_Py_NoneStruct) X(_Py_TrueStruct) X(_Py_FalseStruct) X(PyCode_Type) X(PyCell_Type) X(PyCFunction_Type) \
    X(PyCoro_Type) X(PyGen_Type) \
    X(PyDict_Type) X(PyList_Type) X(PyTuple_Type) X(PyModule_Type) X(PyProperty_Type) \
    X(PyMemberDescr_Type) X(PyFunction_Type) X(PyExc_RecursionError) X(PyExc_AttributeError) \
    X(PyType_Type) X(PyContext_Type) X(PyTraceBack_Type)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): declarators
#define WH_PY_FUNCTION_MEMBER(result, name, parameters) result(*name) parameters;
#define WH_PY_OBJECT_MEMBER(name) PyObject *name;
// NOLINTEND(bugprone-macro-parentheses)

struct wh_py {
    WH_PY_FUNCTIONS(WH_PY_FUNCTION_MEMBER)
    WH_PY_OBJECTS(WH_PY_OBJECT_MEMBER)
    PyObject *(*lookup_reference)(PyObject *, PyObject *);          /* from 3.13 */
    int (*get_item_reference)(PyObject *, PyObject *, PyObject **); /* likewise */
    /* From 3.12. With 0 last, any thread of the interpreter may make the call. */
    int (*add_pending_call)(const void *interpreter, int (*)(void *), void *, int);
    /* Only in a free-threaded build. The first argument is room for two pointers. */
    void (*begin_critical_section)(void *, PyObject *);
    void (*end_critical_section)(void *);
    const void *runtime;
    const char *evaluate; /* the interpreter's loop; never called */
    struct wh_image image;
    char version[32];
    bool known; /* the version has a layout, and all of the above */
    bool has_greenlets;
    bool follows_calls; /* to count or to time them */
    bool patched;       /* the layout passed its check, and the methods are wrapped */
};

extern struct wh_py wh_py;

/* Looks for CPython, given an address in the code that made a GIL. Returns false if it is not. */
bool wh_py_find(const void *caller);

static inline bool wh_py_is_finalizing(void)
{
    return WH_LOAD(WH_PY_FIELD(void *, wh_py.runtime, runtime_finalizing)) != NULL;
}
