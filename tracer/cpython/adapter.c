#include "tracer/cpython/adapter.h"

#define EACH_ADAPTER(X)             \
    X(WH_KIND_QUEUE, queue)         \
    X(WH_KIND_EXECUTOR, executor)   \
    X(WH_KIND_EVENT, event)         \
    X(WH_KIND_SEMAPHORE, semaphore) \
    X(WH_KIND_BARRIER, barrier)     \
    X(WH_KIND_FUTURE, future)

#define DECLARE(kind, name) extern const struct wh_py_adapter wh_py_##name##_adapter;
EACH_ADAPTER(DECLARE)

#define ROW(kind, name) [kind] = &wh_py_##name##_adapter,

const struct wh_py_adapter *wh_py_adapter_of(enum wh_kind kind)
{
    static const struct wh_py_adapter *const adapters[WH_COUNT_OF(kind)] = {EACH_ADAPTER(ROW)};
    static const struct wh_py_adapter none;
    return adapters[kind] ?: &none;
}
