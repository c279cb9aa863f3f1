#include "outside/python/calls.h"

#include "outside/python/classes.h"
#include "outside/python/instructions.h"
#include "outside/python/items.h"

enum {
    MOST_CALLS = 64,
    LONGEST_PATH = 6,  /* of attributes, as in self.pool.lock */
    LONGEST_CALL = 24, /* in instructions */
};

enum act {
    ACQUIRES,
    TRIES, /* it has arguments, so it may fail */
    ENTERS,
    RELEASES,
};

struct lock_call {
    const PyObject *object;
    enum act act;
    guint first, last; /* the variable's instruction, and the one that completes the call */
    guint method;
};

struct routine {
    const PyObject *code;
    const struct wh_far_frame *frame; /* NULL if it is not running, and only `self` is known */
    const PyObject *self;
    GArray *instructions;
    struct lock_call calls[MOST_CALLS];
    size_t call_count;
};

static struct wh_instruction instruction(const struct routine *routine, guint index)
{
    return index < routine->instructions->len
               ? g_array_index(routine->instructions, struct wh_instruction, index)
               : (struct wh_instruction){WH_CODE_LEAVE, .target = -1};
}

/* Variables */

static size_t cell_index(const struct routine *routine, uint32_t argument)
{
    const PyObject *plain = WH_FAR_FIELD(PyObject *, routine->code, code_local_names);
    return argument + (WH_PY_HAS(code_cell_names) ? WH_FAR_FIELD(size_t, plain, object_size) : 0);
}

/* Of the variable that the instruction leaves on top; SIZE_MAX if it is no local one. */
static size_t loaded_local(const struct routine *routine, struct wh_instruction load)
{
    switch (load.role) {
    case WH_CODE_LOAD_LOCAL:
        return load.argument;
    case WH_CODE_LOAD_PAIR:
    case WH_CODE_STORE_AND_LOAD:
        return load.argument & 15;
    case WH_CODE_LOAD_CELL:
        return cell_index(routine, load.argument);
    default:
        return SIZE_MAX;
    }
}

static const PyObject *name_at(const struct routine *routine, size_t index)
{
    return wh_far_tuple_item(WH_FAR_FIELD(PyObject *, routine->code, code_names), index);
}

static const PyObject *loaded_name(const struct routine *routine, struct wh_instruction load)
{
    switch (load.role) {
    case WH_CODE_LOAD_NAME:
        return name_at(routine, load.argument);
    case WH_CODE_LOAD_GLOBAL: /* the lowest bit became a flag */
        return name_at(routine, load.argument >> (wh_py_layout.minor >= 11));
    case WH_CODE_LOAD_ATTRIBUTE:
        return name_at(routine, load.argument >> (wh_py_layout.minor >= 12));
    default:
        return wh_far_local_name(routine->code, loaded_local(routine, load));
    }
}

static bool stores(const struct routine *routine, struct wh_instruction store, const PyObject *name)
{
    const PyObject *code = routine->code;
    switch (store.role) {
    case WH_CODE_STORE_LOCAL:
        return wh_far_local_name(code, store.argument) == name;
    case WH_CODE_STORE_PAIR:
        return wh_far_local_name(code, store.argument >> 4) == name ||
               wh_far_local_name(code, store.argument & 15) == name;
    case WH_CODE_STORE_AND_LOAD:
        return wh_far_local_name(code, store.argument >> 4) == name;
    case WH_CODE_STORE_CELL:
        return wh_far_local_name(code, cell_index(routine, store.argument)) == name;
    case WH_CODE_STORE_NAME:
        return name_at(routine, store.argument) == name;
    default:
        return false;
    }
}

static const PyObject *variable_value(const struct routine *routine, struct wh_instruction load)
{
    size_t local = loaded_local(routine, load);
    if (!routine->frame)
        return local == 0 ? routine->self : NULL;
    if (local != SIZE_MAX)
        return wh_far_local(routine->frame, local);
    const PyObject *globals = WH_FAR_FIELD(PyObject *, routine->frame->address, frame_globals);
    const PyObject *name = loaded_name(routine, load);
    return name ? wh_far_find_name(wh_far_entries(globals), name) : NULL;
}

static const PyObject *attribute_value(const PyObject *object, const PyObject *name)
{
    const PyObject *value = wh_far_find_name(wh_far_attributes(object), name);
    WH_EACH_FAR_CLASS (class, wh_far_class(object) == WH_FAR_TYPE ? object : wh_far_type(object))
        value = value ?: wh_far_find_name(wh_far_members(class), name);
    return value;
}

/* Calls */

/* As in `(a if c else b).acquire()`. */
static bool has_two_ways(const struct routine *routine, const struct lock_call *call)
{
    for (guint i = call->first; i-- > 0 && call->first - i < LONGEST_CALL;) {
        int32_t target = instruction(routine, i).target;
        if (target > instruction(routine, call->first).offset &&
            target <= instruction(routine, call->method).offset)
            return true;
    }
    return false;
}

/* What a variable and its attributes, loaded just before an instruction, have now. */
static void find_object(const struct routine *routine, struct lock_call *call)
{
    call->first = call->method - 1;
    while (instruction(routine, call->first).role == WH_CODE_LOAD_ATTRIBUTE)
        call->first--;
    if (call->method - call->first > LONGEST_PATH || has_two_ways(routine, call))
        return;
    call->object = variable_value(routine, instruction(routine, call->first));
    for (guint i = call->first + 1; i < call->method && call->object; i++)
        call->object = attribute_value(call->object, loaded_name(routine, instruction(routine, i)));
}

/* 0 if there is none nearby. */
static guint next_with_role(const struct routine *routine, guint from, enum wh_opcode_role role)
{
    for (guint i = from; i < from + LONGEST_CALL; i++)
        if (instruction(routine, i).role == role)
            return i;
    return 0;
}

static bool find_act(const struct routine *routine, struct lock_call *call)
{
    struct wh_instruction at = instruction(routine, call->method);
    if (at.role == WH_CODE_WITH || at.role == WH_CODE_LOAD_SPECIAL) {
        call->act = ENTERS;
        call->last = at.role == WH_CODE_WITH ? call->method
                                             : next_with_role(routine, call->method, WH_CODE_CALL);
        return true;
    }
    if (at.role != WH_CODE_LOAD_ATTRIBUTE)
        return false;
    const PyObject *name = loaded_name(routine, at);
    bool releases = wh_far_text_is(name, "release") || wh_far_text_is(name, "__exit__");
    if (!releases && !wh_far_text_is(name, "acquire") && !wh_far_text_is(name, "__enter__"))
        return false;
    call->last = next_with_role(routine, call->method, WH_CODE_CALL);
    bool is_bare = call->last == call->method + 1 && !instruction(routine, call->last).argument;
    call->act = releases ? RELEASES : is_bare ? ACQUIRES : TRIES;
    if (instruction(routine, call->last + 1).role == WH_CODE_AWAIT)
        call->last = next_with_role(routine, call->last, WH_CODE_DISCARD);
    return call->last;
}

static void find_calls(struct routine *routine)
{
    for (guint i = 1; i < routine->instructions->len; i++) {
        struct lock_call call = {.method = i};
        if (!find_act(routine, &call))
            continue;
        find_object(routine, &call);
        if (call.object && routine->call_count == MOST_CALLS) {
            routine->call_count = 0; /* a release might be missed */
            return;
        }
        if (call.object)
            routine->calls[routine->call_count++] = call;
    }
}

/* Ways through the code */

enum mark {
    REACHED = 1,
    NOT_ONWARD = 2, /* to go on to the next instruction is to have the lock */
    NOT_BY_JUMP = 4,
};

struct flood {
    const struct routine *routine;
    const GArray *handlers;
    uint8_t *marks;
    GArray *pending;
};

static void reach(struct flood *flood, guint index)
{
    if (index >= flood->routine->instructions->len || flood->marks[index] & REACHED)
        return;
    flood->marks[index] |= REACHED;
    g_array_append_val(flood->pending, index);
}

/* Marks all that can be reached from `start` without acquiring the lock. */
static void flood_from(struct flood *flood, guint start)
{
    const GArray *instructions = flood->routine->instructions;
    for (reach(flood, start); flood->pending->len;) {
        guint index = g_array_index(flood->pending, guint, flood->pending->len - 1);
        g_array_set_size(flood->pending, flood->pending->len - 1);
        struct wh_instruction at = instruction(flood->routine, index);
        const struct wh_handler *handler = wh_handler_at(flood->handlers, at.offset);
        if (at.role != WH_CODE_LEAVE && !(flood->marks[index] & NOT_ONWARD))
            reach(flood, index + 1);
        if (at.target >= 0 && !(flood->marks[index] & NOT_BY_JUMP))
            reach(flood, wh_instruction_at(instructions, at.target, true));
        if (handler)
            reach(flood, wh_instruction_at(instructions, handler->target, true));
    }
}

static void mark_acquisition(struct flood *flood, const struct lock_call *call)
{
    enum wh_opcode_role next = instruction(flood->routine, call->last + 1).role;
    if (call->act == ACQUIRES)
        flood->marks[call->last] |= NOT_ONWARD;
    else if (call->act == TRIES && (next == WH_CODE_IF_TRUE || next == WH_CODE_IF_FALSE))
        flood->marks[call->last + 1] |= next == WH_CODE_IF_TRUE ? NOT_BY_JUMP : NOT_ONWARD;
}

/* After one of these, the call's variable or attributes may mean another lock. */
static void flood_from_stores(struct flood *flood, const struct lock_call *call)
{
    const struct routine *routine = flood->routine;
    for (guint load = call->first; load < call->method; load++) {
        const PyObject *name = loaded_name(routine, instruction(routine, load));
        for (guint i = 0; i < routine->instructions->len && !wh_memory_is_spent(); i++)
            if (stores(routine, instruction(routine, i), name))
                flood_from(flood, i);
    }
}

#define EACH_CALL_ON(call, routine, wanted)                           \
    for (const struct lock_call *(call) = (routine)->calls;           \
         (call) < (routine)->calls + (routine)->call_count; (call)++) \
        if ((call)->object == (wanted))

static struct wh_far_grip grip_on(const struct routine *routine, const PyObject *object,
                                  bool has_returned)
{
    guint present = wh_instruction_at(routine->instructions, routine->frame->offset, false);
    g_autoptr(GArray) handlers = wh_far_handlers(routine->code);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(guint));
    g_autofree uint8_t *marks = g_malloc0(routine->instructions->len);
    struct flood flood = {routine, handlers, marks, pending};
    struct wh_far_grip grip = {object, WH_GRIP_TAKEN, .offset = -1};

    EACH_CALL_ON (call, routine, object) {
        int32_t offset = instruction(routine, call->method).offset;
        bool is_sure = call->act == ACQUIRES || call->act == ENTERS;
        /* A call that has been made quicker may be made by the filler before it. */
        if (has_returned && is_sure && present >= call->method && present <= call->last &&
            routine->frame->offset > offset - (call->act == ENTERS))
            return (struct wh_far_grip){object, WH_GRIP_TAKEN, offset, call->act == ENTERS};
        if (call->act <= TRIES && (call->last < present || grip.offset < 0))
            grip.offset = offset;
        mark_acquisition(&flood, call);
    }
    EACH_CALL_ON (call, routine, object)
        if (call->act == RELEASES)
            flood_from(&flood, call->last + 1);
    if (marks[present] & REACHED)
        return (struct wh_far_grip){object, .grip = WH_GRIP_LOOSENED};
    flood_from(&flood, 0);
    EACH_CALL_ON (call, routine, object)
        if (call->act <= TRIES)
            flood_from_stores(&flood, call);
    return marks[present] & REACHED || grip.offset < 0 ? (struct wh_far_grip){.object = object}
                                                       : grip;
}

GArray *wh_far_grips(const struct wh_far_frame *frame, bool has_returned)
{
    GArray *grips = g_array_new(false, false, sizeof(struct wh_far_grip));
    g_autoptr(GArray) instructions = wh_far_instructions(frame->code);
    struct routine routine = {frame->code, frame, .instructions = instructions};
    find_calls(&routine);
    for (size_t i = 0; i < routine.call_count; i++) {
        size_t first = 0;
        while (routine.calls[first].object != routine.calls[i].object)
            first++;
        if (first < i)
            continue;
        struct wh_far_grip grip = grip_on(&routine, routine.calls[i].object, has_returned);
        g_array_append_val(grips, grip);
    }
    return grips;
}

const PyObject *wh_far_released_by(const PyObject *self, const char *method)
{
    const PyObject *function = NULL;
    WH_EACH_FAR_CLASS (class, wh_far_type(self))
        function = function ?: wh_far_find(wh_far_members(class), method);
    if (wh_far_class(function) != WH_FAR_FUNCTION)
        return NULL;
    const PyObject *code = WH_FAR_FIELD(PyObject *, function, function_code);
    g_autoptr(GArray) instructions = wh_far_instructions(code);
    struct routine routine = {code, .self = self, .instructions = instructions};
    find_calls(&routine);
    for (size_t i = 0; i < routine.call_count; i++)
        if (routine.calls[i].act != RELEASES || routine.calls[i].object != routine.calls[0].object)
            return NULL;
    return routine.call_count ? routine.calls[0].object : NULL;
}
