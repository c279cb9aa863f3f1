/* Tells what sort of object another process has at an address, by the names of its classes. */
#pragma once

#include "outside/python/items.h"
#include "outside/python/objects.h"

/* The classes that are told apart. A subclass counts as its base. */
enum wh_far_class {
    WH_FAR_NO_OBJECT,
    WH_FAR_OTHER,
    WH_FAR_BUILTIN,
    WH_FAR_CELL,
    WH_FAR_CODE,
    WH_FAR_CONTEXT,
    WH_FAR_DEQUE,
    WH_FAR_DICT,
    WH_FAR_FUNCTION,
    WH_FAR_GENERATOR,         /* or a coroutine, or an asynchronous generator */
    WH_FAR_GENERATOR_WRAPPER, /* by which one of those is awaited */
    WH_FAR_LIST,
    WH_FAR_METHOD,
    WH_FAR_METHOD_DESCRIPTOR,
    WH_FAR_MODULE,
    WH_FAR_NONE,
    WH_FAR_SET,
    WH_FAR_TUPLE,
    WH_FAR_TYPE,
    WH_FAR_WEAK_REFERENCE,
    WH_FAR_EXIT_STACK,
    WH_FAR_GENERATOR_MANAGER,
    WH_FAR_RAW_FILE,
    WH_FAR_BUFFERED_FILE,
    WH_FAR_TEXT_FILE,
    WH_FAR_LOCK,
    WH_FAR_RLOCK,
    WH_FAR_PYTHON_RLOCK,
    WH_FAR_SIMPLE_QUEUE,
    WH_FAR_CONDITION,
    WH_FAR_EVENT,
    WH_FAR_SEMAPHORE,
    WH_FAR_BARRIER,
    WH_FAR_QUEUE,
    WH_FAR_FUTURE,
    WH_FAR_THREAD_HANDLE,
    WH_FAR_IMPORT_LOCK,
    WH_FAR_SEMLOCK,
    WH_FAR_SEMLOCK_WRAPPER,
    WH_FAR_PROCESS_CONDITION,
    WH_FAR_TASK,
    WH_FAR_TASK_FUTURE,
    WH_FAR_TASK_LOCK,
    WH_FAR_TASK_SEMAPHORE,
    WH_FAR_TASK_CONDITION,
    WH_FAR_TASK_EVENT,
    WH_FAR_TASK_QUEUE,
    WH_FAR_TASK_GROUP,
    WH_FAR_TIMEOUT,
};

enum wh_far_class wh_far_class(const PyObject *object);
/* For structs that no header has: the last word of the object that is another of this class. */
const PyObject *const *wh_far_field_of_class(const PyObject *object, enum wh_far_class class);
/* What a weak reference refers to. */
const PyObject *wh_far_referent(const PyObject *reference);
/* The object that a method is bound to; NULL for anything else. */
const PyObject *wh_far_bound_self(const PyObject *method);
/* Of a tuple, list, deque or set, or the values of a dict. */
struct wh_far_items wh_far_elements(const PyObject *container);
