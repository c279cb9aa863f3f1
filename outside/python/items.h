/* Goes through what another process's containers and objects have in them. */
#pragma once

#include "outside/memory.h"

enum {
    WH_DEQUE_BLOCK = 64
};

struct wh_far_items {
    const PyObject *key; /* NULL but in a dict */
    const PyObject *value;
    const char *slot_name; /* in place of the key, for an attribute that is a slot */
    size_t count;          /* in a sequence; in a set or a dict, no fewer than it has */

    size_t index;
    const char *keys, *values;
    size_t key_stride, value_stride;
    size_t left_in_block; /* of a deque */
    const PyObject *object, *class;
    const char *slots;
};

/* Each gives nothing for an object of another sort. */
struct wh_far_items wh_far_entries(const PyObject *dict);
/* Those that the object itself has, in a dict or in slots. */
struct wh_far_items wh_far_attributes(const PyObject *object);

bool wh_far_next(struct wh_far_items *items);
void wh_far_key(const struct wh_far_items *items, char *text, size_t size);

#define WH_EACH_FAR(item, items) for (struct wh_far_items(item) = (items); wh_far_next(&(item));)

const PyObject *wh_far_find(struct wh_far_items items, const char *key);
/* By a name from a code object. Those are interned, so no key need be read. */
const PyObject *wh_far_find_name(struct wh_far_items items, const PyObject *name);
const PyObject *wh_far_tuple_item(const PyObject *tuple, size_t index);

static inline const PyObject *wh_far_attribute(const PyObject *object, const char *name)
{
    return wh_far_find(wh_far_attributes(object), name);
}

/* A class and then its bases, as far as they are written in Python. */
#define WH_EACH_FAR_CLASS(class, first)                                                         \
    for (int bases_left = 16; bases_left; bases_left = 0)                                       \
        for (const PyObject *(class) = (first); wh_far_is_heap_type(class) && bases_left-- > 1; \
             (class) = WH_FAR_FIELD(PyObject *, class, type_base))

bool wh_far_is_heap_type(const PyObject *type);

static inline struct wh_far_items wh_far_members(const PyObject *class)
{
    return wh_far_entries(WH_FAR_FIELD(PyObject *, class, type_dict));
}
