/* _queue.SimpleQueue, on which ThreadPoolExecutor is built. */
#include "tracer/cpython/adapters/simple_queue.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/creation.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/items.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/names.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/instance.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/requests/serving.h"

static struct wh_instance *find(struct wh_live_thread *self, PyObject *object)
{
    struct wh_instance *instance = wh_instance_find(&self->actor, object, WH_BY_OBJECT);
    return instance ? instance : wh_py_register(self, object, WH_KIND_SIMPLE_QUEUE, true);
}

static bool is_executor(const struct wh_instance *instance)
{
    return wh_instance_has(instance, WH_HAS_WORKERS);
}

/* An executor wakes its workers with None, which is no task. */
static bool is_item(const struct wh_instance *instance, const PyObject *item)
{
    return item != wh_py._Py_NoneStruct || !is_executor(instance);
}

void wh_py_put_item(struct wh_live_thread *self, struct wh_instance *queue, const PyObject *item,
                    bool fifo)
{
    if (is_item(queue, item))
        wh_py_item_put(self, queue, item, fifo, 0);
}

static PyObject *put(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_instance *instance = find(self, call->object);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    /* Counted first, or a free-threaded consumer could count the item out before it is in. */
    if (instance && (arguments.count || arguments.has_keywords) &&
        is_item(instance, arguments.items[0])) {
        wh_py_name_once(instance, call->object);
        wh_py_item_put(self, instance, arguments.items[0], true, 0);
    }
    return wh_py_proceed(call);
}

PyObject *wh_py_get_item(struct wh_live_thread *self, const struct wh_py_call *call)
{
    struct wh_instance *instance = find(self, call->object);
    if (instance && is_executor(instance))
        wh_loan_drop(self->acting, instance, wh_now());
    else if (instance)
        wh_py_name_once(instance, call->object);
    if (WH_UNLIKELY(WH_LOAD(wh_has_requests)) && instance)
        wh_requests_put_down(self, wh_resource_id(instance->resource));

    unsigned depth = instance && wh_queue_depth(instance) ? WH_SHORT_STACK : WH_FULL_STACK;
    struct wh_awaited awaited = {
        .resource = instance ? instance->resource : wh_resource_others(WH_KIND_SIMPLE_QUEUE),
        .instance = instance,
        .stack = wh_py_own_stack(wh_py_thread_state(self), depth),
        .op = WH_OP_GET,
        .state = WH_QUEUE_WAIT,
    };
    PyObject *item = wh_py_proceed_awaiting(self, call, awaited).result;
    if (item && instance && is_item(instance, item))
        wh_py_item_got(self, instance, item, 0);
    return item;
}

void wh_py_patch_queue_module(PyObject *module)
{
    PyObject *type = wh_py_module_member(module, "SimpleQueue");
    wh_py_watch_life(type, wh_py_new_simple_queue);
    wh_py_wrap_methods(type, "put put_nowait", put);
    wh_py_wrap_methods(type, "get get_nowait", wh_py_get_item);
}
