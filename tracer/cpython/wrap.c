#include "tracer/cpython/wrap.h"

#include "tracer/cpython/object.h"

#include <string.h>

/* Methods compare by their C function, so each original gets a function of its own. */
// clang-format off
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) \
    EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_STAND_IN(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02)
// clang-format on

static struct wh_py_wrapping wrappings[0300];
static size_t wrapping_count;

WH_OUT_OF_LINE PyObject *wh_py_dispatch(PyObject *object, void *a, void *b, void *c, void *d,
                                        const struct wh_py_wrapping *wrapping)
{
    struct wh_live_thread *self = wh_current_if_known();
    if (WH_UNLIKELY(!self))
        return wrapping->original(object, a, b, c, d);
    return wrapping->handler(self, &(struct wh_py_call){wrapping, object, {a, b, c, d}});
}

#define DEFINE_STAND_IN(n)                                                              \
    static PyObject *stand_in_##n(PyObject *object, void *a, void *b, void *c, void *d) \
    {                                                                                   \
        return wrappings[n].front(object, a, b, c, d, &wrappings[n]);                   \
    }
EACH_STAND_IN(DEFINE_STAND_IN)

#define LIST_STAND_IN(n) stand_in_##n,
static wh_py_method *const stand_ins[] = {EACH_STAND_IN(LIST_STAND_IN)};

static void wrap(wh_py_method **function, int flags, wh_py_front *front, wh_py_handler *handler)
{
    WH_GUARD(wrappings);
    size_t index = 0;
    for (; index < wrapping_count; index++) {
        const struct wh_py_wrapping *known = &wrappings[index];
        if (*function == stand_ins[index])
            return;
        if (known->original == *function && known->handler == handler && known->flags == flags)
            break;
    }
    if (!*function || index == WH_LENGTH(wrappings))
        return;
    wrappings[index] = (struct wh_py_wrapping){front, *function, handler, flags};
    wrapping_count = wh_max(wrapping_count, index + 1);
    WH_STORE(*function, stand_ins[index]);
}

void wh_py_wrap_definition(struct wh_py_method_definition *method, wh_py_front *front,
                           wh_py_handler *handler)
{
    wrap(&method->function, method->flags, front, handler);
}

static bool is_listed(const char *name, const char *names)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

void wh_py_wrap_hot_methods(PyObject *type, const char *names, wh_py_front *front,
                            wh_py_handler *handler)
{
    if (!wh_py_is(type, WH_PY_IS_TYPE))
        return;
    struct wh_py_method_definition *method = WH_PY_FIELD(void *, type, type_methods);
    for (; method && method->name; method++)
        if (is_listed(method->name, names))
            wrap(&method->function, method->flags, front, handler);
}

void wh_py_wrap_methods(PyObject *type, const char *names, wh_py_handler *handler)
{
    wh_py_wrap_hot_methods(type, names, wh_py_dispatch, handler);
}

/* Cython's functions begin as Python's own do. */
static bool is_c_function(const PyObject *object)
{
    return wh_py_type(object) == wh_py.PyCFunction_Type ||
           strcmp(wh_py_type_name(wh_py_type(object)), "cython_function_or_method") == 0;
}

void wh_py_wrap_members(PyObject *type, const char *names, wh_py_handler *handler)
{
    wh_py_wrap_methods(type, names, handler);
    for (size_t length; (length = strcspn(names, " ")); names += length + !!names[length]) {
        char name[32] = "";
        memcpy(name, names, wh_min(length, sizeof name - 1));
        WH_OWNED *member = wh_py_named_member(type, name);
        if (member && is_c_function(member)) {
            struct wh_py_method_definition *method =
                WH_PY_FIELD(void *, member, function_definition);
            wrap(&method->function, method->flags, wh_py_dispatch, handler);
        }
    }
}

void wh_py_wrap_functions(PyObject *module, const char *names, wh_py_handler *handler)
{
    PyObject *member;
    for (ssize_t at = 0; wh_py.PyDict_Next(wh_py.PyModule_GetDict(module), &at, NULL, &member);) {
        if (!is_c_function(member))
            continue;
        struct wh_py_method_definition *function = WH_PY_FIELD(void *, member, function_definition);
        if (is_listed(function->name, names))
            wrap(&function->function, function->flags, wh_py_dispatch, handler);
    }
}

void wh_py_wrap_hot_slot(PyObject *type, int offset, wh_py_front *front)
{
    wrap((wh_py_method **)((char *)type + offset), 0, front, NULL);
}

void wh_py_wrap_slot(PyObject *type, int offset, wh_py_handler *handler)
{
    if (wh_py_is(type, WH_PY_IS_TYPE))
        wrap((wh_py_method **)((char *)type + offset), 0, wh_py_dispatch, handler);
}

struct wh_py_arguments wh_py_arguments(const struct wh_py_call *call)
{
    int flags = call->wrapping->flags;
    void *const *words = call->words + !!(flags & WH_PY_WITH_CLASS);
    bool keywords = flags & WH_PY_KEYWORDS;
    if (flags & WH_PY_FASTCALL)
        return (struct wh_py_arguments){words[0], (size_t)words[1], keywords && words[2]};
    if (flags & WH_PY_VARARGS)
        return (struct wh_py_arguments){wh_py_tuple_items(words[0]), wh_py_tuple_size(words[0]),
                                        keywords && words[1]};
    return (struct wh_py_arguments){(PyObject *const *)words, !!(flags & WH_PY_ONE), false};
}

PyObject *wh_py_keyword(const struct wh_py_call *call, const char *name)
{
    int flags = call->wrapping->flags;
    void *const *words = call->words + !!(flags & WH_PY_WITH_CLASS);
    struct wh_py_arguments arguments = wh_py_arguments(call);
    if (!arguments.has_keywords)
        return NULL;
    if (!(flags & WH_PY_FASTCALL))
        return wh_py.PyDict_GetItemString(words[1], name);
    for (size_t i = 0; i < wh_py_tuple_size(words[2]); i++)
        if (wh_py_text_is(wh_py_tuple_items(words[2])[i], name))
            return arguments.items[arguments.count + i];
    return NULL;
}
