/*
 * Matches the targets of --time with code, at its first call. That needs no import hook, and finds
 * a function under its decorators. None of the program's code runs for it.
 */
#include "tracer/base/memo.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/profiling/profiling.h"
#include "tracer/cpython/reader.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/notice.h"
#include "tracer/state/text.h"

enum {
    MOST_TARGETS = 64,
    MEMO_BITS = 15,
    MOST_WRAPPERS = 4,
    /* Bounds what a namesake pays for a target that never comes. */
    MOST_TRIES = 10000,
};

static struct target {
    struct wh_live_timer *timer;
    char module[WH_TIMER_NAME_SIZE];
    const char *path; /* Class.method */
    const char *name; /* its last part */
} * targets;
static size_t target_count;
static struct wh_memo *examined;

uint32_t wh_py_timing;

bool wh_py_targets_start(void)
{
    targets = wh_reserve(MOST_TARGETS * sizeof *targets);
    examined = wh_reserve(sizeof *examined << MEMO_BITS);
    return targets && examined;
}

bool wh_py_has_targets(void)
{
    return target_count;
}

static void choose(const char *text)
{
    struct wh_live_timer *timer = wh_timer_get(text, false, NULL);
    const char *colon = timer ? strchr(timer->name, ':') : NULL;
    if (!colon || timer->always)
        return;
    if (target_count == MOST_TARGETS) {
        wh_notice(WH_LIMIT_TIMERS);
        return;
    }
    timer->always = true;
    struct target *target = &targets[target_count++];
    const char *dot = strrchr(colon, '.');
    *target = (struct target){.timer = timer, .path = colon + 1, .name = (dot ?: colon) + 1};
    memcpy(target->module, timer->name, colon - timer->name);
    WH_ADD(wh_py_timing, 1);
}

void wh_py_targets_choose(const char *list)
{
    while (*list) {
        size_t length = strcspn(list, ",");
        char text[WH_TIMER_NAME_SIZE];
        wh_text_copy(text, wh_min(length + 1, sizeof text), list);
        if (length)
            choose(text);
        list += length + (list[length] == ',');
    }
}

static bool is_text(const PyObject *object, const char *wanted)
{
    char text[WH_TIMER_NAME_SIZE];
    return wh_py_is(object, WH_PY_IS_TEXT) && wh_py_read_text(NULL, object, text, sizeof text) &&
           strcmp(text, wanted) == 0;
}

/* Whether the file is that of the module: .../shop/app.py for `app` and for `shop.app`. */
static bool is_file_of(const PyObject *file, const char *module)
{
    char path[4096];
    if (!wh_py_read_text(NULL, file, path, sizeof path))
        return false;
    size_t length = strlen(module);
    size_t size = strlen(path);
    if (size < length + 3 || strcmp(path + size - 3, ".py") != 0)
        return false;
    const char *start = path + size - 3 - length;
    for (size_t i = 0; i < length; i++)
        if (start[i] != (module[i] == '.' ? '/' : module[i]))
            return false;
    return start == path || start[-1] == '/';
}

/* The main script answers to its file's name too, and multiprocessing renames it in a child. */
static bool is_in_module(const struct target *target, const PyObject *code, PyObject *globals)
{
    PyObject *name = wh_py.PyDict_GetItemString(globals, "__name__");
    if (!is_text(name, "__main__") && !is_text(name, "__mp_main__"))
        return is_text(name, target->module);
    return strcmp(target->module, "__main__") == 0 ||
           is_file_of(WH_PY_FIELD(PyObject *, code, code_file), target->module);
}

/* A new reference to what the dotted path names, or NULL. */
static PyObject *resolve(PyObject *globals, const char *path)
{
    PyObject *object = NULL;
    for (bool first = true; *path && (first || object); first = false) {
        char part[WH_TIMER_NAME_SIZE];
        size_t length = strcspn(path, ".");
        wh_text_copy(part, length + 1, path);
        path += length + (path[length] == '.');

        WH_OWNED *owner = object;
        WH_OWNED *key = wh_py_quietly(wh_py.PyUnicode_InternFromString(part));
        if (!key)
            return NULL;
        if (first)
            object = wh_py_quietly(wh_py.PyObject_GetItem(globals, key));
        else if (wh_py_is(owner, WH_PY_IS_TYPE))
            object = wh_py_class_member(owner, key);
        else
            object = wh_py_type(owner) == wh_py.PyModule_Type ? wh_py_stored(owner, key) : NULL;
    }
    return object;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the source is indented
static bool encloses(const PyObject *outer, const PyObject *code)
{
    WH_OWNED *constants = wh_py_attribute((PyObject *)outer, "co_consts");
    for (size_t i = 0; wh_py_is(constants, WH_PY_IS_TUPLE) && i < wh_py_tuple_size(constants);
         i++) {
        const PyObject *inner = wh_py_tuple_items(constants)[i];
        if (inner == code || (wh_py_type(inner) == wh_py.PyCode_Type && encloses(inner, code)))
            return true;
    }
    return false;
}

/* Whether the object is the code's function (or with `is_local` the one round it), or wraps it. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_WRAPPERS
static bool leads_to(PyObject *object, const PyObject *code, bool is_local, int wrappers)
{
    if (!object || wrappers < 0)
        return false;
    if (wh_py_type(object) == wh_py.PyFunction_Type) {
        const PyObject *own = wh_py.PyFunction_GetCode(object);
        if (is_local ? encloses(own, code) : own == code)
            return true;
        WH_OWNED *cells = wh_py_attribute(object, "__closure__");
        for (size_t i = 0; wh_py_is(cells, WH_PY_IS_TUPLE) && i < wh_py_tuple_size(cells); i++) {
            WH_OWNED *value = wh_py.PyCell_Get(wh_py_tuple_items(cells)[i]);
            if (leads_to(value, code, is_local, wrappers - 1))
                return true;
        }
    }
    static const char *const members[] = {"__wrapped__", "__func__", "fget", "fset", "func"};
    for (size_t i = 0; i < WH_LENGTH(members); i++) {
        WH_OWNED *inner = wh_py_attribute(object, members[i]);
        if (leads_to(inner, code, is_local, wrappers - 1))
            return true;
    }
    return false;
}

enum verdict {
    NO,
    YES,
    NOT_YET, /* its name fits, but the target does not exist so far */
};

static enum verdict judge(const struct target *target, PyObject *code, PyObject *globals)
{
    if (!is_text(WH_PY_FIELD(PyObject *, code, code_name), target->name) ||
        wh_py_text_is(WH_PY_FIELD(PyObject *, code, code_file), WH_PY_OWN_FILE))
        return NO;
    bool is_home = is_in_module(target, code, globals);
    if (is_home && wh_py_layout.minor >= 11 &&
        is_text(WH_PY_FIELD(PyObject *, code, code_qualname), target->path))
        return YES;
    /* Before 3.11, code does not know what encloses it. Late in the exit, sys.modules is gone. */
    const char *locals = strstr(target->path, ".<locals>");
    if ((locals && wh_py_layout.minor >= 11) || wh_py_is_finalizing())
        return NO;

    /* By what the name stands for, which also finds what was inherited or imported. */
    PyObject *module = wh_py.PyDict_GetItemString(wh_py.PyImport_GetModuleDict(), target->module);
    if (!is_home && !wh_py_module_member(module, "__name__"))
        return NOT_YET;
    char path[WH_TIMER_NAME_SIZE];
    wh_text_copy(path, locals ? (size_t)(locals - target->path) + 1 : sizeof path, target->path);
    WH_OWNED *named = resolve(is_home ? globals : wh_py.PyModule_GetDict(module), path);
    return named ? leads_to(named, code, locals, MOST_WRAPPERS) : NOT_YET;
}

bool wh_py_match_targets(PyObject *code, PyObject *globals)
{
    uint64_t key = wh_py_code_key(code);
    uint64_t tries;
    struct wh_memo *memo = &examined[key >> (64 - MEMO_BITS)];
    if (!wh_memo_get(memo, key, &tries))
        tries = 0;
    if (WH_LIKELY(tries == MOST_TRIES))
        return true;
    globals = globals ?: wh_py_globals(wh_py_innermost());
    bool is_settled = true;
    for (size_t i = 0; wh_py_is(globals, WH_PY_IS_DICT) && i < target_count; i++) {
        enum verdict verdict = judge(&targets[i], code, globals);
        if (verdict == YES)
            wh_py_time_code(code, targets[i].timer);
        is_settled &= verdict != NOT_YET;
    }
    wh_memo_set(memo, key, is_settled ? MOST_TRIES : tries + 1);
    return is_settled;
}
