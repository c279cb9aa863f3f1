#include "outside/python/frames.h"

#include "outside/known.h"
#include "outside/python/classes.h"
#include "outside/python/items.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/libraries.h"
#include "tracer/cpython/lines.h"

enum {
    MOST_FRAMES = 4096,
    MOST_NAMES = 4096,
    MOST_LOCALS = 4096,
    REMEMBERED_LINES = 16,
};

struct wh_py wh_py; /* of which the tracer's frames.h needs the type of code objects */

struct known_code {
    /* Other code at the same address differs in these. */
    struct code_identity {
        const PyObject *name, *file, *lines;
        int64_t first_line;
    } identity;
    const struct wh_seen_function *function;
    const char *module;
    bool names_locking;
    struct known_line {
        int32_t offset;
        uint32_t line;
    } lines[REMEMBERED_LINES];
};

static bool names_locking(const PyObject *code)
{
    WH_EACH_FAR (name, wh_far_elements(WH_FAR_FIELD(PyObject *, code, code_names)))
        if (name.index > MOST_NAMES || wh_far_text_is(name.value, "acquire") ||
            wh_far_text_is(name.value, "release"))
            return true;
    return false;
}

static struct known_code *known_code(const struct wh_far_frame *frame)
{
    const PyObject *code = frame->code;
    struct code_identity identity = {
        WH_FAR_FIELD(PyObject *, code, code_name), WH_FAR_FIELD(PyObject *, code, code_file),
        WH_FAR_FIELD(PyObject *, code, code_lines), WH_FAR_FIELD(int, code, code_first_line)};
    struct known_code *known = g_hash_table_lookup(wh_known->codes, code);
    if (known && memcmp(&known->identity, &identity, sizeof identity) == 0)
        return known;

    struct wh_seen_function function = {
        .first_line = (uint32_t)identity.first_line,
        .name = wh_far_text(identity.name),
        .qualname = wh_far_text(WH_FAR_FIELD(PyObject *, code, code_qualname)),
        .file = wh_far_text(identity.file),
    };
    struct wh_far_items globals =
        wh_far_entries(WH_FAR_FIELD(PyObject *, frame->address, frame_globals));
    struct known_code found = {
        .identity = identity,
        .function = function.name && function.qualname && function.file
                        ? wh_known_function(function)
                        : NULL,
        .module = wh_far_text(wh_far_find(globals, "__name__")) ?: "",
        .names_locking = names_locking(code),
    };
    if (!found.function)
        return NULL;
    known = g_memdup2(&found, sizeof found);
    g_hash_table_insert(wh_known->codes, (void *)code, known);
    return known;
}

static const struct wh_seen_stack *push(const struct wh_seen_stack *caller, struct known_code *code,
                                        int32_t offset)
{
    struct known_line *known = &code->lines[(uint32_t)offset / 2 % REMEMBERED_LINES];
    if (known->offset != offset || !known->line)
        *known = (struct known_line){offset, wh_py_line(wh_far_window, code->identity.lines, 0,
                                                        (int)code->identity.first_line, offset)};
    return wh_known_stack(caller, code->function, known->line);
}

const struct wh_seen_stack *wh_far_stack_at(const struct wh_far_frame *frame, int32_t offset)
{
    struct known_code *code = frame->stack ? known_code(frame) : NULL;
    return code ? push(frame->stack->caller, code, offset) : NULL;
}

/* Leaves out a frame that runs no Python code, or none yet. */
static void add_frame(GArray *frames, guint index, const char *address)
{
    struct wh_py_position at = wh_py_position(wh_far_window, address);
    if (!wh_known->code_type && wh_far_class(at.code) == WH_FAR_CODE)
        wh_known->code_type = wh_far_type(at.code);
    wh_py.PyCode_Type = (PyObject *)wh_known->code_type;
    struct wh_far_frame frame = {.address = address, .code = at.code, .offset = at.offset};
    const struct known_code *code =
        wh_py.PyCode_Type && wh_py_has_started(wh_far_window, at) ? known_code(&frame) : NULL;
    if (!code)
        return;
    frame.names_locking = code->names_locking;
    frame.module = code->module;
    frame.function = code->function;
    g_array_insert_val(frames, index, frame);
}

void wh_far_give_stacks(GArray *frames, const struct wh_seen_stack *stack)
{
    for (guint i = frames->len; i-- > 0;) {
        struct wh_far_frame *frame = &g_array_index(frames, struct wh_far_frame, i);
        struct known_code *code = g_hash_table_lookup(wh_known->codes, frame->code);
        if (!code || !(frame->stack = stack = push(stack, code, frame->offset)))
            return;
    }
}

/* From 3.15 every thread state has a frame at its base, which runs no code. */
bool wh_far_runs_python(const void *thread_state)
{
    const void *frame = wh_py_top_frame(wh_far_window, thread_state);
    return wh_py_position(wh_far_window, frame).code || wh_py_previous_frame(wh_far_window, frame);
}

bool wh_far_thread_frames(const void *thread_state, GArray *frames)
{
    g_array_set_size(frames, 0);
    const char *address = wh_py_top_frame(wh_far_window, thread_state);
    for (int left = MOST_FRAMES; address && left; left--) {
        add_frame(frames, frames->len, address);
        address = wh_py_previous_frame(wh_far_window, address);
    }
    wh_far_give_stacks(frames, NULL);
    return !address;
}

/* Generators */

const char *wh_far_generator_frame(const PyObject *generator)
{
    if (wh_far_class(generator) != WH_FAR_GENERATOR)
        return NULL;
    if (!WH_PY_HAS(generator_state))
        return WH_FAR_FIELD(char *, generator, generator_frame);
    return WH_FAR_FIELD(int8_t, generator, generator_state) > wh_py_layout.generator_executing
               ? NULL
               : WH_PY_AT(generator, generator_frame);
}

/* How many slots a suspended frame uses. While it runs, this is not kept up. */
static size_t slots_in_use(const struct wh_far_frame *frame)
{
    if (wh_py_layout.minor == 9 || wh_py_layout.minor >= 14) {
        const char *top = WH_FAR_FIELD(char *, frame->address, frame_top);
        return ((uintptr_t)top - (uintptr_t)WH_PY_AT(frame->address, frame_locals)) / sizeof top;
    }
    size_t count = (size_t)WH_FAR_FIELD(int, frame->address, frame_top);
    return wh_py_layout.minor == 10 ? count + wh_far_local_count(frame->code) : count;
}

/* What it awaits is on top of its stack, or from 3.15 next to that. */
static const PyObject *awaited_by(const struct wh_far_frame *frame)
{
    size_t top = slots_in_use(frame) - (wh_py_layout.minor >= 15 ? 2 : 1);
    const PyObject *awaited = top >= wh_far_local_count(frame->code) && top < MOST_LOCALS
                                  ? wh_far_slot(frame, top)
                                  : NULL;
    return wh_far_class(awaited) == WH_FAR_GENERATOR_WRAPPER
               ? WH_FAR(PyObject *, wh_far_body(awaited))
               : awaited;
}

bool wh_far_generator_frames(const PyObject *generator, const struct wh_seen_stack *caller,
                             GArray *frames)
{
    g_array_set_size(frames, 0);
    const char *address = wh_far_generator_frame(generator);
    for (guint count = 0; address && count < MOST_FRAMES; count++) {
        add_frame(frames, 0, address);
        bool may_await = frames->len > count && !caller;
        address = may_await ? wh_far_generator_frame(awaited_by(wh_far_frame(frames, 0))) : NULL;
    }
    wh_far_give_stacks(frames, caller);
    return !address;
}

/* Frames that have been read */

GArray *wh_far_frames_new(void)
{
    return g_array_new(false, false, sizeof(struct wh_far_frame));
}

const struct wh_far_frame *wh_far_frame(const GArray *frames, guint index)
{
    return index < frames->len ? &g_array_index(frames, struct wh_far_frame, index) : NULL;
}

const struct wh_seen_stack *wh_far_stack(const GArray *frames)
{
    return frames->len ? wh_far_frame(frames, 0)->stack : NULL;
}

bool wh_far_frame_is(const struct wh_far_frame *frame, const char *module, const char *function)
{
    return frame && strcmp(frame->module, module) == 0 &&
           (!function || strcmp(frame->function->name, function) == 0);
}

bool wh_far_is_library(const struct wh_far_frame *frame)
{
    for (size_t i = 0; i < WH_LENGTH(wh_py_libraries); i++)
        if (wh_far_frame_is(frame, wh_py_libraries[i], NULL))
            return true;
    return false;
}

/* Before 3.11, cells and free variables have lists of their own. NULL past the last list. */
static const PyObject *list_of_names(const PyObject *code, size_t index)
{
    const int lists[] = {wh_py_layout.at.code_local_names, wh_py_layout.at.code_cell_names,
                         wh_py_layout.at.code_free_names, -1};
    return lists[index] < 0 ? NULL : WH_FAR(PyObject *, (const char *)code + lists[index]);
}

size_t wh_far_local_count(const PyObject *code)
{
    size_t count = 0;
    const PyObject *names;
    for (size_t i = 0; (names = list_of_names(code, i)); i++)
        count += WH_FAR_FIELD(size_t, names, object_size);
    return wh_min(count, MOST_LOCALS);
}

const PyObject *wh_far_local_name(const PyObject *code, size_t index)
{
    const PyObject *names;
    for (size_t i = 0; (names = list_of_names(code, i)); i++) {
        size_t count = WH_FAR_FIELD(size_t, names, object_size);
        if (index < count)
            return wh_far_tuple_item(names, index);
        index -= count;
    }
    return NULL;
}

const PyObject *wh_far_slot(const struct wh_far_frame *frame, size_t index)
{
    return wh_py_referred(
        WH_FAR(char *, WH_PY_AT(frame->address, frame_locals) + index * sizeof(char *)));
}

const PyObject *wh_far_local(const struct wh_far_frame *frame, size_t index)
{
    const PyObject *value = wh_far_slot(frame, index);
    return wh_far_class(value) == WH_FAR_CELL ? WH_FAR_FIELD(PyObject *, value, cell_value) : value;
}

const PyObject *wh_far_variable(const struct wh_far_frame *frame, const char *name)
{
    /* Before 3.11, an argument that a closure uses moves to a later slot of the same name. */
    for (size_t i = 0, count = frame ? wh_far_local_count(frame->code) : 0; i < count; i++)
        if (wh_far_text_is(wh_far_local_name(frame->code, i), name) && wh_far_slot(frame, i))
            return wh_far_local(frame, i);
    return NULL;
}

const PyObject *wh_far_self(const struct wh_far_frame *frame)
{
    return frame && wh_far_text_is(wh_far_local_name(frame->code, 0), "self")
               ? wh_far_variable(frame, "self")
               : NULL;
}
