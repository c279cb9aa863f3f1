#include "tracer/cpython/names.h"

#include "tracer/cpython/globals.h"
#include "tracer/cpython/marks.h"
#include "tracer/cpython/object.h"
#include "tracer/state/text.h"

#include <stdio.h>

/* Bounds on the search, which runs in the program's time. */
enum {
    MOST_FRAMES = 10,
    MOST_LOCALS = 16,
    MOST_NAMES = 48,
    ITEMS_A_STEP = 32,
    STEPS_FOR_GLOBALS = 4,
    MOST_STEPS = 1000, /* of about 200 ns */
    MOST_SEARCHES = 8,
    NAME_SIZE = 160,
};

struct search {
    PyObject *targets[2]; /* the lock itself, and the queue, condition or the like round it */
    char name[NAME_SIZE];
    /* A global or an attribute says which object it is; a local or a container does not. */
    bool is_firm;
    int local_rank;
    ssize_t steps_left;
    size_t earlier_globals;
};

static bool is_target(const struct search *search, const PyObject *object)
{
    return object && (object == search->targets[0] || object == search->targets[1]);
}

static bool afford(struct search *search, ssize_t steps)
{
    if (steps > search->steps_left)
        return false;
    search->steps_left -= steps;
    return true;
}

static bool contains_target(struct search *search, PyObject *object)
{
    PyObject *type = object ? wh_py_type(object) : NULL;
    bool is_dict = wh_py_is(object, WH_PY_IS_DICT);
    if (!is_dict && type != wh_py.PyList_Type && type != wh_py.PyTuple_Type)
        return false;
    ssize_t steps =
        1 + (is_dict ? wh_py.PyDict_Size(object) : wh_py.PyObject_Size(object)) / ITEMS_A_STEP;
    if (steps > MOST_STEPS / 4 || !afford(search, steps))
        return false;
    /* Copies, since another thread of a free-threaded build may be changing the original. */
    WH_OWNED *values = is_dict ? wh_py_quietly(wh_py.PyDict_Values(object)) : NULL;
    WH_OWNED *items = is_dict && !values
                          ? NULL
                          : wh_py_quietly(wh_py.PySequence_Tuple(is_dict ? values : object));
    for (size_t i = 0; items && i < wh_py_tuple_size(items); i++)
        if (is_target(search, wh_py_tuple_items(items)[i]))
            return true;
    return false;
}

static bool try_value(struct search *search, PyObject *value, const char *owner, PyObject *name,
                      bool is_local)
{
    bool is_itself = is_target(search, value);
    char text[NAME_SIZE / 2];
    if ((!is_itself && !contains_target(search, value)) ||
        !wh_py_read_text(NULL, name, text, sizeof text))
        return false;
    /* The outermost frame's name for it is the likeliest to be more than a parameter's. */
    int rank = !is_local ? 3 : is_itself ? 1 : 2;
    if (rank < search->local_rank || strcmp(text, "self") == 0)
        return false;
    search->local_rank = rank;
    search->is_firm = is_itself && !is_local;
    (void)snprintf(search->name, sizeof search->name, "%.72s%s%s%s", owner, *owner ? "." : "", text,
                   is_itself ? "" : "[]");
    return !is_local;
}

/* For `self`, the class that defines the running method: Handler.lock, whatever the subclass. */
static PyObject *class_of(PyObject *object, struct wh_py_frame frame)
{
    PyObject *class = wh_py_is(object, WH_PY_IS_TYPE) ? object : wh_py_type(object);
    PyObject *method_name = WH_PY_FIELD(PyObject *, frame.code, code_name);
    PyObject *found = class;
    for (; class; class = WH_PY_FIELD(PyObject *, class, type_base)) {
        WH_OWNED *method = wh_py_class_member(class, method_name);
        if (method && wh_py_type(method) == wh_py.PyFunction_Type &&
            wh_py.PyFunction_GetCode(method) == frame.code)
            found = class;
    }
    return found;
}

static bool try_attributes(struct search *search, struct wh_py_frame frame, PyObject *owner,
                           PyObject *variable)
{
    const PyObject *names = WH_PY_FIELD(PyObject *, frame.code, code_names);
    for (size_t i = 0;
         owner && i < wh_min(wh_py_tuple_size(names), MOST_NAMES) && afford(search, 1); i++) {
        PyObject *name = wh_py_tuple_items(names)[i];
        WH_OWNED *value = wh_py_stored(owner, name);
        if (!is_target(search, value) && !contains_target(search, value))
            continue;
        char prefix[NAME_SIZE / 2];
        if (wh_py_type(owner) == wh_py.PyModule_Type)
            wh_py_read_text(NULL, variable, prefix, sizeof prefix);
        else
            wh_text_copy(prefix, sizeof prefix, wh_py_type_name(class_of(owner, frame)));
        return try_value(search, value, prefix, name, false);
    }
    return false;
}

static bool try_globals(struct search *search, struct wh_py_frame frame)
{
    PyObject *globals = wh_py_globals(frame);
    if (!globals || !afford(search, STEPS_FOR_GLOBALS))
        return false;

    const PyObject *names = WH_PY_FIELD(PyObject *, frame.code, code_names);
    size_t count = wh_min(wh_py_tuple_size(names), MOST_NAMES);
    for (size_t i = 0; i < count; i++) {
        WH_OWNED *value = wh_py_global(globals, wh_py_tuple_items(names)[i]);
        if (try_value(search, value, "", wh_py_tuple_items(names)[i], false))
            return true;
    }
    WH_OWNED *name = wh_py_global_name(globals, search->targets, search->earlier_globals);
    if (name && try_value(search, search->targets[0] ?: search->targets[1], "", name, false))
        return true;
    for (size_t i = 0; i < count; i++) {
        WH_OWNED *value = wh_py_global(globals, wh_py_tuple_items(names)[i]);
        if (try_attributes(search, frame, value, wh_py_tuple_items(names)[i]))
            return true;
    }
    return false;
}

static bool try_frame(struct search *search, struct wh_py_frame frame, bool in_library)
{
    for (size_t i = 0; i < MOST_LOCALS && wh_py_local_name(frame, i); i++) {
        WH_OWNED *value = wh_py_local_value(frame, i);
        PyObject *name = wh_py_local_name(frame, i);
        if (!is_target(search, value) && try_attributes(search, frame, value, name))
            return true;
        if (!in_library)
            try_value(search, value, "", name, true);
    }
    return try_globals(search, frame);
}

/* The library's frames that only pass a call on to the lock tell what the program sees. */
static PyObject *wrapper_of(const struct wh_live_resource *resource)
{
    const char *type = resource->definition.type;
    bool is_plain = wh_kind_has(wh_resource_kind(resource), WH_IS_HELD) ||
                    (type && strcmp(type, "SemLock") == 0);
    WH_EACH_PY_FRAME (frame, is_plain ? 1 : WH_LIBRARY_DEPTH) {
        PyObject *self = wh_py_library_of(frame) ? wh_py_self(frame) : NULL;
        if (self && (is_plain ? wh_py_function_is(frame, "__enter__")
                              : type && strcmp(wh_py_type_name(wh_py_type(self)), type) == 0))
            return self;
        wh_py.Py_DecRef(self);
    }
    return NULL;
}

/* A queue's name for its own mutex says nothing, nor does a Thread's for its arguments. */
static bool is_plumbing(const struct search *search, struct wh_py_frame library_frame)
{
    if (wh_py_function_is(library_frame, "run")) /* a Thread's, a Timer's or a pool task's */
        return true;
    WH_OWNED *self = wh_py_self(library_frame);
    return search->targets[1] && (!self || self == search->targets[1] ||
                                  strcmp(wh_py_type_name(wh_py_type(self)), "Condition") == 0);
}

static void run_search(struct search *search)
{
    WH_EACH_PY_FRAME (frame, MOST_FRAMES) {
        if (wh_py_module_is(frame, "multiprocessing.process"))
            return; /* it only passes arguments on, and beyond it are the parent's frames */
        bool in_library = wh_py_library_of(frame);
        if (!(in_library && is_plumbing(search, frame)) && try_frame(search, frame, in_library))
            return;
    }
}

WH_COLD void wh_py_note_birth(struct wh_live_resource *resource)
{
    if (WH_LOAD(resource->earlier_globals))
        return;
    size_t most = 0;
    WH_EACH_PY_FRAME (frame, MOST_FRAMES)
        if (wh_py_globals(frame))
            most = wh_max(most, wh_py.PyDict_Size(wh_py_globals(frame)));
    WH_STORE(resource->earlier_globals, (uint32_t)most);
}

WH_COLD void wh_py_name(struct wh_instance *instance, PyObject *object)
{
    /* A greenlet that runs a method of C's has nothing in sight, so the next to come tries. */
    if (!wh_py_innermost().address) {
        instance->is_named = false;
        return;
    }
    struct wh_live_resource *site = instance->resource;
    struct wh_resource_event *definition = &site->definition;
    const char *shared_name = WH_LOAD(definition->name);
    bool is_crowd = WH_LOAD(definition->instances) > MOST_SEARCHES;
    if ((shared_name && is_crowd) || WH_ADD(site->name_searches, 1) >= MOST_SEARCHES)
        return;

    WH_OWNED *wrapper = wrapper_of(site);
    struct search search = {.targets = {object, wrapper},
                            .steps_left = MOST_STEPS,
                            .earlier_globals = WH_LOAD(site->earlier_globals)};
    run_search(&search);
    const char *name = *search.name ? wh_text(search.name) : NULL;
    shared_name = NULL;
    if (!name || WH_REPLACE(definition->name, &shared_name, name) || shared_name == name ||
        !search.is_firm || !object)
        return;

    /* As in `a, b = (Lock() for _ in range(2))`: one site, but two locks to their author. */
    struct wh_resource_event own = *definition;
    own.name = name;
    own.instances = 0;
    instance->resource =
        wh_resource_get(wh_mix(wh_mix(3, wh_resource_id(site)), (uintptr_t)name), &own);
    WH_ADD(definition->instances, -1);
    WH_ADD(instance->resource->definition.instances, 1);
}
