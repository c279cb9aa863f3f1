#include "outside/python/executors.h"

#include "outside/python/classes.h"
#include "outside/python/locks.h"

static const char MODULE[] = "concurrent.futures.thread";

enum {
    MOST_QUEUED = 10000
};

struct wh_far_instance wh_far_executor_of(const struct wh_far_frame *frame)
{
    if (!wh_far_frame_is(frame, MODULE, "_worker"))
        return (struct wh_far_instance){0};
    /* The executor itself may be gone while its workers finish. */
    struct wh_far_instance executor =
        wh_far_instance_of(WH_KIND_EXECUTOR, wh_far_variable(frame, "work_queue"));
    const PyObject *object = wh_far_referent(wh_far_variable(frame, "executor_reference"));
    executor.wrapper = wh_far_class(object) == WH_FAR_OTHER ? object : NULL;
    executor.seen.type = "ThreadPoolExecutor";
    executor.seen.capacity = (uint32_t)wh_far_integer(wh_far_attribute(object, "_max_workers"));
    return executor;
}

void wh_claim_work(struct wh_far_actor *actor)
{
    const PyObject *promised = actor->seen.task ? wh_far_chained_future(actor->object) : NULL;
    if (promised) {
        struct wh_claim claim = {wh_far_instance_of(WH_KIND_FUTURE, promised),
                                 .basis = WH_BASIS_CALL};
        g_array_append_val(actor->claims, claim);
    }
    for (guint i = actor->frames->len; i-- > 1;) {
        const struct wh_far_frame *run = wh_far_frame(actor->frames, i - 1);
        struct wh_far_instance executor = wh_far_frame_is(run, MODULE, "run")
                                              ? wh_far_executor_of(wh_far_frame(actor->frames, i))
                                              : (struct wh_far_instance){0};
        if (!executor.seen.address)
            continue;
        const PyObject *future = wh_far_attribute(wh_far_self(run), "future");
        struct wh_claim claims[] = {
            {executor, .basis = WH_BASIS_CALL},
            {wh_far_instance_of(WH_KIND_FUTURE, future), .basis = WH_BASIS_CALL},
        };
        g_array_append_vals(actor->claims, claims, future ? 2 : 1);
        return;
    }
}

void wh_far_list_queued(const struct wh_far_instance *executor, GHashTable *futures, void *value)
{
    uint32_t depth;
    size_t left = MOST_QUEUED;
    WH_EACH_FAR (item, wh_far_simple_queue_items(executor->object, &depth)) {
        const PyObject *future = wh_far_attribute(item.value, "future");
        if (future)
            g_hash_table_insert(futures, (void *)future, value);
        if (!--left)
            return;
    }
}

/* Its first callback, which follows its loop, is then a closure over the other. */
const PyObject *wh_far_chained_future(const PyObject *future)
{
    const PyObject *callback = WH_FAR(PyObject *, wh_far_body(future) + sizeof(void *));
    if (wh_far_class(callback) != WH_FAR_FUNCTION)
        return NULL;
    const PyObject *code = WH_FAR_FIELD(PyObject *, callback, function_code);
    const PyObject *name = WH_FAR_FIELD(PyObject *, code, code_name);
    if (!wh_far_text_is(name, "_call_check_cancel") && !wh_far_text_is(name, "_call_set_state"))
        return NULL;
    WH_EACH_FAR (cell, wh_far_elements(WH_FAR_FIELD(PyObject *, callback, function_closure))) {
        const PyObject *value = WH_FAR_FIELD(PyObject *, cell.value, cell_value);
        if (wh_far_class(value) == WH_FAR_FUTURE)
            return value;
    }
    return NULL;
}
