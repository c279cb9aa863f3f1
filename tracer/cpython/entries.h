/* Where another thread's Python frames lie among its C frames. All is read through the kernel. */
#pragma once

#include "tracer/cpython/stacks.h"

/* One call of the interpreter's loop. */
struct wh_py_entry {
    const char *anchor; /* an address in its C frame; NULL before 3.11, which keeps none */
    unsigned frames;    /* the Python frames that it runs */
};

struct wh_py_entries {
    size_t count;
    struct wh_py_entry list[WH_FULL_STACK]; /* innermost first */
};

/* False if they do not fit `stack`, which the thread should have. */
bool wh_py_read_entries(const struct wh_live_thread *thread, uint32_t stack,
                        struct wh_py_entries *entries);
/* A hash of its innermost frame and the very instruction there. */
uint64_t wh_py_place_of(const struct wh_live_thread *thread);
