#include "tracer/cpython/api.h"

#include "tracer/base/libc.h"
#include "tracer/state/notice.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct wh_py wh_py;

#define FIND_OBJECT(name) complete &= (wh_py.name = wh_symbol(library, #name)) != NULL;
#define FIND_FUNCTION(result, name, parameters) FIND_OBJECT(name)

static bool find_symbols(void *library)
{
    bool complete = true;
    WH_PY_FUNCTIONS(FIND_FUNCTION)
    WH_PY_OBJECTS(FIND_OBJECT)
    wh_py.lookup_reference = wh_symbol(library, "_PyType_LookupRef");
    if (wh_py_layout.minor >= 13)
        wh_py.get_item_reference = wh_symbol(library, "PyDict_GetItemRef");
    if (wh_py_layout.minor >= 12)
        wh_py.add_pending_call = wh_symbol(library, "_PyEval_AddPendingCall");
    if (!wh_py_layout.free_threaded)
        return complete;
    wh_py.begin_critical_section = wh_symbol(library, "PyCriticalSection_Begin");
    wh_py.end_critical_section = wh_symbol(library, "PyCriticalSection_End");
    return complete && wh_py.lookup_reference && wh_py.begin_critical_section &&
           wh_py.end_critical_section;
}

bool wh_py_find(const void *caller)
{
    /* An embedder may have loaded libpython privately. */
    void *library = RTLD_DEFAULT;
    struct wh_image image = wh_image_of(caller);
    if (!wh_symbol(library, "Py_GetVersion") && image.map)
        library = dlopen(image.map->l_name, RTLD_LAZY | RTLD_NOLOAD);

    const char *(*get_version)(void) = wh_symbol(library, "Py_GetVersion");
    if (get_version) {
        const char *version = get_version();
        memcpy(wh_py.version, version, wh_min(strcspn(version, " "), sizeof wh_py.version - 1));
        int minor = strncmp(version, "3.", 2) == 0 ? (int)strtol(version + 2, NULL, 10) : 0;
        wh_py.runtime = wh_symbol(library, "_PyRuntime");
        wh_py.evaluate = wh_symbol(library, "_PyEval_EvalFrameDefault");
        wh_py.image = wh_whole_image_of(get_version);
        wh_py.known = wh_py_layout_select(minor, wh_py.runtime) && find_symbols(library);
        if (!wh_py.known)
            wh_notice(WH_LIMIT_UNKNOWN_PYTHON);
    }
    dlerror(); /* or the program would find the tracer's */
    return get_version != NULL;
}
