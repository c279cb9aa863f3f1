#include "outside/python/classes.h"

#include "outside/known.h"
#include "tracer/cpython/object.h"

enum {
    MOST_BASES = 24
};

static const struct {
    const char *name;
    enum wh_far_class class;
} classes[] = {
    {"builtin_function_or_method", WH_FAR_BUILTIN},
    {"cell", WH_FAR_CELL},
    {"code", WH_FAR_CODE},
    {"_contextvars.Context", WH_FAR_CONTEXT},
    {"Context", WH_FAR_CONTEXT},
    {"collections.deque", WH_FAR_DEQUE},
    {"dict", WH_FAR_DICT},
    {"function", WH_FAR_FUNCTION},
    {"generator", WH_FAR_GENERATOR},
    {"coroutine", WH_FAR_GENERATOR},
    {"async_generator", WH_FAR_GENERATOR},
    {"coroutine_wrapper", WH_FAR_GENERATOR_WRAPPER},
    {"async_generator_asend", WH_FAR_GENERATOR_WRAPPER},
    {"async_generator_athrow", WH_FAR_GENERATOR_WRAPPER},
    {"list", WH_FAR_LIST},
    {"method", WH_FAR_METHOD},
    {"method_descriptor", WH_FAR_METHOD_DESCRIPTOR},
    {"module", WH_FAR_MODULE},
    {"NoneType", WH_FAR_NONE},
    {"set", WH_FAR_SET},
    {"tuple", WH_FAR_TUPLE},
    {"type", WH_FAR_TYPE},
    {"weakref", WH_FAR_WEAK_REFERENCE},
    {"weakref.ReferenceType", WH_FAR_WEAK_REFERENCE},
    {"contextlib._BaseExitStack", WH_FAR_EXIT_STACK},
    {"contextlib._GeneratorContextManagerBase", WH_FAR_GENERATOR_MANAGER},
    {"_io.FileIO", WH_FAR_RAW_FILE},
    {"_io.TextIOWrapper", WH_FAR_TEXT_FILE},
    {"_io.BufferedReader", WH_FAR_BUFFERED_FILE},
    {"_io.BufferedWriter", WH_FAR_BUFFERED_FILE},
    {"_io.BufferedRandom", WH_FAR_BUFFERED_FILE},
    {"_thread.lock", WH_FAR_LOCK},
    {"_thread.RLock", WH_FAR_RLOCK},
    {"threading._RLock", WH_FAR_PYTHON_RLOCK},
    {"_queue.SimpleQueue", WH_FAR_SIMPLE_QUEUE},
    {"threading.Condition", WH_FAR_CONDITION},
    {"threading.Event", WH_FAR_EVENT},
    {"threading.Semaphore", WH_FAR_SEMAPHORE},
    {"threading.Barrier", WH_FAR_BARRIER},
    {"queue.Queue", WH_FAR_QUEUE},
    {"concurrent.futures._base.Future", WH_FAR_FUTURE},
    {"_thread._ThreadHandle", WH_FAR_THREAD_HANDLE},
    {"_frozen_importlib._ModuleLock", WH_FAR_IMPORT_LOCK},
    {"importlib._bootstrap._ModuleLock", WH_FAR_IMPORT_LOCK},
    {"_multiprocessing.SemLock", WH_FAR_SEMLOCK},
    {"multiprocessing.synchronize.SemLock", WH_FAR_SEMLOCK_WRAPPER},
    {"multiprocessing.synchronize.Condition", WH_FAR_PROCESS_CONDITION},
    {"_asyncio.Task", WH_FAR_TASK},
    {"asyncio.tasks.Task", WH_FAR_TASK},
    {"_asyncio.Future", WH_FAR_TASK_FUTURE},
    {"asyncio.futures.Future", WH_FAR_TASK_FUTURE},
    {"asyncio.locks.Lock", WH_FAR_TASK_LOCK},
    {"asyncio.locks.Semaphore", WH_FAR_TASK_SEMAPHORE},
    {"asyncio.locks.Condition", WH_FAR_TASK_CONDITION},
    {"asyncio.locks.Event", WH_FAR_TASK_EVENT},
    {"asyncio.queues.Queue", WH_FAR_TASK_QUEUE},
    {"asyncio.taskgroups.TaskGroup", WH_FAR_TASK_GROUP},
    {"asyncio.timeouts.Timeout", WH_FAR_TIMEOUT},
};

struct known_type {
    const char *name_address; /* another class at the same address has another */
    enum wh_far_class class;
};

/* No header has this. It is what follows the object's own. */
struct deque_body {
    size_t count;
    const char *first_block, *last_block;
    size_t first_index;
};

static enum wh_far_class own_class(const PyObject *type)
{
    char name[128], module[64] = "";
    wh_far_string(WH_FAR_FIELD(char *, type, type_name), name, sizeof name);
    /* A class statement leaves the module out of the name. */
    if (!strchr(name, '.') && wh_far_is_heap_type(type)) {
        struct wh_far_items members = wh_far_members(type);
        wh_py_read_text(wh_far_window, wh_far_find(members, "__module__"), module, sizeof module);
    }
    g_autofree char *whole = g_strconcat(module, *module ? "." : "", name, NULL);
    for (size_t i = 0; i < WH_LENGTH(classes); i++)
        if (strcmp(whole, classes[i].name) == 0)
            return classes[i].class;
    return WH_FAR_OTHER;
}

enum wh_far_class wh_far_class(const PyObject *object)
{
    const PyObject *type = wh_far_type(object);
    const char *name_address = WH_FAR_FIELD(char *, type, type_name);
    const struct known_type *known = g_hash_table_lookup(wh_known->types, type);
    if (known && known->name_address == name_address)
        return known->class;
    if (!name_address || !wh_far_has_flag(type, WH_PY_IS_TYPE) ||
        !wh_far_has_flag(wh_far_type(type), WH_PY_IS_TYPE))
        return WH_FAR_NO_OBJECT;

    struct known_type found = {name_address, WH_FAR_OTHER};
    const PyObject *base = type;
    for (int left = MOST_BASES; base && left && found.class == WH_FAR_OTHER; left--) {
        found.class = own_class(base);
        base = WH_FAR_FIELD(PyObject *, base, type_base);
    }
    g_hash_table_insert(wh_known->types, (void *)type, g_memdup2(&found, sizeof found));
    return found.class;
}

const PyObject *const *wh_far_field_of_class(const PyObject *object, enum wh_far_class class)
{
    const PyObject *const *fields = (const PyObject *const *)object;
    size_t first = wh_py_layout.at.object_size / sizeof(void *);
    for (size_t i = wh_far_size(object) / sizeof(void *); i-- > first;)
        if (wh_far_class(WH_FAR(PyObject *, fields + i)) == class)
            return fields + i;
    return NULL;
}

const PyObject *wh_far_referent(const PyObject *reference)
{
    return wh_far_class(reference) == WH_FAR_WEAK_REFERENCE
               ? WH_FAR_FIELD(PyObject *, reference, weak_value)
               : NULL;
}

const PyObject *wh_far_bound_self(const PyObject *method)
{
    enum wh_far_class class = wh_far_class(method);
    return class == WH_FAR_BUILTIN  ? WH_FAR_FIELD(PyObject *, method, builtin_self)
           : class == WH_FAR_METHOD ? WH_FAR_FIELD(PyObject *, method, method_self)
                                    : NULL;
}

struct wh_far_items wh_far_elements(const PyObject *container)
{
    struct wh_far_items items = {.count = WH_FAR_FIELD(size_t, container, object_size),
                                 .value_stride = sizeof(void *)};
    struct deque_body deque = {0};
    switch (wh_far_class(container)) {
    case WH_FAR_TUPLE:
        items.values = WH_PY_AT(container, tuple_items);
        return items;
    case WH_FAR_LIST:
        items.values = WH_FAR_FIELD(char *, container, list_items);
        return items;
    case WH_FAR_DEQUE:
        wh_far_read(wh_far_body(container), &deque, sizeof deque);
        items.values =
            deque.first_block + (1 + deque.first_index % WH_DEQUE_BLOCK) * sizeof(void *);
        items.left_in_block = WH_DEQUE_BLOCK - deque.first_index % WH_DEQUE_BLOCK;
        return items;
    case WH_FAR_SET:
        items.count = WH_FAR_FIELD(size_t, container, set_mask) + 1;
        items.values = WH_FAR_FIELD(char *, container, set_table);
        items.value_stride = 2UL * sizeof(void *);
        return items;
    default:
        return wh_far_entries(container);
    }
}
