/* Reads the interpreter's structs, by pointer where that is safe and through the kernel if not. */
#pragma once

#include "tracer/cpython/api.h"

#include <string.h>

enum {
    WH_PY_WINDOW = 4096 /* no page is smaller, so a window is readable whole or not at all */
};

/* The last block that the kernel copied: neighbouring frames and fields share one system call. */
struct wh_py_window {
    const char *start;
    char bytes[WH_PY_WINDOW];
};

bool wh_py_read_carefully(struct wh_py_window *window, const void *address, void *copy,
                          size_t size);

/* With no window, reads by pointer. */
static inline bool wh_py_read(struct wh_py_window *window, const void *address, void *copy,
                              size_t size)
{
    if (window)
        return wh_py_read_carefully(window, address, copy, size);
    memcpy(copy, address, size);
    return true;
}

#define WH_PY_READ(window, type, address)                                                   \
    ({                                                                                      \
        type read_value;                                                                    \
        wh_py_read(window, address, &read_value, sizeof read_value) ? read_value : (type)0; \
    })

/* Copies a str as UTF-8, cut to fit. Undecodable bytes of a file name come out as they went in. */
bool wh_py_read_text(struct wh_py_window *window, const PyObject *text, char *copy, size_t size);
