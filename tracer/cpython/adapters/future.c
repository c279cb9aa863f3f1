/* concurrent.futures' Future and ThreadPoolExecutor. */
#include "tracer/cpython/adapter.h"
#include "tracer/cpython/asyncio/asyncio.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/object.h"
#include "tracer/state/instance.h"

/* The instance of the executor whose submit() is running. */
static uint32_t submitting_executor(struct wh_live_thread *self)
{
    WH_EACH_PY_FRAME (frame, WH_LIBRARY_DEPTH) {
        if (!wh_py_function_is(frame, "submit"))
            continue;
        WH_OWNED *queue = wh_py_own_attribute(frame, "_work_queue");
        const struct wh_instance *instance =
            queue ? wh_instance_find(&self->actor, queue, WH_BY_OBJECT) : NULL;
        return instance ? instance->id : 0;
    }
    return 0;
}

static void made(struct wh_live_thread *self, struct wh_instance *future, uint32_t marks)
{
    if (marks & WH_UNDER_SUBMIT)
        future->executor = submitting_executor(self);
    else
        future->owner = wh_asyncio_promiser();
}

static void entered(struct wh_live_thread *self, struct wh_instance *future, uint32_t marks)
{
    /* A loop's thread does this for a task that has done the work. */
    if (marks & WH_UNDER_FUTURE_RUN && !future->owner)
        WH_STORE(future->owner, self->acting->id);
}

const struct wh_py_adapter wh_py_future_adapter = {"Future", .made = made, .entered = entered};

static void describe_executor(struct wh_resource_event *definition, struct wh_py_frame init,
                              PyObject *executor)
{
    (void)init;
    definition->capacity = wh_py_as_capacity(wh_py_integer_attribute(executor, "_max_workers"));
}

const struct wh_py_adapter wh_py_executor_adapter = {
    "ThreadPoolExecutor", .is_built_on_a_queue = true, .describe = describe_executor};
