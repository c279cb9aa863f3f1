#include "tracer/cpython/items.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/usage.h"

/* Where a mere consumer got its item matters little, so only a few of those stacks are taken. */
enum {
    MOST_CONSUMER_STACKS = 32
};

/* The code of Queue.put and Queue.get. A reference keeps their addresses from being reused. */
static const PyObject *put_code;
static const PyObject *get_code;
static const PyObject *notify_code;

void wh_py_item_put(struct wh_live_thread *self, struct wh_lock *lock, const PyObject *item,
                    bool fifo)
{
    uint64_t now = wh_now();
    wh_usage(self, lock->resource, WH_OP_PUT)->acquisitions++;
    wh_queue_put(lock, fifo, now);
    if (wh_resource_kind(lock->resource) != WH_KIND_EXECUTOR)
        wh_loan_return(self, lock, item, now);
}

WH_OUT_OF_LINE static uint32_t stack_of_get(struct wh_live_thread *self, const struct wh_lock *lock)
{
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    int probe_frames = wh_resource_kind(lock->resource) == WH_KIND_QUEUE ? 2 : 0;
    for (const struct wh_frame *frame; probe_frames-- > 0 && (frame = wh_frame(stack));)
        stack = frame->caller;
    return wh_frame(stack) ? stack : 0;
}

void wh_py_item_got(struct wh_live_thread *self, struct wh_lock *lock, const PyObject *item)
{
    uint64_t now = wh_now();
    struct wh_live_usage *usage = wh_usage(self, lock->resource, WH_OP_GET);
    usage->acquisitions++;
    wh_queue_got(lock, now);
    bool is_rationed = usage->stacks_taken >= MOST_CONSUMER_STACKS;
    usage->stacks_taken += !is_rationed;
    uint32_t stack = is_rationed && !lock->resource->lends ? 0 : stack_of_get(self, lock);
    wh_loan_take(self, lock, usage, stack, item, now);
}

/* Subclasses change the order by overriding _get(). */
WH_COLD static void find_order(struct wh_lock *lock, struct wh_py_frame put)
{
    WH_OWNED *queue = wh_py_self(put);
    WH_OWNED *name = wh_py_quietly(wh_py.PyUnicode_InternFromString("_get"));
    PyObject *base = wh_py.PyDict_GetItemString(wh_py_globals(put), "Queue");
    lock->knows_order = true;
    lock->fifo = queue && name && wh_py_is(base, WH_PY_IS_TYPE) &&
                 wh_py._PyType_Lookup(wh_py_type(queue), name) == wh_py._PyType_Lookup(base, name);
}

/* `item` is get()'s last variable and put()'s first argument. */
static void count(struct wh_live_thread *self, struct wh_lock *lock, struct wh_py_frame frame,
                  bool is_get)
{
    if (is_get) {
        size_t locals = wh_py_tuple_size(WH_PY_FIELD(PyObject *, frame.code, code_local_names));
        wh_py_item_got(self, lock, wh_py_local(frame, locals - 1));
        return;
    }
    if (WH_UNLIKELY(!lock->knows_order))
        find_order(lock, frame);
    wh_py_item_put(self, lock, wh_py_local(frame, 1), lock->fifo);
}

static void remember(const PyObject **known, const PyObject *code)
{
    const PyObject *none = NULL;
    if (WH_REPLACE(*known, &none, code))
        wh_py.Py_IncRef((PyObject *)code);
}

void wh_py_queue_probed(struct wh_live_thread *self, struct wh_lock *lock, uint32_t marks)
{
    if (wh_resource_kind(lock->resource) != WH_KIND_QUEUE ||
        !(marks & (WH_UNDER_GET | WH_UNDER_PUT)))
        return;
    if (!(marks & WH_UNDER_NOTIFY)) {
        if (marks & WH_UNDER_GET)
            wh_queue_is_empty(lock, wh_now()); /* get() is about to wait */
        return;
    }
    struct wh_py_frame notify = wh_py_caller(wh_py_innermost());
    struct wh_py_frame frame = wh_py_caller(notify);
    bool is_get = wh_py_function_is(frame, "get");
    if (!wh_py_globals(frame) || (!is_get && !wh_py_function_is(frame, "put")))
        return;
    remember(&notify_code, notify.code);
    remember(is_get ? &get_code : &put_code, frame.code);
    count(self, lock, frame, is_get);
}

static struct wh_py_frame raw_caller(const void *address)
{
    address = address ? wh_py_previous_frame(NULL, address) : NULL;
    return (struct wh_py_frame){
        address, address ? wh_py_untag(WH_PY_FIELD(char *, address, frame_code)) : NULL};
}

WH_HOT bool wh_py_queue_probed_again(struct wh_live_thread *self, struct wh_lock *lock)
{
    struct wh_py_frame notify = raw_caller(wh_py_top_frame(NULL, wh_py.PyThreadState_Get()));
    struct wh_py_frame frame = raw_caller(notify.address);
    if (!frame.code || notify.code != notify_code ||
        (frame.code != get_code && frame.code != put_code))
        return false;
    count(self, lock, frame, frame.code == get_code);
    return true;
}
