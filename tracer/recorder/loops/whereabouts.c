/*
 * A loop in Python runs its callbacks from the function that polls, or from the caller of that. A
 * native loop runs them within the one call that Python made. Whatever else the thread does, the
 * loop is not running.
 */
#include "tracer/recorder/loops/whereabouts.h"

#include "tracer/cpython/activation.h"
#include "tracer/cpython/stacks.h"
#include "tracer/state/stack.h"

#include <string.h>

/* From the root. */
struct call_path {
    unsigned depth;
    bool is_cut;
    struct {
        uint32_t stack, function, line;
    } at[WH_FULL_STACK];
};

static void list_frames(uint32_t stack, struct call_path *frames)
{
    frames->depth = 0;
    uint32_t rest = stack;
    for (const struct wh_frame *frame; frames->depth < WH_FULL_STACK && (frame = wh_frame(rest));
         rest = frame->caller)
        frames->depth++;
    frames->is_cut = rest;
    for (unsigned i = frames->depth; i-- > 0; stack = wh_frame(stack)->caller) {
        frames->at[i].stack = stack;
        frames->at[i].function = wh_frame(stack)->function;
        frames->at[i].line = wh_frame(stack)->line;
    }
}

static const char *file_of(uint32_t id)
{
    const struct wh_live_function *function = wh_function(id);
    return function ? function->definition.file : "";
}

static bool is_of_package(uint32_t function)
{
    return strstr(file_of(function), "-packages/");
}

static bool is_of_library(uint32_t function)
{
    const char *file = file_of(function);
    return is_of_package(function) || strstr(file, "/lib/python3") ||
           strstr(file, "/lib64/python3") || strstr(file, "<frozen ");
}

static bool leaves_standard_library(const struct call_path *frames, unsigned from)
{
    for (unsigned i = from; i < frames->depth; i++)
        if (is_of_package(frames->at[i].function) || !is_of_library(frames->at[i].function))
            return true;
    return false;
}

static uint32_t root_of(uint32_t stack)
{
    const struct wh_frame *frame = wh_frame(stack);
    while (frame && wh_frame(frame->caller))
        frame = wh_frame(frame->caller);
    return frame ? frame->function : 0;
}

uint32_t wh_function_of_loop(const struct wh_live_loop *loop)
{
    const struct wh_frame *polls = wh_frame(WH_LOAD(loop->home));
    if (!polls || loop->is_native)
        return 0;
    const struct wh_frame *caller = is_of_library(polls->function) ? wh_frame(polls->caller) : NULL;
    return (caller ?: polls)->function;
}

bool wh_is_library_loop(const struct wh_live_loop *loop)
{
    return loop->is_native || is_of_library(wh_function_of_loop(loop));
}

/* The depth of the loop's frame, or -1. */
static int find_loop(const struct wh_live_loop *loop, const struct call_path *frames)
{
    const struct wh_frame *polls = wh_frame(WH_LOAD(loop->home));
    uint32_t runs = wh_function_of_loop(loop);
    for (int i = (int)frames->depth - 1; polls && i >= 0; i--)
        if (runs ? frames->at[i].function == runs
                 : frames->at[i].function == polls->function && frames->at[i].line == polls->line)
            return i;
    return -1;
}

/* Whether the frame after `last` is still the loop's own. */
static bool goes_on(const struct wh_live_loop *loop, const struct call_path *frames, unsigned last)
{
    if (loop->is_native || last + 1 >= frames->depth)
        return false;
    uint32_t next = frames->at[last + 1].function;
    const struct wh_frame *polls = wh_frame(WH_LOAD(loop->home));
    return is_of_library(next) && ((polls && next == polls->function) ||
                                   file_of(next) == file_of(frames->at[last].function));
}

struct wh_whereabouts wh_whereabouts_of(const struct wh_live_thread *thread,
                                        const struct wh_live_loop *loop)
{
    static struct call_path frames;
    list_frames(thread->seen.stack, &frames);
    int first = find_loop(loop, &frames);
    if (first < 0 && frames.is_cut)
        return (struct wh_whereabouts){.where = WH_IN_CALLBACK};
    if (first < 0) {
        bool has_its_root = frames.depth && frames.at[0].function == root_of(WH_LOAD(loop->home));
        return (struct wh_whereabouts){.where = has_its_root ? WH_LEFT_LOOP : WH_ON_OTHER_STACK};
    }
    unsigned last = first;
    while (goes_on(loop, &frames, last))
        last++;
    if (last + 1 < frames.depth)
        return (struct wh_whereabouts){WH_IN_CALLBACK, frames.at[last].stack,
                                       frames.is_cut ? 0 : wh_py_activation(thread, first, last),
                                       leaves_standard_library(&frames, last + 1)};
    /* A loop that the user wrote may do its work in place. */
    bool works_in_place = !loop->is_native && !is_of_library(frames.at[last].function);
    return (struct wh_whereabouts){works_in_place ? WH_IN_CALLBACK : WH_IN_LOOP_ITSELF,
                                   .base = frames.at[last].stack, .is_dispatched = works_in_place};
}
