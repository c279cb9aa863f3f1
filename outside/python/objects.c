#include "outside/python/objects.h"

#include "outside/known.h"
#include "tracer/cpython/object.h"

enum {
    LARGEST_OBJECT = 4096,
    DIGIT_BITS = 30,
};

bool wh_far_has_flag(const PyObject *object, unsigned long flag)
{
    return WH_FAR_FIELD(unsigned long, wh_far_type(object), type_flags) & flag;
}

const PyObject *wh_far_type(const PyObject *object)
{
    return (uintptr_t)object % 8 ? NULL : WH_FAR_FIELD(PyObject *, object, object_type);
}

const char *wh_far_type_name(const PyObject *type)
{
    char name[128];
    wh_far_string(WH_FAR_FIELD(char *, type, type_name), name, sizeof name);
    const char *dot = strrchr(name, '.');
    return wh_known_text(dot ? dot + 1 : name);
}

size_t wh_far_size(const PyObject *object)
{
    return wh_min(WH_FAR_FIELD(size_t, wh_far_type(object), type_size), LARGEST_OBJECT);
}

bool wh_far_text_is(const PyObject *text, const char *ascii)
{
    char copy[64];
    return WH_FAR_FIELD(size_t, text, text_length) == strlen(ascii) &&
           wh_py_read_text(wh_far_window, text, copy, sizeof copy) && strcmp(copy, ascii) == 0;
}

const char *wh_far_text(const PyObject *text)
{
    char copy[1024];
    return wh_py_read_text(wh_far_window, text, copy, sizeof copy) ? wh_known_text(copy) : NULL;
}

int64_t wh_far_integer(const PyObject *object)
{
    if (!wh_far_has_flag(object, WH_PY_IS_LONG))
        return 0;
    /* The count of digits has the sign, or from 3.12 is above three bits that tell it. */
    int64_t size = WH_FAR(int64_t, wh_far_body(object));
    bool is_tagged = wh_py_layout.minor >= 12;
    bool is_negative = is_tagged ? (size & 3) == 2 : size < 0;
    uint64_t count = is_tagged     ? (uint64_t)size >> 3
                     : is_negative ? -(uint64_t)size
                                   : (uint64_t)size;
    const uint32_t *digits = (const uint32_t *)(wh_far_body(object) + sizeof size);
    uint64_t value = 0;
    for (size_t i = wh_min(count, 3); i-- > 0;)
        value = value << DIGIT_BITS | WH_FAR(uint32_t, digits + i);
    return (int64_t)(is_negative ? -value : value);
}
