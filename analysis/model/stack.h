/* Stacks, and the frame in each that a person wants to see. Every helper accepts NULL. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whose code a function is, from the least telling to the most. */
enum wh_provenance {
    WH_CODE_NATIVE,
    WH_CODE_STDLIB,
    WH_CODE_PACKAGE,
    WH_CODE_USER,
};

struct wh_function {
    struct wh_process *process;
    const char *name, *qualname; /* for native code the symbol, or else the address */
    const char *file;            /* for native code the source file, or else the library */
    const char *text;            /* of the whole of that, if it is a notebook's cell; else NULL */
    uint32_t first_line;
    enum wh_provenance provenance;

    /* Native code only. */
    const char *library, *build_id;
    uint64_t address;
    bool has_symbol;
    bool is_interpreter; /* CPython's own */
    bool is_method;      /* Python calls it as a built-in function or method */
};

/* A frame, and through `caller` the stack that ends in it. Equal stacks are one pointer. */
struct wh_stack {
    const struct wh_stack *caller; /* NULL at the root, and where the rest is unknown */
    const struct wh_function *function;
    uint32_t line; /* 0 if unknown */
    uint32_t id;
};

/* The innermost frame of the user's own code, else of a package, else of Python, else any. */
const struct wh_stack *wh_stack_user_frame(const struct wh_stack *stack);

/* The same, but an import ends the search: what a module makes as it loads belongs to it. */
const struct wh_stack *wh_stack_site_frame(const struct wh_stack *stack);

/* The innermost frame of a package or the user, or NULL. */
const struct wh_stack *wh_past_library(const struct wh_stack *stack);
/* The innermost frame of that function in a file whose path ends in `file`, or NULL. */
const struct wh_stack *wh_library_frame(const struct wh_stack *stack, const char *file,
                                        const char *function);

/* For hash tables whose keys are frames: two are equal if they are at one line. */
guint wh_line_hash(gconstpointer frame);
gboolean wh_line_equal(gconstpointer frame, gconstpointer other);

/* Whether their user frames are at one line. Either may be such a frame itself. */
bool wh_same_line(const struct wh_stack *stack, const struct wh_stack *other);

enum wh_provenance wh_provenance_of(const char *python_file);

/* The frame's source line without its indentation; NULL unless the file is at hand, unchanged. */
const char *wh_stack_source(const struct wh_stack *frame);

/* These return new strings, and "an unknown place" for NULL. */

/* "app.py:12", "logging/__init__.py:1113" or "libsqlite3.so.0" */
char *wh_frame_place(const struct wh_stack *frame);
/* The same for the stack's user frame */
char *wh_stack_place(const struct wh_stack *stack);
/* "app.py:12 in handle" */
char *wh_frame_describe(const struct wh_stack *frame);
/* The user frame, with the innermost beside it: "app.py:12 in handle (queue.py:171 in get)" */
char *wh_stack_describe(const struct wh_stack *stack);
