#include "tracer/cpython/items.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/loan.h"
#include "tracer/state/queue.h"
#include "tracer/state/requests/stamps.h"
#include "tracer/state/stack.h"
#include "tracer/state/usage.h"

/* Where a mere consumer got its item matters little, so only a few of those stacks are taken. */
enum {
    MOST_CONSUMER_STACKS = 32
};

WH_OUT_OF_LINE static uint32_t stack_of_call(struct wh_live_thread *self, int probe_frames)
{
    uint32_t stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    for (const struct wh_frame *frame; probe_frames-- > 0 && (frame = wh_frame(stack));)
        stack = frame->caller;
    return wh_frame(stack) ? stack : 0;
}

void wh_py_count_puts(struct wh_live_thread *self, struct wh_instance *instance, uint64_t items,
                      bool is_telling, int probe_frames)
{
    struct wh_live_usage *usage = wh_usage(self->acting, instance->resource, WH_OP_PUT);
    usage->acquisitions += items;
    /* At each doubling, so that the line of most items outlasts that of the first. */
    bool is_due = !(usage->acquisitions & (usage->acquisitions - 1)) || !usage->giving_stack;
    if (WH_UNLIKELY(is_due) && (is_telling || !usage->giving_stack) && wh_recording())
        WH_STORE(usage->giving_stack, stack_of_call(self, probe_frames));
}

void wh_py_item_put(struct wh_live_thread *self, struct wh_instance *instance, const PyObject *item,
                    bool fifo, int probe_frames)
{
    uint64_t now = wh_now();
    wh_py_count_puts(self, instance, 1, item != wh_py._Py_NoneStruct, probe_frames);
    wh_queue_put(instance, fifo, now);
    if (wh_instance_has(instance, WH_MAY_LEND))
        wh_loan_return(self->acting, instance, item, now);
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)))
        wh_stamp_put(self, instance, (uintptr_t)item, now);
}

WH_OUT_OF_LINE static void take_up(struct wh_live_thread *self, struct wh_instance *instance,
                                   const PyObject *item, uint64_t now)
{
    wh_stamp_got(self, instance, (uintptr_t)item, now);
    if (wh_instance_has(instance, WH_HAS_WORKERS))
        wh_py_job_got(self, (PyObject *)item);
}

void wh_py_item_got(struct wh_live_thread *self, struct wh_instance *instance, const PyObject *item,
                    int probe_frames)
{
    uint64_t now = wh_now();
    struct wh_live_usage *usage = wh_usage(self->acting, instance->resource, WH_OP_GET);
    usage->acquisitions++;
    wh_queue_got(instance, now);
    if (WH_UNLIKELY(WH_LOAD(wh_wants_requests)))
        take_up(self, instance, item, now);
    bool is_rationed = usage->stacks_taken >= MOST_CONSUMER_STACKS;
    usage->stacks_taken += !is_rationed;
    uint32_t stack =
        is_rationed && !instance->resource->lends ? 0 : stack_of_call(self, probe_frames);
    /* A pool may keep None in the place of an item that it has yet to make. */
    wh_loan_take(self->acting, instance, usage, stack, item == wh_py._Py_NoneStruct ? NULL : item,
                 now);
}
