/* What a call on a lock is for, as told by the standard library's frames above it. */
#pragma once

#include "tracer/cpython/frames.h"
#include "tracer/state/stack.h"

enum wh_mark {
    WH_MARKS_KNOWN = 1 << 0,
    /* Of the innermost frame alone. */
    WH_IN_CONDITION_WAIT = 1 << 1,
    WH_IN_CONDITION_REACQUIRE = 1 << 2,
    WH_IN_OWNERSHIP_PROBE = 1 << 3,
    WH_IN_THREAD_SENTINEL = 1 << 4,
    WH_IN_THREAD_REGISTRY = 1 << 5,
    WH_IN_IMPORT = 1 << 6,
    WH_IN_WITH = 1 << 7,
    /* Of any frame before the program's own. */
    WH_UNDER_NOTIFY = 1 << 8,
    WH_UNDER_GET = 1 << 9,
    WH_UNDER_PUT = 1 << 10,
    WH_UNDER_START = 1 << 11,
    WH_UNDER_FUTURE_RUN = 1 << 12,
    WH_UNDER_SUBMIT = 1 << 13,
    WH_UNDER_PROCESS_QUEUE = 1 << 14,
    WH_UNDER_PROCESS_WAIT = 1 << 15,
    /* The calling function has a Condition at hand, which may be this lock's. */
    WH_NEAR_CONDITION = 1 << 24,

    /* The call is part of a Condition's work, and no acquisition of the program's. */
    WH_FOR_CONDITION = WH_IN_CONDITION_REACQUIRE | WH_IN_OWNERSHIP_PROBE,
    /* A lock made or used here is only a means to sleep. */
    WH_THROWAWAY = WH_IN_CONDITION_WAIT | WH_IN_THREAD_SENTINEL | WH_IN_IMPORT,
};

static inline bool wh_py_moves_item(uint32_t marks)
{
    return (marks & (WH_UNDER_GET | WH_UNDER_PUT)) && !(marks & WH_UNDER_PROCESS_QUEUE);
}

/* How far up the library's own frames can reach. */
enum {
    WH_LIBRARY_DEPTH = 8
};

/* The name of the frame's module if that is part of the library's threading, else NULL. */
const char *wh_py_library_of(struct wh_py_frame frame);

/* A new reference, or NULL. Under monkey-patching an RLock is Python code round a plain lock. */
PyObject *wh_py_lock_of_condition(PyObject *condition);
/* Whether the calling function can reach a Condition of this lock, or with NULL of any. */
bool wh_py_has_condition_at_hand(const void *lock);

uint32_t wh_py_find_marks(uint32_t stack);

/* The marks of this thread's present frames, whose id is `stack`. */
static inline uint32_t wh_py_marks(uint32_t stack)
{
    const struct wh_frame *frame = wh_frame(stack);
    uint32_t marks = frame ? WH_LOAD(frame->marks) : 0;
    return WH_LIKELY(marks) ? marks : wh_py_find_marks(stack);
}
