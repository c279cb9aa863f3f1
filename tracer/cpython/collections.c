/* Garbage collections, seen through one entry in gc.callbacks. */
#include "tracer/base/clock.h"
#include "tracer/cpython/intent.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/batch.h"
#include "tracer/state/gil.h"
#include "tracer/state/lifetime.h"

/* So that the wait before, during and after a collection is each charged to its own cause. */
static void settle(struct wh_live_thread *self, uint64_t now)
{
    if (self->gil.is_held && WH_LOAD(self->gil.hold.instance->waiters.count))
        wh_gil_settle(self->gil.hold.instance, self, now);
}

static void begin(struct wh_live_thread *self, uint64_t now)
{
    settle(self, now);
    self->collection.start_ns = now;
    self->collection.stack = wh_py_own_stack(wh_py_thread_state(self), WH_SHORT_STACK);
    WH_STORE(self->collection.is_on, true);
}

static void end(struct wh_live_thread *self, uint32_t generation, uint64_t now)
{
    settle(self, now);
    WH_STORE(self->collection.is_on, false);
    uint64_t duration = wh_since(self->collection.start_ns, now);
    wh_tally(&(struct wh_tally_key){.type = WH_EVENT_gc_tally,
                                    .thread = self->actor.id,
                                    .other = generation},
             1, duration);
    if (duration >= WH_MILLISECOND)
        wh_batch_add_example(&(struct wh_event){
            .type = WH_EVENT_gc,
            .gc = {.thread = self->actor.id,
                   .generation = generation,
                   .start_ns = self->collection.start_ns,
                   .duration_ns = duration,
                   .stack = self->collection.stack},
        });
}

static PyObject *on_collection(PyObject *unused, void *arguments, void *b, void *c, void *d)
{
    (void)unused, (void)b, (void)c, (void)d;
    struct wh_live_thread *self = wh_current();
    PyObject **items = wh_py_tuple_items(arguments);
    if (self && wh_py_tuple_size(arguments) == 2 && wh_py_is(items[1], WH_PY_IS_DICT)) {
        if (self->collection.is_on)
            end(self, wh_py_integer(wh_py.PyDict_GetItemString(items[1], "generation")), wh_now());
        if (wh_recording() && wh_py_text_is(items[0], "start"))
            begin(self, wh_now());
    }
    wh_py.Py_IncRef(wh_py._Py_NoneStruct);
    return wh_py._Py_NoneStruct;
}

static struct wh_py_method_definition callback = {"whoheld", on_collection, WH_PY_VARARGS, NULL};

static bool has_callback(PyObject *callbacks)
{
    WH_OWNED *all = callbacks ? wh_py_quietly(wh_py.PySequence_Tuple(callbacks)) : NULL;
    for (size_t i = 0; all && i < wh_py_tuple_size(all); i++) {
        const PyObject *one = wh_py_tuple_items(all)[i];
        if (wh_py_type(one) == wh_py.PyCFunction_Type &&
            WH_PY_FIELD(void *, one, function_definition) == &callback)
            return true;
    }
    return false;
}

bool wh_py_watch_collections(void)
{
    PyObject *modules = wh_py.PyImport_GetModuleDict();
    bool was_imported = wh_py.PyDict_GetItemString(modules, "gc");
    WH_OWNED *gc = wh_py_quietly(wh_py.PyImport_ImportModule("gc"));
    PyObject *callbacks = wh_py_module_member(gc, "callbacks");
    WH_OWNED *function = wh_py_quietly(wh_py.PyCMethod_New(&callback, NULL, NULL, NULL));
    bool is_new = !has_callback(callbacks);
    if (is_new && callbacks && function)
        wh_py.PyList_Append(callbacks, function);
    /* The list belongs to the interpreter, so the module can leave sys.modules as it was. */
    if (gc && !was_imported)
        wh_py.PyDict_DelItemString(modules, "gc");
    wh_py_clear_error();
    return is_new;
}
