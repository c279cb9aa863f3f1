/*
 * The memory of the process that is being read. Nothing in it is trusted: a read that fails gives
 * zero, and all fail once a look has had its ration, which bounds every loop.
 */
#pragma once

#include "tracer/cpython/reader.h"

/* Forgets all that was read, and gives a new ration. */
void wh_memory_begin(pid_t pid);
bool wh_memory_is_spent(void);

/* Makes the tracer's code for frames, lines and texts read that process. */
extern struct wh_py_window *const wh_far_window;

static inline bool wh_far_read(const void *address, void *copy, size_t size)
{
    return wh_py_read_carefully(wh_far_window, address, copy, size);
}

#define WH_FAR(type, address)                                                     \
    ({                                                                            \
        type far_value;                                                           \
        wh_far_read(address, &far_value, sizeof far_value) ? far_value : (type)0; \
    })
#define WH_FAR_FIELD(type, base, member) WH_FAR(type, WH_PY_AT(base, member))

static inline const char *wh_far_address(uint64_t number)
{
    return (const char *)number; // NOLINT(performance-no-int-to-ptr): it is never followed here
}

/* A C string, cut to fit. */
void wh_far_string(const char *address, char *copy, size_t size);
