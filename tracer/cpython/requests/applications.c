/* The two protocols: `app(environ, start_response)` and `await app(scope, receive, send)`. */
#include "tracer/cpython/requests/requests.h"

static PyObject *item(PyObject *dictionary, const char *key)
{
    return wh_py.PyDict_GetItemString(dictionary, key);
}

static bool are_callable(PyObject *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!wh_py_for_requests.PyCallable_Check(arguments[i]))
            return false;
    return true;
}

void wh_py_read_item(PyObject *dictionary, const char *key, char *text, size_t size)
{
    WH_PY_LOCKED(dictionary);
    const PyObject *value = item(dictionary, key);
    if (!wh_py_is(value, WH_PY_IS_TEXT) || !wh_py_read_text(NULL, value, text, size))
        *text = '\0';
}

/* Whether these arguments begin with a protocol's. */
static bool recognise(PyObject *const *arguments, size_t count, struct wh_application_call *call)
{
    PyObject *first = arguments[0];
    if (!wh_py_is(first, WH_PY_IS_DICT) || !are_callable(arguments + 1, 1))
        return false;
    call->is_async = !item(first, "REQUEST_METHOD");
    if (call->is_async) {
        wh_py_read_item(first, "type", call->method, sizeof call->method);
        if (strcmp(call->method, "http") != 0 || count < 3 || !are_callable(arguments + 2, 1))
            return false;
    }
    wh_py_read_item(first, call->is_async ? "method" : "REQUEST_METHOD", call->method,
                    sizeof call->method);
    wh_py_read_item(first, call->is_async ? "path" : "PATH_INFO", call->path, sizeof call->path);
    if (!*call->path)
        memcpy(call->path, "/", sizeof "/");
    size_t length = strlen(call->method);
    if (length == sizeof call->method - 1 ||
        strspn(call->method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < length)
        memcpy(call->method, "*", sizeof "*");
    return length;
}

void wh_py_release_stray_scopes(void)
{
    if (wh_py.PyInterpreterState_Get() != wh_py.PyInterpreterState_Main())
        return;
    for (PyObject *stray; (stray = wh_requests_take_stray_scope());)
        wh_py.Py_DecRef(stray);
}

/* A router leaves its route in the scope, which no frame of the task that responds may have. */
static void await_answer(struct wh_request_ref request, PyObject *responder, PyObject *scope)
{
    wh_py_watch_sockets();
    wh_py.Py_IncRef(scope);
    if (!wh_request_await_answer(request, wh_py_claim(responder), scope))
        wh_py.Py_DecRef(scope);
    wh_py_release_stray_scopes();
}

struct wh_py_application_call wh_py_application_called(struct wh_live_thread *self,
                                                       const PyObject *code,
                                                       PyObject *const *arguments, size_t count)
{
    struct wh_application_call call;
    for (size_t first = 0; first + 2 <= wh_min(count, WH_PY_MOST_ARGUMENTS); first++) {
        if (!recognise(arguments + first, count - first, &call))
            continue;
        /* The scout may have missed the outermost call, of which this is only a part. */
        if (!call.is_async && wh_py_claim_callers(arguments[first]))
            return (struct wh_py_application_call){.is_one = true};
        call.code = code;
        call.responder = call.closer = (struct wh_callee){0};
        call.scope = NULL;
        call.arrival_ns = wh_py_arrival(self, arguments[first], call.is_async);
        struct wh_request_ref request = wh_request_begin_call(self, &call);
        if (request.id)
            await_answer(request, arguments[first + 1 + call.is_async],
                         call.is_async ? arguments[first] : NULL);
        return (struct wh_py_application_call){true, call.is_async, request};
    }
    return (struct wh_py_application_call){0};
}

void wh_py_application_returned(struct wh_py_application_call call, PyObject *body)
{
    if (call.is_async && body)
        return;
    struct wh_callee closer = body ? wh_py_claim_close(body) : (struct wh_callee){0};
    if (closer.object)
        wh_request_await_close(call.request, closer);
    else
        wh_request_end(call.request);
    wh_py_release_stray_scopes();
}

bool wh_py_responds(struct wh_live_thread *self, struct wh_callee callee, PyObject *first_argument)
{
    struct wh_application_call call;
    struct wh_request_ref request = wh_request_answered_by(self, callee, &call);
    if (!request.id)
        return false;
    char type[32] = "", route[WH_PATH_SIZE];
    if (call.is_async && wh_py_is(first_argument, WH_PY_IS_DICT))
        wh_py_read_item(first_argument, "type", type, sizeof type);
    if (!call.is_async || strcmp(type, "http.response.start") == 0) {
        WH_OWNED *scope = call.scope ? wh_request_take_scope(request) : NULL;
        if (wh_py_find_route(scope, &call, route))
            wh_request_route(request, route);
    }
    if (strcmp(type, "http.response.body") == 0 &&
        item(first_argument, "more_body") != wh_py._Py_TrueStruct)
        wh_request_end_by(self, request);
    return true;
}
