/* threading.Event, and Barrier, which needs no more than its name. */
#include "tracer/cpython/adapter.h"
#include "tracer/cpython/marks.h"

static void describe(struct wh_resource_event *definition, struct wh_py_frame init, PyObject *event)
{
    (void)event;
    /* concurrent.futures.wait() and as_completed() sleep on one. */
    if (wh_py_module_is(wh_py_caller(init), "concurrent.futures._base"))
        definition->kind = WH_KIND_FUTURE;
}

static void describe_wait(struct wh_awaited *awaited, uint32_t marks)
{
    if (marks & WH_UNDER_START)
        awaited->op = WH_OP_START;
}

const struct wh_py_adapter wh_py_event_adapter = {"Event", .describe = describe,
                                                  .describe_wait = describe_wait};
const struct wh_py_adapter wh_py_barrier_adapter = {.class_name = "Barrier"};
