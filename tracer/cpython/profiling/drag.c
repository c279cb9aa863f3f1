/*
 * On 3.10 and 3.11, counting makes every instruction slower to start, but no slower to carry out.
 * So the drag holds for many brief instructions, and not for a long one such as `7**n`. Code with
 * no loop has only so many to run between two events. For other code, the recorder looks.
 */
#include "tracer/base/peek.h"
#include "tracer/cpython/frames.h"
#include "tracer/cpython/profiling/profiling.h"

enum {
    INSTRUCTION_NS = 10, /* a brief one, while it is counted */
    READS_IN_A_LOOK = 4, /* each takes as long as many brief instructions */
    LEAST_STAYS = 3,
    LEAST_PROGRESS_NS = 100000,
    LOOK_WEIGHT = 4, /* beside the first guess, which is that all of them are brief */
};

/* Opcodes before 3.12, which will not change again. */
enum {
    CACHE = 0,
    EXTENDED_ARG = 144,
};

static bool jumps_back(uint8_t opcode, size_t argument, size_t offset)
{
    /* JUMP_BACKWARD, its quickened form, and the four POP_JUMP_BACKWARD_IFs. */
    if (wh_py_layout.minor >= 11)
        return opcode == 140 || opcode == 38 || (opcode >= 173 && opcode <= 176);
    /* JUMP_ABSOLUTE and the conditional jumps, which name their target. */
    return ((opcode >= 111 && opcode <= 115) || opcode == 121) &&
           argument * (wh_py_layout.minor == 10 ? 2 : 1) <= offset;
}

/* An inline cache that looks like a jump only leaves the question to the recorder. */
WH_COLD void wh_py_bound_drag(struct wh_call_row *row, const PyObject *code)
{
    const PyObject *own = WH_PY_HAS(code_bytes) ? WH_PY_FIELD(PyObject *, code, code_bytes) : NULL;
    const uint8_t *bytes =
        (uint8_t *)(own ? WH_PY_AT(own, bytes_data) : WH_PY_AT(code, code_instructions));
    size_t size =
        own ? WH_PY_FIELD(size_t, own, object_size) : 2 * WH_PY_FIELD(size_t, code, object_size);
    uint64_t most_ns = WH_BRIEF_STRETCH_NS;
    for (size_t offset = 0, extension = 0; offset + 1 < size; offset += 2) {
        size_t argument = extension << 8 | bytes[offset + 1];
        if (jumps_back(bytes[offset], argument, offset))
            return;
        extension = bytes[offset] == EXTENDED_ARG ? argument : 0;
        most_ns += bytes[offset] == CACHE ? 0 : INSTRUCTION_NS;
    }
    WH_STORE(row->most_dragged_ns, most_ns);
}

struct drag_look {
    uint32_t place; /* the instruction's index, or the low half of its address */
    uint64_t cpu_ns;
    bool ran, moved; /* during the look */
};

static bool watch(const struct wh_live_thread *thread, struct drag_look *look)
{
    struct wh_py_window window;
    window.start = NULL;
    const void *state = WH_LOAD(thread->python.state);
    const void *frame = state ? wh_py_top_frame(&window, state) : NULL;
    if (!frame)
        return false;
    *look = (struct drag_look){.cpu_ns = wh_clock_read(thread->cpu_clock)};
    uint64_t start_ns = wh_exact_now();
    for (int i = 0; i < READS_IN_A_LOOK; i++) {
        uint32_t before = look->place;
        if (!wh_peek(WH_PY_AT(frame, frame_instruction), &look->place, sizeof look->place))
            return false;
        look->moved |= i && look->place != before;
    }
    uint64_t watched_ns = wh_since(start_ns, wh_exact_now());
    look->ran = wh_since(look->cpu_ns, wh_clock_read(thread->cpu_clock)) > watched_ns;
    return true;
}

/*
 * A thread that shares the recorder's core stands still during each look. Then all that tells of
 * a long instruction is to find it there again and again.
 */
static uint32_t share_after(struct wh_drag_looks *looks, const struct drag_look *look)
{
    if (look->ran) {
        looks->running++;
        looks->moving += look->moved;
    } else if (wh_since(looks->cpu_ns, look->cpu_ns) >= LEAST_PROGRESS_NS) {
        looks->stays = look->place == looks->place ? looks->stays + 1 : 0;
        looks->place = look->place;
        looks->cpu_ns = look->cpu_ns;
    }
    if (!looks->running && looks->stays >= LEAST_STAYS)
        return 0;
    return WH_PRICE_ONE * (LOOK_WEIGHT * (uint64_t)looks->moving + 1) /
           (LOOK_WEIGHT * (uint64_t)looks->running + 1);
}

void wh_py_look_for_drag(const struct wh_live_thread *thread)
{
    const struct wh_live_profile *profile = WH_LOAD(thread->profile);
    if (!profile || !WH_LOAD(profile->prices.drag) || !WH_LOAD(wh_counting))
        return;
    uint32_t version = WH_LOAD(profile->version);
    struct wh_call_row *row = WH_LOAD(profile->top);
    struct drag_look look;
    if (row && !row->builtin && !WH_LOAD(row->most_dragged_ns) && watch(thread, &look) &&
        version == WH_LOAD(profile->version) && !WH_LOAD(profile->in_event) &&
        WH_LOAD(thread->state) == WH_GIL_HELD)
        WH_STORE(row->dragged_share, share_after(&row->looks, &look));
}
