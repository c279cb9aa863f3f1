/*
 * Neither protocol has a place for the route, but a framework keeps it at hand. So as the response
 * begins, this looks from the running frames' variables, through attributes with telling names, for
 * a text that fits the path. It runs none of the program's code.
 */
#include "tracer/cpython/requests/requests.h"

enum {
    MOST_FRAMES = 24,
    MOST_LOCALS = 8,
    MOST_DEPTH = 3,
    MOST_MEMBERS = 2048, /* in one search */
    MISSES_TO_SLOW_DOWN = 64,
};

struct route_search {
    const char *path;
    char *route;
    int members_left;
};

/* The variable that last led to one. The code is only ever compared. */
static struct {
    const PyObject *code;
    size_t index;
} lead;
static unsigned misses;

static bool names_route(const char *name)
{
    return strstr(name, "rout") || strstr(name, "rule") || strstr(name, "template");
}

static bool may_lead_to_route(const char *name)
{
    return names_route(name) || strstr(name, "match") || strstr(name, "request");
}

static bool try_text(struct route_search *search, const PyObject *value)
{
    char text[WH_PATH_SIZE];
    int start = wh_py_read_text(NULL, value, text, sizeof text) && *text
                    ? wh_route_fit(text, search->path)
                    : -1;
    if (start < 0)
        return false;
    /* With no placeholder, it may be no more than a copy of the path. */
    if (wh_route_varies(text))
        wh_route_join(search->route, text, search->path, (size_t)start);
    else
        wh_path_fold(search->route, search->path, strlen(search->path));
    return true;
}

/* A new reference to a dictionary, or to the attributes of an instance of a class; or NULL. */
static PyObject *members_of(PyObject *object)
{
    if (wh_py_is(object, WH_PY_IS_DICT))
        return wh_py_new_reference(object);
    return wh_py_is(object, WH_PY_IS_CLASS) && !wh_py_is(object, WH_PY_IS_TYPE)
               ? wh_py_quietly(wh_py.PyObject_GenericGetDict(object, NULL))
               : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_DEPTH
static bool look_in(struct route_search *search, PyObject *object, bool is_route, int depth)
{
    WH_OWNED *members = depth ? members_of(object) : NULL;
    if (!members)
        return false;
    WH_PY_LOCKED(members);
    bool found = false;
    PyObject *key, *value;
    for (ssize_t at = 0;
         !found && search->members_left-- > 0 && wh_py.PyDict_Next(members, &at, &key, &value);) {
        bool is_text = wh_py_is(value, WH_PY_IS_TEXT);
        char name[32];
        /* The texts in a dictionary may be a client's. */
        if ((is_text ? members == object : !wh_py_is(value, WH_PY_IS_CLASS)) ||
            !wh_py_is(key, WH_PY_IS_TEXT) || !wh_py_read_text(NULL, key, name, sizeof name))
            continue;
        if (is_text) {
            found = (names_route(name) || (is_route && (strstr(name, "pat")))) &&
                    try_text(search, value);
        } else if (may_lead_to_route(name)) {
            WH_OWNED *kept = value;
            wh_py.Py_IncRef(kept);
            found = look_in(search, kept, names_route(name), depth - 1);
        }
    }
    return found;
}

static bool look_from(struct route_search *search, struct wh_py_frame frame, size_t index)
{
    WH_OWNED *value = wh_py_local_value(frame, index);
    return value && look_in(search, value, false, MOST_DEPTH);
}

/* Searches that keep failing grow rare, but a route may be all that keeps a value out of a name. */
static bool is_worth_searching(const struct wh_application_call *call)
{
    unsigned missed = WH_ADD(misses, 1);
    if (missed < MISSES_TO_SLOW_DOWN || missed % MISSES_TO_SLOW_DOWN == 0)
        return true;
    WH_GUARD(&wh_requests);
    return wh_path_is_new_name(call->method, call->path);
}

bool wh_py_find_route(PyObject *scope, const struct wh_application_call *call,
                      char route[WH_PATH_SIZE])
{
    struct route_search search = {call->path, route, MOST_MEMBERS};
    *route = '\0';
    if (scope && look_in(&search, scope, false, MOST_DEPTH))
        return true;
    WH_EACH_PY_FRAME (frame, WH_LOAD(lead.code) ? MOST_FRAMES : 0)
        if (frame.code == WH_LOAD(lead.code) && look_from(&search, frame, WH_LOAD(lead.index)))
            return true;
    if (!is_worth_searching(call))
        return false;
    WH_EACH_PY_FRAME (frame, MOST_FRAMES) {
        for (size_t index = 0; index < MOST_LOCALS && wh_py_local_name(frame, index); index++) {
            if (look_from(&search, frame, index)) {
                WH_STORE(lead.code, frame.code);
                WH_STORE(lead.index, index);
                WH_STORE(misses, 0);
                return true;
            }
        }
    }
    return false;
}
