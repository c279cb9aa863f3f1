#include "outside/python/items.h"

#include "outside/python/objects.h"
#include "tracer/cpython/object.h"

enum {
    MOST_ITEMS = 1 << 20,
    MOST_SLOTS = 256,
    WORD = sizeof(void *),
    HAS_INLINE_VALUES = 1 << 2, /* from 3.13 */
    HAS_MANAGED_DICT = 1 << 4,  /* from 3.11 */
    SLOT_OF_OBJECT = 16,        /* T_OBJECT_EX */
};

/* No header has these. */
struct keys_before_3_11 {
    size_t references, size, lookup, usable, count;
};

struct slot_definition {
    const char *name;
    int type;
    size_t offset, flags, doc;
};

static unsigned long flags_of(const PyObject *type)
{
    return WH_FAR_FIELD(unsigned long, type, type_flags);
}

bool wh_far_is_heap_type(const PyObject *type)
{
    return flags_of(type) & WH_PY_IS_CLASS;
}

/* `values` is NULL where they are beside their keys. */
static struct wh_far_items entries_of(const char *keys, const char *values)
{
    struct wh_far_items items = {0};
    bool has_hashes = true;
    if (WH_PY_HAS(keys_count)) {
        items.count = WH_FAR_FIELD(size_t, keys, keys_count);
        items.keys = WH_PY_AT(keys, keys_indices) +
                     (1UL << WH_FAR_FIELD(uint8_t, keys, keys_index_bytes) % 32);
        has_hashes = !WH_FAR_FIELD(uint8_t, keys, keys_kind);
    } else {
        struct keys_before_3_11 head = {0};
        wh_far_read(keys, &head, sizeof head);
        size_t width = head.size <= UINT8_MAX ? 1 : head.size <= UINT16_MAX ? 2 : 4;
        items.count = head.count;
        items.keys = keys + sizeof head + head.size * width;
    }
    items.keys += has_hashes ? WORD : 0;
    items.key_stride = (size_t)(has_hashes ? 3 : 2) * WORD;
    items.values = !values                   ? items.keys + WORD
                   : WH_PY_HAS(values_items) ? WH_PY_AT(values, values_items)
                                             : values;
    items.value_stride = values ? WORD : items.key_stride;
    /* Keys that are shared may have outgrown this object's values. */
    if (values && wh_py_layout.minor >= 13)
        items.count = wh_min(items.count, WH_FAR(uint8_t, values));
    return items;
}

struct wh_far_items wh_far_entries(const PyObject *dict)
{
    if (!(flags_of(wh_far_type(dict)) & WH_PY_IS_DICT))
        return (struct wh_far_items){0};
    return entries_of(WH_FAR_FIELD(char *, dict, dict_keys),
                      WH_FAR_FIELD(char *, dict, dict_values));
}

/* From 3.11 an instance has only values until somebody asks for its dict. */
static struct wh_far_items managed_attributes(const PyObject *object, const PyObject *type)
{
    const char *const *before = (const char *const *)object;
    const char *dict = WH_FAR(char *, before - (wh_py_layout.free_threaded ? 1 : 3));
    const char *values = NULL;
    if (wh_py_layout.minor == 11)
        values = WH_FAR(char *, before - 4);
    else if (wh_py_layout.minor == 12)
        values = (uintptr_t)dict & 1 ? dict + 1 : NULL;
    else if (!dict && flags_of(type) & HAS_INLINE_VALUES)
        values = (const char *)object + wh_far_size(object);
    return values ? entries_of(WH_FAR_FIELD(char *, type, type_shared_keys), values)
                  : wh_far_entries((const PyObject *)dict);
}

struct wh_far_items wh_far_attributes(const PyObject *object)
{
    const PyObject *type = wh_far_type(object);
    ssize_t dict_offset = WH_FAR_FIELD(ssize_t, type, type_dict_offset);
    struct wh_far_items items = {0};
    if (wh_py_layout.minor >= 11 && flags_of(type) & HAS_MANAGED_DICT)
        items = managed_attributes(object, type);
    else if (dict_offset > 0)
        items = wh_far_entries(WH_FAR(PyObject *, (const char *)object + dict_offset));
    items.object = object;
    items.class = type;
    return items;
}

static bool next_slot(struct wh_far_items *items)
{
    while (items->class && items->index++ < wh_min(items->count, MOST_ITEMS) + MOST_SLOTS &&
           wh_far_is_heap_type(items->class)) {
        items->slots = items->slots ?: WH_FAR_FIELD(char *, items->class, type_members);
        struct slot_definition slot;
        if (!wh_far_read(items->slots, &slot, sizeof slot) || !slot.name) {
            items->class = WH_FAR_FIELD(PyObject *, items->class, type_base);
            items->slots = NULL;
            continue;
        }
        items->slots += sizeof slot;
        items->key = NULL;
        items->slot_name = slot.name;
        items->value = WH_FAR(PyObject *, (const char *)items->object + slot.offset);
        if (slot.type == SLOT_OF_OBJECT && items->value)
            return true;
    }
    return false;
}

bool wh_far_next(struct wh_far_items *items)
{
    while (items->index < wh_min(items->count, MOST_ITEMS)) {
        if (!wh_far_read(items->values, &items->value, WORD))
            return false;
        if (items->keys)
            items->key = WH_FAR(PyObject *, items->keys + items->index * items->key_stride);
        items->index++;
        items->values += items->value_stride;
        /* A block of a deque is between its links to the last and to the next. */
        if (items->left_in_block && !--items->left_in_block) {
            items->values = WH_FAR(char *, items->values) + WORD;
            items->left_in_block = WH_DEQUE_BLOCK;
        }
        if (items->value)
            return true;
    }
    return next_slot(items);
}

void wh_far_key(const struct wh_far_items *items, char *text, size_t size)
{
    if (items->slot_name)
        wh_far_string(items->slot_name, text, size);
    else
        wh_py_read_text(wh_far_window, items->key, text, size);
}

static bool slot_is(const struct wh_far_items *items, const char *key)
{
    char name[64];
    wh_far_key(items, name, sizeof name);
    return strcmp(name, key) == 0;
}

const PyObject *wh_far_find(struct wh_far_items items, const char *key)
{
    while (wh_far_next(&items))
        if (items.slot_name ? slot_is(&items, key) : wh_far_text_is(items.key, key))
            return items.value;
    return NULL;
}

const PyObject *wh_far_find_name(struct wh_far_items items, const PyObject *name)
{
    char text[64];
    while (wh_far_next(&items))
        if (items.slot_name
                ? wh_py_read_text(wh_far_window, name, text, sizeof text) && slot_is(&items, text)
                : items.key == name)
            return items.value;
    return NULL;
}

const PyObject *wh_far_tuple_item(const PyObject *tuple, size_t index)
{
    return index < WH_FAR_FIELD(size_t, tuple, object_size)
               ? WH_FAR(PyObject *, WH_PY_AT(tuple, tuple_items) + index * WORD)
               : NULL;
}
