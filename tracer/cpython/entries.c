#include "tracer/cpython/entries.h"

#include "tracer/cpython/frames.h"
#include "tracer/state/stack.h"

enum {
    /* Beyond a stack that was cut, to find the entry of its last frames. */
    MOST_WALKED = 8 * WH_FULL_STACK,
};

/* In 3.11 a frame's flag says that it began an entry, and the entries have a list of their own. */
static bool ends_entry(struct wh_py_window *window, const void *frame, const char **cframe,
                       const char **anchor)
{
    if (!WH_PY_HAS(frame_owner))
        return true;
    if (wh_py_layout.minor > 11) {
        *anchor = frame;
        return WH_PY_READ(window, char, WH_PY_AT(frame, frame_owner)) >=
               wh_py_layout.first_shim_owner;
    }
    if (!WH_PY_READ(window, char, WH_PY_AT(frame, frame_owner) - 1))
        return false;
    *anchor = *cframe;
    *cframe = WH_PY_READ(window, char *, WH_PY_AT(*cframe, thread_frame) + sizeof(void *));
    return true;
}

bool wh_py_read_entries(const struct wh_live_thread *thread, uint32_t stack,
                        struct wh_py_entries *entries)
{
    entries->count = 0;
    const void *state = WH_LOAD(thread->python.state);
    unsigned depth = 0, seen = 0, frames = 0;
    for (const struct wh_frame *frame; (frame = wh_frame(stack)); stack = frame->caller)
        depth++;
    if (!state)
        return !depth;

    struct wh_py_window window, code_window;
    window.start = code_window.start = NULL;
    const char *cframe = WH_PY_HAS(thread_cframe)
                             ? WH_PY_READ(&window, char *, WH_PY_AT(state, thread_cframe))
                             : NULL;
    const void *frame = wh_py_top_frame(&window, state);
    for (int left = MOST_WALKED; frame && left && entries->count < WH_FULL_STACK; left--) {
        frames += wh_py_has_started(&code_window, wh_py_position(&window, frame));
        const char *anchor = NULL;
        if (ends_entry(&window, frame, &cframe, &anchor) && frames) {
            entries->list[entries->count++] = (struct wh_py_entry){anchor, frames};
            seen += frames;
            frames = 0;
        }
        frame = wh_py_previous_frame(&window, frame);
    }
    return stack == WH_STACK_CUT ? seen >= depth : seen == depth && !frames;
}

uint64_t wh_py_place_of(const struct wh_live_thread *thread)
{
    const void *state = WH_LOAD(thread->python.state);
    struct wh_py_window window;
    window.start = NULL;
    const void *frame = state ? wh_py_top_frame(&window, state) : NULL;
    struct wh_py_position at = frame ? wh_py_position(&window, frame) : (struct wh_py_position){0};
    return at.code ? wh_mix(wh_mix((uintptr_t)frame, (uintptr_t)at.code), (uint32_t)at.offset) : 0;
}
