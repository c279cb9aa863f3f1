/* threading.excepthook, which is told of the exception that ends a thread. */
#include "tracer/cpython/modules.h"
#include "tracer/cpython/object.h"
#include "tracer/cpython/stacks.h"
#include "tracer/cpython/wrap.h"
#include "tracer/state/stack.h"

enum {
    CLASS,
    VALUE,
    TRACEBACK,
    THREAD,
    FIELDS,
};

/* How every version's traceback goes on from its type. To ask for tb_frame would be audited. */
struct traceback_start {
    PyObject *type, *next, *frame;
};

/* Returns 0 if the stack cannot be known. */
static uint32_t stack_of(PyObject *entry)
{
    uint32_t stack = 0;
    for (int depth = 0;
         depth < WH_FULL_STACK && entry && wh_py_type(entry) == wh_py.PyTraceBack_Type; depth++) {
        const struct traceback_start *start = (const void *)WH_PY_AT(entry, object_type);
        WH_OWNED *line = wh_py_quietly(wh_py.PyObject_GetAttrString(entry, "tb_lineno"));
        WH_OWNED *code = start->frame ? wh_py.PyFrame_GetCode(start->frame) : NULL;
        uint32_t function = code ? wh_py_function_of(code) : 0;
        if (!function || !(stack = wh_stack_push(stack, function, (uint32_t)wh_py_integer(line))))
            return 0;
        entry = start->next;
    }
    return stack;
}

static PyObject *report_exception(struct wh_live_thread *self, const struct wh_py_call *call)
{
    PyObject *news = wh_py_arguments(call).items[0];
    if (!wh_py_is(news, WH_PY_IS_TUPLE) || wh_py_tuple_size(news) != FIELDS)
        return wh_py_proceed(call);
    PyObject **fields = wh_py_tuple_items(news);
    if (fields[THREAD] == self->python.object && wh_py_is(fields[CLASS], WH_PY_IS_TYPE))
        wh_thread_note_exception(self, wh_py_type_name(fields[CLASS]), stack_of(fields[TRACEBACK]));
    return wh_py_proceed(call);
}

void wh_py_patch_excepthook(PyObject *module)
{
    wh_py_wrap_functions(module, "_excepthook", report_exception);
}
