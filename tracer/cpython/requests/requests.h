/*
 * How calls of WSGI and ASGI applications are seen. A scout looks at frames as they start, for as
 * long as a small allowance lasts. A function that it finds called with a protocol's arguments is
 * claimed, and its later calls are seen at no cost to any other function.
 */
#pragma once

#include "tracer/cpython/frames.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/wrap.h"
#include "tracer/state/requests/request.h"

// clang-format off
#define WH_PY_REQUEST_FUNCTIONS(X) \
    X(int, PyCallable_Check, (PyObject *)) \
    X(PyObject *, PyMethod_Function, (PyObject *)) \
    X(PyObject *, PyMethod_Self, (PyObject *)) \
    X(void, PyType_Modified, (PyObject *)) \
    X(int, PyType_Ready, (PyObject *)) \
    X(void *, _PyInterpreterState_GetEvalFrameFunc, (const void *))

#define WH_PY_REQUEST_OBJECTS(X) X(PyMethod_Type)
// clang-format on

extern struct wh_py_for_requests {
    WH_PY_REQUEST_FUNCTIONS(WH_PY_FUNCTION_MEMBER)
    WH_PY_REQUEST_OBJECTS(WH_PY_OBJECT_MEMBER)
    void (*PyFunction_SetVectorcall)(PyObject *, void *); /* from 3.12 */
} wh_py_for_requests;

/* scout.c */

/* At a safe point, whenever the main interpreter starts. */
void wh_py_requests_start(void);
/* The recorder's, while requests are wanted: adds to the allowance, and sends the scout out. */
void wh_py_scout(uint64_t now);
/* Claims the applications that are running with this `environ`. Returns whether there are any. */
bool wh_py_claim_callers(const PyObject *environment);
/* From the hook of accept(). */
void wh_py_scout_connection(void);
void wh_py_requests_after_fork(void);

/* claims.c */

/* Has wh_py_called() told of each call of a Python function, a built-in one, or a bound method. */
struct wh_callee wh_py_claim(PyObject *callable);
/* The same for the `close` of a response's body. Nothing if it has none that can be claimed. */
struct wh_callee wh_py_claim_close(PyObject *body);
bool wh_py_is_claimed(const PyObject *function);

/* applications.c */

/* The arguments of a call, with `self`. Any may be NULL. */
enum {
    WH_PY_MOST_ARGUMENTS = 5
};

struct wh_py_application_call {
    bool is_one, is_async;
    struct wh_request_ref request; /* none for a part of another */
};

/* Empty unless that item is a text. */
void wh_py_read_item(PyObject *dictionary, const char *key, char *text, size_t size);
/* Begins a request if the call is a server's. */
struct wh_py_application_call wh_py_application_called(struct wh_live_thread *self,
                                                       const PyObject *code,
                                                       PyObject *const *arguments, size_t count);
/* `body` is NULL after an exception. */
void wh_py_application_returned(struct wh_py_application_call call, PyObject *body);
/* Lets go of the scopes of requests that ended unanswered, which can run finalizers. */
void wh_py_release_stray_scopes(void);
/* For a call of what may be `start_response` or `send`. False if it is neither. */
bool wh_py_responds(struct wh_live_thread *self, struct wh_callee callee, PyObject *first_argument);

/* routes.c: what `scope`, which may be NULL, or the running frames have for this path's route. */
bool wh_py_find_route(PyObject *scope, const struct wh_application_call *call,
                      char route[WH_PATH_SIZE]);

/* sockets.c */

void wh_py_watch_sockets(void);
/* When the request came for which an application is called now; 0 if it did not wait, or unknown.
 */
uint64_t wh_py_arrival(struct wh_live_thread *self, PyObject *first, bool is_async);

/* jobs.c: begins the request of an item that an executor's worker has got. */
void wh_py_job_got(struct wh_live_thread *self, PyObject *item);
