/*
 * A wrapper cannot know whether its call will block. It announces what the wait would be for, and
 * the libc hooks start that wait if the call does.
 */
#pragma once

#include "tracer/cpython/wrap.h"

/* Notes the thread's state, which a safe point knows for sure, and returns it. */
static inline const void *wh_py_thread_state(struct wh_live_thread *self)
{
    const void *state = wh_py.PyThreadState_Get();
    WH_STORE(self->python.state, state);
    return state;
}

struct wh_py_outcome {
    PyObject *result;
    bool waited;
    uint64_t now; /* when the wait ended */
};

/* Ends the wait, and returns when. It gave up if it raised or returned False. */
uint64_t wh_py_end_intent(struct wh_live_thread *self, const PyObject *result);
/* For a signal handler that runs inside another wrapped call. */
struct wh_py_outcome wh_py_proceed_nested(struct wh_live_thread *self,
                                          const struct wh_py_call *call, struct wh_awaited awaited);

/* Makes the call. Inline, so that `awaited` is built in place. */
__attribute__((always_inline)) static inline struct wh_py_outcome
wh_py_proceed_awaiting(struct wh_live_thread *self, const struct wh_py_call *call,
                       struct wh_awaited awaited)
{
    if (WH_UNLIKELY(self->actor.intent.is_on))
        return wh_py_proceed_nested(self, call, awaited);
    /* One by one: a whole copy would load wide what was just stored narrow, and stall. */
    struct wh_awaited *intent = &self->actor.intent.awaited;
    intent->resource = awaited.resource;
    intent->instance = awaited.instance;
    intent->joined = awaited.joined;
    intent->stack = awaited.stack;
    intent->op = awaited.op;
    intent->state = awaited.state;
    intent->blames = awaited.blames;
    intent->timed = awaited.timed;
    intent->crosses_processes = awaited.crosses_processes;
    self->actor.intent.waited = false;
    self->actor.intent.is_on = true;
    PyObject *result = wh_py_proceed(call);
    self->actor.intent.is_on = false;
    if (WH_LIKELY(!self->actor.intent.waited))
        return (struct wh_py_outcome){.result = result};
    return (struct wh_py_outcome){result, true, wh_py_end_intent(self, result)};
}
