/* Which socket a request came on: the one just read, or else the one from its client. */
#include "tracer/base/clock.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/state/requests/connections.h"

#include <netinet/in.h>
#include <stdlib.h>

static PyObject *receive(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *result = wh_py_proceed(call);
    /* The descriptor is its first member. */
    if (result && WH_LOAD(wh_wants_requests) && wh_current_if_known() == self)
        wh_requests_note_reading(self, *(int *)WH_PY_AT(call->object, object_size));
    return result;
}

void wh_py_watch_sockets(void)
{
    static bool is_watching;
    PyObject *module = WH_LOAD(is_watching)
                           ? NULL
                           : wh_py.PyDict_GetItemString(wh_py.PyImport_GetModuleDict(), "_socket");
    PyObject *type = wh_py_module_member(module, "socket");
    if (wh_py_is(type, WH_PY_IS_TYPE) &&
        strcmp(WH_PY_FIELD(const char *, type, type_name), "_socket.socket") == 0)
        wh_py_wrap_methods(type, "recv recv_into", receive);
    WH_STORE(is_watching, true);
}

static int socket_of(PyObject *first, bool is_async)
{
    char host[INET6_ADDRSTRLEN] = "", port[8];
    if (!is_async) {
        wh_py_read_item(first, "REMOTE_ADDR", host, sizeof host);
        wh_py_read_item(first, "REMOTE_PORT", port, sizeof port);
        return wh_connection_from(host, strtol(port, NULL, 10));
    }
    PyObject *client = wh_py.PyDict_GetItemString(first, "client");
    if (!wh_py_is(client, WH_PY_IS_TUPLE) || wh_py_tuple_size(client) != 2 ||
        !wh_py_is(wh_py_tuple_items(client)[0], WH_PY_IS_TEXT) ||
        !wh_py_read_text(NULL, wh_py_tuple_items(client)[0], host, sizeof host))
        return -1;
    return wh_connection_from(host, wh_py_integer(wh_py_tuple_items(client)[1]));
}

uint64_t wh_py_arrival(struct wh_live_thread *self, PyObject *first, bool is_async)
{
    WH_KEEP_ERRNO;
    struct wh_socket_reading reading = wh_requests_take_reading(self);
    if (!reading.at_ns)
        return wh_connection_arrival(socket_of(first, is_async), wh_now());
    return wh_connection_arrival(reading.socket, reading.at_ns)
               ?: reading.is_inherited ? reading.at_ns
                                       : 0;
}
