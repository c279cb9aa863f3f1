/* The variables that a running function names: attributes of its `self`, locals and globals. */
#pragma once

#include "tracer/cpython/frames.h"

/* `name` and `value` are borrowed. True ends the search. */
typedef bool wh_py_visitor(PyObject *name, PyObject *value, void *context);

/* Whether the function names this, or a method of its `self` does that it names. */
bool wh_py_mentions(struct wh_py_frame frame, const char *name);
/* Visits them, those of such methods too. Takes some microseconds. True if it was ended. */
bool wh_py_visit_variables(struct wh_py_frame frame, wh_py_visitor *visit, void *context);

/* A bit for each of the function's first 32 names that is an attribute of its `self`. */
uint32_t wh_py_find_attributes(struct wh_py_frame frame);
/* Changes when one of those is given another value. */
uint64_t wh_py_hash_attributes(struct wh_py_frame frame, uint32_t attributes);
