/* Tells which function a call is of. */
#include "tracer/base/memo.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/text.h"

#include <stdio.h>

enum {
    MEMO_BITS = 14
};

/* What follows the header of a built-in function, and of a method descriptor. */
struct builtin {
    const struct wh_py_method_definition *definition;
    PyObject *self;
    PyObject *module;
};

struct descriptor {
    PyObject *type;
    PyObject *name;
    PyObject *qualname;
    const struct wh_py_method_definition *definition;
};

static struct wh_memo *memos;
/* Python's own start-up is left out, as it is under cProfile. */
static __thread bool is_starting;

bool wh_py_builtins_start(void)
{
    memos = wh_reserve(sizeof *memos << MEMO_BITS);
    return memos != NULL;
}

/* Start-up runs under the import system, or under site. */
WH_COLD static bool has_program_started(void)
{
    struct wh_py_frame frame = wh_py_innermost();
    if (wh_py_module_is(frame, "__main__"))
        return true;
    while (wh_py_caller(frame).address)
        frame = wh_py_caller(frame);
    char file[16] = "";
    if (frame.address)
        wh_py_read_text(NULL, WH_PY_FIELD(PyObject *, frame.code, code_file), file, sizeof file);
    return frame.address && strncmp(file, "<frozen ", strlen("<frozen ")) != 0 &&
           !wh_py_module_is(frame, "codecs");
}

void wh_py_count_from_main(void)
{
    is_starting = true;
}

static inline bool is_left_out(void)
{
    return WH_UNLIKELY(is_starting) && (is_starting = !has_program_started());
}

static inline void enter(struct wh_live_profile *profile, uint32_t function, enum wh_call_kind kind)
{
    if (WH_UNLIKELY(--profile->calls_to_pace_check < 0))
        wh_py_check_pace(profile);
    wh_call_enter(profile, function, kind);
}

void wh_py_count_code(struct wh_live_profile *profile, const PyObject *code, enum wh_call_kind kind)
{
    if (is_left_out())
        return;
    enter(profile, wh_py_function_of(code), kind);
    if (WH_UNLIKELY(profile->prices.drag) && !profile->uncounted_depth && profile->top->calls == 1)
        wh_py_bound_drag(profile->top, code);
}

static const PyObject *type_with(const PyObject *type, const struct wh_py_method_definition *wanted)
{
    for (; type; type = WH_PY_FIELD(PyObject *, type, type_base)) {
        const struct wh_py_method_definition *method = WH_PY_FIELD(void *, type, type_methods);
        for (; method && method->name; method++)
            if (method == wanted)
                return type;
    }
    return NULL;
}

/* By the name that cProfile gives it. */
WH_COLD static uint32_t define_builtin(PyObject *callable,
                                       const struct wh_py_method_definition *definition)
{
    WH_KEEP_ERRNO;
    WH_INSIDE;
    const PyObject *owner = NULL;
    char module[256] = "";
    if (wh_py_type(callable) == wh_py_more.PyMethodDescr_Type) {
        owner = ((const struct descriptor *)WH_PY_AT(callable, function_definition))->type;
    } else {
        const struct builtin *builtin = (void *)WH_PY_AT(callable, function_definition);
        owner = builtin->self ? type_with(wh_py_type(builtin->self), definition) : NULL;
        if (wh_py_is(builtin->module, WH_PY_IS_TEXT))
            wh_py_read_text(NULL, builtin->module, module, sizeof module);
    }
    char name[512];
    if (owner)
        snprintf(name, sizeof name, "<method '%s' of '%s' objects>", definition->name,
                 WH_PY_FIELD(const char *, owner, type_name));
    else
        snprintf(name, sizeof name, "<built-in method %s%s%s>", module, *module ? "." : "",
                 definition->name);
    const char *kept = wh_text(name);
    return wh_python_function(kept, kept, wh_text("~"), 0);
}

void wh_py_count_builtin(struct wh_live_profile *profile, PyObject *callable)
{
    if (is_left_out())
        return;
    const void *body = WH_PY_AT(callable, function_definition);
    bool is_descriptor = wh_py_type(callable) == wh_py_more.PyMethodDescr_Type;
    const struct wh_py_method_definition *definition =
        is_descriptor ? ((const struct descriptor *)body)->definition
                      : ((const struct builtin *)body)->definition;
    /* Before 3.12 a method is bound just to be told of, and so has one reference. */
    bool is_method = wh_py_has_monitoring() ? is_descriptor : *(const ssize_t *)callable == 1;
    /* Some extensions free their definitions, so the address alone does not tell. */
    uint64_t hash =
        wh_mix(((uintptr_t)definition->name << 16) + wh_era_salt(), (uintptr_t)definition);
    struct wh_memo *memo = &memos[hash >> (64 - MEMO_BITS)];
    uint64_t function;
    if (WH_UNLIKELY(!wh_memo_get(memo, hash, &function))) {
        function = define_builtin(callable, definition);
        wh_memo_set(memo, hash, function);
    }
    enter(profile, (uint32_t)function, is_method ? WH_CALL_BUILTIN_METHOD : WH_CALL_BUILTIN);
}
