/* Walks another thread's C frames, from the innermost out. */
#pragma once

#include "tracer/base/arch.h"
#include "tracer/cpython/reader.h"

/* A thread at one instant. What is above the copy of its stack is read from the stack itself. */
struct wh_machine {
    const char *registers[WH_REGISTERS]; /* by DWARF's numbers */
    uint32_t known;                      /* a bit for each */
    const char *copy, *copied_from;
    size_t copied;
};

struct wh_c_frame {
    const char *start;       /* of its function; NULL if unknown */
    const char *instruction; /* the address that its callee returns to */
    const char *low, *high;  /* its part of the stack; `high` is NULL if unknown */
    bool is_innermost, is_interpreter, is_tracer;
};

enum wh_unwinding {
    WH_UNWINDS,
    WH_AT_ROOT,
    WH_STUCK,  /* the caller cannot be found */
    WH_ASTRAY, /* it lies in no code, so the tables were wrong somewhere on the way */
};

struct wh_unwinder {
    struct wh_machine machine;
    enum wh_unwinding status;
    bool may_leave_copy; /* the frames from here on cannot have changed since the copy */
    const char *slots[WH_REGISTERS]; /* where on the stack each was found, or NULL */
    struct wh_py_window window;
};

/* Gives the next frame, while `status` is WH_UNWINDS. */
bool wh_unwind(struct wh_unwinder *unwinder, struct wh_c_frame *frame);
/* The id of a frame's function, or 0. */
uint32_t wh_c_function(const struct wh_c_frame *frame);
