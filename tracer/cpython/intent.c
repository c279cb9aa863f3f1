#include "tracer/cpython/intent.h"

#include "tracer/base/clock.h"
#include "tracer/state/wait.h"

static inline struct wh_py_outcome proceed(struct wh_thread *self, const struct wh_py_call *call,
                                           const struct wh_awaited *awaited)
{
    self->intent = *awaited;
    self->intent_waited = false;
    self->intends = true;
    struct wh_py_outcome outcome = {.result = wh_py_proceed(call)};
    self->intends = false;
    outcome.waited = self->intent_waited;
    if (WH_UNLIKELY(outcome.waited)) {
        outcome.now = wh_now();
        bool refused = outcome.result == wh_py._Py_FalseStruct && awaited->op != WH_OP_GET;
        wh_wait_end(self, &self->wait, outcome.now, !outcome.result || refused);
    }
    return outcome;
}

/* A signal handler, run from inside another wrapped call, has come here. */
WH_COLD static struct wh_py_outcome proceed_nested(struct wh_thread *self,
                                                   const struct wh_py_call *call,
                                                   const struct wh_awaited *awaited)
{
    struct wh_awaited outer = self->intent;
    bool outer_waited = self->intent_waited;
    wh_wait_end(self, &self->wait, wh_now(), false);
    struct wh_py_outcome outcome = proceed(self, call, awaited);
    self->intent = outer;
    self->intent_waited = outer_waited;
    self->intends = true;
    return outcome;
}

struct wh_py_outcome wh_py_proceed_awaiting(struct wh_thread *self, const struct wh_py_call *call,
                                            const struct wh_awaited *awaited)
{
    return WH_UNLIKELY(self->intends) ? proceed_nested(self, call, awaited)
                                      : proceed(self, call, awaited);
}
