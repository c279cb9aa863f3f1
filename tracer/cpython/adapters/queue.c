#include "tracer/cpython/adapters/queue.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/adapter.h"
#include "tracer/cpython/items.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/object.h"
#include "tracer/state/queue.h"

enum {
    PROBE_FRAMES = 2 /* notify() and _is_owned() */
};

/* The code of Queue.put and Queue.get. A reference keeps their addresses from being reused. */
static const PyObject *put_code;
static const PyObject *get_code;
static const PyObject *notify_code;

/* Subclasses change the order by overriding _get(). */
WH_COLD static void find_order(struct wh_instance *instance, struct wh_py_frame put)
{
    WH_OWNED *queue = wh_py_self(put);
    WH_OWNED *name = wh_py_quietly(wh_py.PyUnicode_InternFromString("_get"));
    PyObject *base = wh_py.PyDict_GetItemString(wh_py_globals(put), "Queue");
    instance->knows_order = true;
    instance->fifo =
        queue && name && wh_py_is(base, WH_PY_IS_TYPE) &&
        wh_py._PyType_Lookup(wh_py_type(queue), name) == wh_py._PyType_Lookup(base, name);
}

/* `item` is get()'s last variable and put()'s first argument. */
static void count(struct wh_live_thread *self, struct wh_instance *instance,
                  struct wh_py_frame frame, bool is_get)
{
    size_t locals = wh_py_tuple_size(WH_PY_FIELD(PyObject *, frame.code, code_local_names));
    if (is_get) {
        wh_py_item_got(self, instance, locals ? wh_py_known_local(frame, locals - 1) : NULL,
                       PROBE_FRAMES);
        return;
    }
    if (WH_UNLIKELY(!instance->knows_order))
        find_order(instance, frame);
    wh_py_item_put(self, instance, locals > 1 ? wh_py_known_local(frame, 1) : NULL, instance->fifo,
                   PROBE_FRAMES);
}

static void remember(const PyObject **known, const PyObject *code)
{
    const PyObject *none = NULL;
    if (WH_REPLACE(*known, &none, code))
        wh_py.Py_IncRef((PyObject *)code);
}

/*
 * Queue.put() and get() call notify() exactly when an item has moved, and notify() tries the
 * queue's mutex to check that it is held.
 */
static void probed(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks)
{
    if (!(marks & (WH_UNDER_GET | WH_UNDER_PUT)))
        return;
    if (!(marks & WH_UNDER_NOTIFY)) {
        if (marks & WH_UNDER_GET)
            wh_queue_is_empty(instance, wh_now()); /* get() is about to wait */
        return;
    }
    struct wh_py_frame notify = wh_py_caller(wh_py_innermost());
    struct wh_py_frame frame = wh_py_caller(notify);
    bool is_get = wh_py_function_is(frame, "get");
    if (!wh_py_globals(frame) || (!is_get && !wh_py_function_is(frame, "put")))
        return;
    remember(&notify_code, notify.code);
    remember(is_get ? &get_code : &put_code, frame.code);
    count(self, instance, frame, is_get);
}

static struct wh_py_frame raw_caller(const void *address)
{
    address = address ? wh_py_previous_frame(NULL, address) : NULL;
    return (struct wh_py_frame){
        address, address ? wh_py_untag(WH_PY_FIELD(char *, address, frame_code)) : NULL};
}

WH_HOT bool wh_py_queue_probed_again(struct wh_live_thread *self, struct wh_instance *instance)
{
    struct wh_py_frame notify = raw_caller(wh_py_top_frame(NULL, wh_py.PyThreadState_Get()));
    struct wh_py_frame frame = raw_caller(notify.address);
    if (!frame.code || notify.code != notify_code ||
        (frame.code != get_code && frame.code != put_code))
        return false;
    count(self, instance, frame, frame.code == get_code);
    return true;
}

static bool only_tries(struct wh_live_thread *self, struct wh_instance *instance,
                       const struct wh_py_call *call)
{
    (void)call;
    return wh_py_queue_probed_again(self, instance);
}

static void describe(struct wh_resource_event *definition, struct wh_py_frame init, PyObject *queue)
{
    (void)init;
    definition->capacity = wh_py_as_capacity(wh_py_integer_attribute(queue, "maxsize"));
}

static void made(struct wh_live_thread *self, struct wh_instance *instance, uint32_t marks)
{
    (void)self, (void)marks;
    instance->is_quiet = true;
}

static void describe_wait(struct wh_awaited *awaited, uint32_t marks)
{
    awaited->op = !wh_py_moves_item(marks) ? WH_OP_JOIN
                  : marks & WH_UNDER_GET   ? WH_OP_GET
                                           : WH_OP_PUT;
    if (awaited->op != WH_OP_JOIN)
        awaited->state = WH_QUEUE_WAIT;
}

const struct wh_py_adapter wh_py_queue_adapter = {"Queue",          .describe = describe,
                                                  .made = made,     .describe_wait = describe_wait,
                                                  .probed = probed, .only_tries = only_tries};
