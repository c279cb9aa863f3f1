/*
 * The scout is the interpreter's function for evaluating frames (PEP 523). Before 3.11 that costs
 * next to nothing, so it stays, and sees every call. From then on it makes each call a call in C,
 * so it is out only for some frames a second, and never deep in the C stack.
 */
#include "tracer/base/libc.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/state/notice.h"

#include <dlfcn.h>

enum {
    MOST_SAVED = 20000, /* of frames, as at the start */
    NS_A_FRAME = 100000,
    MOST_A_TICK = 500,
    /* A server may have used all that up as it started. */
    FIRST_CONNECTIONS = 4,
    FOR_A_CONNECTION = 2000,
    MOST_LEVELS = 48,
    MOST_CALLERS = 64,
    DEEPEST_BYTES = 16 << 10,
    PROBED_BYTES = 64 << 10,
    OWNED_BY_THREAD = 0,
};

typedef PyObject *evaluator(void *thread_state, void *frame, int throws);

struct wh_py_for_requests wh_py_for_requests;

static bool is_ready;
static size_t slot_offset; /* of the interpreter's `eval_frame` */
static long allowance = MOST_SAVED;
static uint64_t allowed_ns;
static unsigned connections;
static int deep_frames; /* that keep it in until they return */
static __thread unsigned levels;
static __thread uintptr_t stack_top;

static evaluator scout;

static bool stays(void)
{
    return wh_py_layout.minor < 11;
}

/* The public setter needs a thread state, and stops the world where there is no GIL. */
static bool switch_scout(bool on)
{
    const char *state = wh_py.PyInterpreterState_Main();
    if (!state || !WH_LOAD(slot_offset) || wh_py_is_finalizing())
        return true;
    const void **slot = (void *)(state + slot_offset);
    const void *usual = stays() ? wh_py.evaluate : NULL;
    const void *ours = scout, *present = on ? usual : ours;
    return WH_REPLACE(*slot, &present, on ? ours : usual) || present == ours;
}

static void send_out(void)
{
    if (WH_LOAD(wh_wants_requests) && WH_LOAD(allowance) > 0 && WH_LOAD(deep_frames) <= 0 &&
        !switch_scout(true))
        WH_STORE(wh_notices[WH_LIMIT_NO_SCOUT], 1);
}

static bool is_starting(const void *frame)
{
    return stays() ? WH_PY_FIELD(int, frame, frame_instruction) < 0
                   : WH_PY_FIELD(char, frame, frame_owner) == OWNED_BY_THREAD;
}

/* From 3.11. It is the member before the globals. */
static PyObject *function_of(const void *frame)
{
    return wh_py_untag(((char **)WH_PY_AT(frame, frame_globals))[-1]);
}

/* Before 3.11 a generator's frame is first evaluated at its first step. NULL for any other. */
static PyObject *generator_of(const void *frame)
{
    return stays() ? ((PyObject **)WH_PY_AT(frame, frame_instruction))[-1] : NULL;
}

/* Before 3.11 an argument that a closure uses has moved to a cell of the same name. */
WH_OUT_OF_LINE static PyObject *moved_argument(struct wh_py_frame frame, size_t index,
                                               size_t locals)
{
    PyObject *name = wh_py_local_name(frame, index);
    for (size_t cell = locals; wh_py_local_name(frame, cell); cell++) {
        if (wh_py_local_name(frame, cell) == name) {
            WH_OWNED *value = wh_py_local_value(frame, cell);
            return value; /* which the cell keeps */
        }
    }
    return NULL;
}

/* Returns how many there are, or 0 if none is a dictionary. */
static size_t read_arguments(struct wh_py_frame frame, PyObject **arguments)
{
    size_t locals = wh_py_tuple_size(WH_PY_FIELD(PyObject *, frame.code, code_local_names));
    bool has_cells =
        stays() && wh_py_tuple_size(WH_PY_FIELD(PyObject *, frame.code, code_cell_names));
    bool has_dictionary = false;
    size_t count = 0;
    for (; count < wh_min(locals, WH_PY_MOST_ARGUMENTS); count++) {
        arguments[count] = wh_py_known_local(frame, count)
                               ?: has_cells ? moved_argument(frame, count, locals)
                                            : NULL;
        if (!arguments[count])
            break;
        has_dictionary |= wh_py_is(arguments[count], WH_PY_IS_DICT);
    }
    return has_dictionary && count >= 2 ? count : 0;
}

WH_OUT_OF_LINE static struct wh_py_application_call examine(struct wh_py_frame frame)
{
    PyObject *arguments[WH_PY_MOST_ARGUMENTS];
    size_t count = read_arguments(frame, arguments);
    struct wh_live_thread *self = count ? wh_current_if_known() : NULL;
    if (!self || wh_py.PyErr_Occurred() ||
        (!stays() && wh_py_is_claimed(function_of(frame.address))))
        return (struct wh_py_application_call){0};
    struct wh_py_application_call call =
        wh_py_application_called(self, frame.code, arguments, count);
    if (call.request.id && !stays())
        wh_py_claim(function_of(frame.address));
    return call;
}

static bool is_argument(struct wh_py_frame frame, size_t index)
{
    return (long)index < wh_py_integer_attribute((PyObject *)frame.code, "co_argcount");
}

bool wh_py_claim_callers(const PyObject *environment)
{
    bool has_some = false;
    WH_EACH_PY_FRAME (frame, stays() ? 0 : MOST_CALLERS) {
        PyObject *arguments[WH_PY_MOST_ARGUMENTS];
        size_t count = read_arguments(frame, arguments);
        for (size_t i = 1; i < count; i++) {
            if (arguments[i - 1] == environment &&
                wh_py_for_requests.PyCallable_Check(arguments[i]) &&
                (wh_py_is_claimed(function_of(frame.address)) || is_argument(frame, i))) {
                wh_py_claim(function_of(frame.address));
                has_some |= wh_py_is_claimed(function_of(frame.address));
            }
        }
    }
    return has_some;
}

/* The levels alone would do, but for greenlets, which leave theirs counted while they are away. */
static bool is_deep(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    stack_top = wh_max(stack_top, here);
    return levels > MOST_LEVELS && stack_top - here > DEEPEST_BYTES;
}

static PyObject *evaluate(void *thread_state, void *frame, int throws)
{
    levels++;
    PyObject *result = ((evaluator *)wh_py.evaluate)(thread_state, frame, throws);
    levels--;
    return result;
}

static PyObject *evaluate_unseen(void *thread_state, void *frame, int throws, bool keeps_it_in)
{
    WH_ADD(deep_frames, keeps_it_in);
    switch_scout(false);
    PyObject *result = evaluate(thread_state, frame, throws);
    WH_ADD(deep_frames, -(int)keeps_it_in);
    send_out();
    return result;
}

static PyObject *scout(void *thread_state, void *address, int throws)
{
    struct wh_py_frame frame = {address, wh_py_untag(WH_PY_FIELD(char *, address, frame_code))};
    if (!stays()) {
        /* Imports would use up the allowance just before a server's first request. */
        if (is_deep() || wh_py_function_is(frame, "_find_and_load"))
            return evaluate_unseen(thread_state, address, throws, is_deep());
        WH_STORE(allowance, WH_LOAD(allowance) - 1);
    }
    if (!WH_LOAD(wh_wants_requests) || WH_LOAD(allowance) <= 0)
        switch_scout(false);
    struct wh_py_application_call call =
        !throws && is_starting(address) ? examine(frame) : (struct wh_py_application_call){0};
    /* Where it stays it is in every call, so it must leave no frame of its own on the C stack. */
    if (stays() && !call.request.id)
        return ((evaluator *)wh_py.evaluate)(thread_state, address, throws);
    PyObject *generator = call.request.id ? generator_of(address) : NULL;
    PyObject *result = evaluate(thread_state, address, throws);
    if (call.request.id)
        wh_py_application_returned(call, result ? generator ?: result : NULL);
    return result;
}

/* Asks the getter about a make-believe interpreter, each word of which is its own offset. */
static size_t find_slot(void)
{
    static uintptr_t words[PROBED_BYTES / sizeof(uintptr_t)];
    for (size_t i = 0; i < WH_LENGTH(words); i++)
        words[i] = i * sizeof *words;
    uintptr_t offset = (uintptr_t)wh_py_for_requests._PyInterpreterState_GetEvalFrameFunc(words);
    return offset < sizeof words ? offset : 0;
}

void wh_py_scout(uint64_t now)
{
    if (!WH_LOAD(is_ready))
        return;
    if (!WH_LOAD(slot_offset))
        WH_STORE(slot_offset, find_slot());
    long earned = (long)wh_min(wh_since(allowed_ns, now) / NS_A_FRAME, MOST_A_TICK);
    long left = WH_LOAD(allowance);
    allowed_ns = now;
    if (left < MOST_SAVED)
        WH_STORE(allowance, left + earned);
    send_out();
}

void wh_py_scout_connection(void)
{
    if (WH_LOAD(connections) >= FIRST_CONNECTIONS)
        return;
    WH_ADD(connections, 1);
    if (WH_LOAD(allowance) < FOR_A_CONNECTION)
        WH_STORE(allowance, FOR_A_CONNECTION);
    send_out();
}

#define FIND_OBJECT(name) complete &= (wh_py_for_requests.name = wh_symbol(library, #name)) != NULL;
#define FIND_FUNCTION(result, name, parameters) FIND_OBJECT(name)

static bool find_symbols(void *library)
{
    bool complete = true;
    WH_PY_REQUEST_FUNCTIONS(FIND_FUNCTION)
    WH_PY_REQUEST_OBJECTS(FIND_OBJECT)
    if (wh_py_layout.minor >= 12)
        FIND_OBJECT(PyFunction_SetVectorcall)
    return complete;
}

void wh_py_requests_start(void)
{
    void *library = wh_symbol(RTLD_DEFAULT, "Py_GetVersion")
                        ? RTLD_DEFAULT
                        : dlopen(wh_py.image.map->l_name, RTLD_LAZY | RTLD_NOLOAD);
    bool is_found = wh_py.evaluate && find_symbols(library);
    dlerror(); /* or the program would find the tracer's */
    if (!is_found)
        return;
    WH_STORE(is_ready, true);
    if (WH_LOAD(wh_wants_requests)) {
        WH_STORE(slot_offset, find_slot());
        send_out();
    }
}

void wh_py_requests_after_fork(void)
{
    allowance = MOST_SAVED;
    connections = 0;
    deep_frames = 0;
}
