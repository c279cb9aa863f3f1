/* Another process's objects. Any address may be given: what is no object has nothing. */
#pragma once

#include "outside/memory.h"

const PyObject *wh_far_type(const PyObject *object);
/* Whether its type has that one of the flags in tracer/cpython/object.h. */
bool wh_far_has_flag(const PyObject *object, unsigned long flag);
/* Without its module. */
const char *wh_far_type_name(const PyObject *type);
/* In bytes, without any items. */
size_t wh_far_size(const PyObject *object);

/* What follows the header that all objects have. */
static inline const char *wh_far_body(const PyObject *object)
{
    return WH_PY_AT(object, object_size);
}

bool wh_far_text_is(const PyObject *text, const char *ascii);
/* The lasting copy of a str; else NULL. */
const char *wh_far_text(const PyObject *text);
/* The low 64 bits of an int or a bool; else 0. */
int64_t wh_far_integer(const PyObject *object);
