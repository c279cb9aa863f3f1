/* Functions, and stacks as a tree of frames, each kept once and named by a number. */
#pragma once

#include "probes/events.h"
#include "tracer/state/aging.h"

enum {
    WH_MOST_FUNCTIONS = 24576,
    WH_MOST_FRAMES = 131072,
};

struct wh_live_function {
    struct wh_aged aged;
    struct wh_function_event definition;
    uint32_t defined_in; /* the recorder's */
};

struct wh_frame {
    struct wh_aged aged;
    uint32_t caller;
    uint32_t function;
    uint32_t line;
    uint32_t defined_in; /* the recorder's */
    uint32_t marks;      /* what cpython/marks.h found out about this stack, or 0 */
};

/* `program` is the path of the executable, which the loader does not know. */
bool wh_stacks_start(const char *program);

/* These return 0 when a map is full. Strings come from wh_text(). */
uint32_t wh_python_function(const char *name, const char *qualname, const char *file,
                            uint32_t first_line);
/* Also 0 for an address outside every ELF file. */
uint32_t wh_native_function(const void *address);
/* A C function that the recorder found under this key. Its texts are copied; no file is the
 * program. */
uint32_t wh_unwound_function(uint64_t key, struct wh_function_event definition);
/* Stands for C frames that could not be unwound. */
uint32_t wh_gap_function(void);
uint32_t wh_stack_push(uint32_t caller, uint32_t function, uint32_t line);
/* The frames of `stack` on top of those of `caller`. */
uint32_t wh_stack_graft(uint32_t caller, uint32_t stack);

/* The stack with the native call that returns to this address on top. */
uint32_t wh_stack_push_native(uint32_t caller, const void *return_address);

/* These give NULL for what is unknown or has been freed, and for WH_STACK_CUT. */
struct wh_live_function *wh_function(uint32_t function);
struct wh_frame *wh_frame(uint32_t stack);

/* The recorder's. Returns how many frames and functions it freed. */
uint32_t wh_stacks_sweep(void);
