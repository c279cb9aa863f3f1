/* Decodes the three formats of a code object's line table. */
#pragma once

#include "tracer/cpython/reader.h"

/*
 * The line of the instruction at a byte offset, or of the last before it that has one. With a
 * `key`, a hash of the code's identity, a long table is decoded from near that offset the next
 * time.
 */
uint32_t wh_py_line(struct wh_py_window *window, const PyObject *table, uint64_t key,
                    int first_line, int32_t offset);
