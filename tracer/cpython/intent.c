#include "tracer/cpython/intent.h"

#include "tracer/base/clock.h"
#include "tracer/state/wait.h"

WH_OUT_OF_LINE uint64_t wh_py_end_intent(struct wh_live_thread *self, const PyObject *result)
{
    uint64_t now = wh_now();
    /* What a get returns is its item, except where it is a semaphore's acquire(). */
    const struct wh_awaited *awaited = &self->actor.intent.awaited;
    bool refused =
        result == wh_py._Py_FalseStruct && (awaited->op != WH_OP_GET || awaited->crosses_processes);
    if (WH_UNLIKELY(self->actor.intent.pause.wait_start_ns))
        wh_intent_block(&self->actor, now); /* only to end it */
    wh_wait_end(&self->actor, &self->actor.wait, now, !result || refused);
    return now;
}

// NOLINTNEXTLINE(misc-no-recursion): once, with `intends` cleared
WH_COLD struct wh_py_outcome wh_py_proceed_nested(struct wh_live_thread *self,
                                                  const struct wh_py_call *call,
                                                  struct wh_awaited awaited)
{
    struct wh_awaited outer = self->actor.intent.awaited;
    bool outer_waited = self->actor.intent.waited;
    wh_wait_end(&self->actor, &self->actor.wait, wh_now(), false);
    struct wh_pause outer_pause = self->actor.intent.pause;
    self->actor.intent.pause.wait_start_ns = 0;
    self->actor.intent.is_on = false;
    WH_ADD(outer.resource->suspended_calls, 1);
    struct wh_py_outcome outcome = wh_py_proceed_awaiting(self, call, awaited);
    self->actor.intent.awaited = outer;
    wh_aged_keep(outer.resource);
    WH_ADD(outer.resource->suspended_calls, -1);
    self->actor.intent.pause = outer_pause;
    self->actor.intent.waited = outer_waited;
    self->actor.intent.is_on = true;
    return outcome;
}
