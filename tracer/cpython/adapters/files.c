/* Buffered files have a lock that print() takes. Whoever is inside one and not waiting holds it. */
#include "tracer/cpython/frames.h"
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/state/text.h"

#include <stdio.h>
#include <stdlib.h>

static bool records_paths; /* which are the program's data, and may come from its arguments */

/* After a wait, since a libc hook cannot look at the file. */
WH_COLD static void name_lock(struct wh_live_resource *resource, PyObject *file)
{
    WH_OWNED *raw = wh_py_attribute(file, "raw");
    WH_OWNED *name = wh_py_attribute(raw, "name");
    char text[256];
    if (!wh_py_read_text(NULL, name, text, sizeof text)) {
        if (!wh_py_is(name, WH_PY_IS_LONG))
            return;
        (void)snprintf(text, sizeof text, "descriptor %ld", wh_py_integer(name));
    } else if (!records_paths && strncmp(text, "<std", 4) != 0) {
        return;
    }
    const char *known = strcmp(text, "<stdout>") == 0   ? "sys.stdout"
                        : strcmp(text, "<stderr>") == 0 ? "sys.stderr"
                                                        : text;
    WH_STORE(resource->definition.name, wh_text(known));
}

static PyObject *use_file(struct wh_live_thread *self, const struct wh_py_call *call)
{
    WH_STORE(self->python.in_file, call->object);
    PyObject *result = wh_py_proceed(call);
    WH_STORE(self->python.in_file, NULL); /* not the outer call's: greenlets interleave them */
    struct wh_live_resource *waited = self->python.unnamed_file_lock;
    self->python.unnamed_file_lock = NULL;
    if (WH_UNLIKELY(waited) && result)
        name_lock(waited, call->object);
    return result;
}

void wh_py_patch_io_module(PyObject *module)
{
    const char *verbatim = getenv("WHOHELD_VERBATIM");
    records_paths = verbatim && strcmp(verbatim, "1") == 0;
    const char *const types[] = {"BufferedWriter", "BufferedReader", "BufferedRandom"};
    for (size_t i = 0; i < WH_LENGTH(types); i++)
        wh_py_wrap_methods(wh_py_module_member(module, types[i]),
                           "write flush read read1 readinto readline", use_file);
}
