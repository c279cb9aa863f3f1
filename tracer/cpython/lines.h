/* Decodes the three formats of a code object's line table. */
#pragma once

#include "tracer/cpython/reader.h"

/* The line of the instruction at a byte offset, or of the last before it that has one. */
uint32_t wh_py_line(struct wh_py_window *window, const PyObject *table, int first_line,
                    int32_t offset);
