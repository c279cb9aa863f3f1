/*
 * Wraps built-in methods by changing the C function in their PyMethodDef, so that types keep
 * their identity and methods already bound are covered.
 */
#pragma once

#include "tracer/cpython/api.h"
#include "tracer/state/thread.h"

typedef PyObject *wh_py_method(PyObject *, void *, void *, void *, void *);

struct wh_py_call;
/* Runs at a safe point, and only in a traced thread. */
typedef PyObject *wh_py_handler(struct wh_live_thread *self, const struct wh_py_call *call);

struct wh_py_wrapping;
/* Gets a call first, in any thread and still in registers. It leaves all but the commonest case to
 * wh_py_dispatch(), which runs the handler. */
typedef PyObject *wh_py_front(PyObject *object, void *a, void *b, void *c, void *d,
                              const struct wh_py_wrapping *wrapping);
wh_py_front wh_py_dispatch;

struct wh_py_wrapping {
    wh_py_front *front;
    wh_py_method *original;
    wh_py_handler *handler;
    int flags;
};

/* Every calling convention passes at most five words, so all five are simply passed on. */
struct wh_py_call {
    const struct wh_py_wrapping *wrapping;
    PyObject *object;
    void *words[4];
};

struct wh_py_method_definition {
    const char *name;
    wh_py_method *function;
    int flags;
    const char *doc;
};

enum {
    WH_PY_VARARGS = 0x1,
    WH_PY_KEYWORDS = 0x2,
    WH_PY_NOARGS = 0x4,
    WH_PY_ONE = 0x8,
    WH_PY_FASTCALL = 0x80,
    WH_PY_WITH_CLASS = 0x200,
};

static inline PyObject *wh_py_proceed(const struct wh_py_call *call)
{
    return call->wrapping->original(call->object, call->words[0], call->words[1], call->words[2],
                                    call->words[3]);
}

struct wh_py_arguments {
    PyObject *const *items;
    size_t count;
    bool has_keywords;
};

struct wh_py_arguments wh_py_arguments(const struct wh_py_call *call);
/* Borrowed, or NULL. */
PyObject *wh_py_keyword(const struct wh_py_call *call, const char *name);

/* `names` is separated by spaces. Those that this version lacks are passed over. */
void wh_py_wrap_methods(PyObject *type, const char *names, wh_py_handler *handler);
void wh_py_wrap_hot_methods(PyObject *type, const char *names, wh_py_front *front,
                            wh_py_handler *handler);
void wh_py_wrap_definition(struct wh_py_method_definition *method, wh_py_front *front,
                           wh_py_handler *handler);
/* As wh_py_wrap_methods(), for a type that Cython may have made. */
void wh_py_wrap_members(PyObject *type, const char *names, wh_py_handler *handler);
void wh_py_wrap_functions(PyObject *module, const char *names, wh_py_handler *handler);
/* For the type's tp_new, tp_vectorcall or tp_dealloc, which take five words or fewer too. */
void wh_py_wrap_slot(PyObject *type, int offset, wh_py_handler *handler);
void wh_py_wrap_hot_slot(PyObject *type, int offset, wh_py_front *front);
