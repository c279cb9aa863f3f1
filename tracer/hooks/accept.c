/* accept, which tells the recorder of a listener at which a busy thread is never seen to wait. */
#include "tracer/base/libc.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/state/requests/connections.h"
#include "tracer/state/thread.h"

static void note(int listener)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (self) {
        WH_STORE(self->accepts_at, (uint32_t)listener + 1);
        WH_STORE(self->accepts, self->accepts + 1);
    }
}

static int accepted(int socket)
{
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)) && socket >= 0 && wh_current_if_known()) {
        wh_connection_accepted(socket);
        wh_py_scout_connection();
    }
    return socket;
}

WH_EXPORT int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict length)
{
    note(listener);
    return accepted(WH_REAL(accept)(listener, address, length));
}

WH_EXPORT int accept4(int listener, __SOCKADDR_ARG address, socklen_t *restrict length, int flags)
{
    note(listener);
    return accepted(WH_REAL(accept4)(listener, address, length, flags));
}
