#include "tracer/recorder/native/weave.h"

#include "tracer/cpython/entries.h"
#include "tracer/cpython/stacks.h"
#include "tracer/recorder/native/library.h"
#include "tracer/state/stack.h"

enum {
    MOST_FRAMES = 96,
    MOST_STEPS = 1024,
};

/* The C frames that may be shown, innermost first. */
struct strand {
    size_t count;
    bool has_gap; /* unknown frames lie between those and the innermost Python frame */
    struct wh_c_frame frames[MOST_FRAMES];
    unsigned inside[MOST_FRAMES]; /* how many Python frames each has called */
    /* The innermost call of the interpreter's loop, and where its callees keep its registers. */
    struct wh_c_frame entry;
    const char *slots[WH_REGISTERS];
};

static bool is_entry(const struct wh_c_frame *frame, const struct wh_py_entry *entry)
{
    if (!entry->anchor)
        return frame->start == wh_py.evaluate;
    return frame->is_interpreter && entry->anchor >= frame->low && entry->anchor < frame->high;
}

static void gather(struct strand *strand, const struct wh_py_entries *entries,
                   const struct wh_machine *machine)
{
    static struct wh_unwinder unwinder;
    unwinder = (struct wh_unwinder){.machine = *machine, .may_leave_copy = !machine->copy};
    size_t entered = 0, placed = 0;
    unsigned inside = 0;
    bool is_full = false;
    strand->count = 0;
    strand->entry = (struct wh_c_frame){0};
    struct wh_c_frame frame;
    for (int left = MOST_STEPS; left && !is_full; left--) {
        if (!entered)
            memcpy(strand->slots, unwinder.slots, sizeof strand->slots);
        if (!wh_unwind(&unwinder, &frame))
            break;
        if (entries->count && is_entry(&frame, &entries->list[entered])) {
            strand->entry = entered ? strand->entry : frame;
            placed = strand->count;
            unwinder.may_leave_copy = true;
            inside += entries->list[entered].frames;
            if (++entered == entries->count)
                break;
        } else if (!frame.is_tracer && !(entered && frame.is_interpreter)) {
            strand->frames[strand->count] = frame;
            strand->inside[strand->count++] = inside;
            is_full = strand->count == MOST_FRAMES;
        }
    }

    /* Entries that are only counted are in the right places only if all were found. */
    bool is_counted = entries->count && !entries->list[0].anchor;
    bool missed_entry = entries->count && !entered && unwinder.status == WH_AT_ROOT;
    strand->has_gap = !entered && unwinder.status != WH_AT_ROOT;
    if (missed_entry || (is_counted && entered && entered != entries->count))
        strand->count = 0;
    else if (entered)
        strand->count = placed;
    else if (unwinder.status == WH_ASTRAY)
        strand->count = strand->count && strand->frames[0].is_innermost;
}

static bool is_unchanged(struct wh_py_window *window, const struct wh_machine *machine,
                         const char *address)
{
    uint64_t offset = (uintptr_t)address - (uintptr_t)machine->copied_from, word;
    return offset < machine->copied && machine->copied - offset >= sizeof word &&
           wh_py_read(window, address, &word, sizeof word) &&
           memcmp(&word, machine->copy + offset, sizeof word) == 0;
}

/*
 * The copy is older than the Python stack, and a loop may have left that place and come back. But
 * the interpreter's loop has its next instruction in its frame or in a register that a callee has
 * saved. If all those are as they were, the copy was made at the present instruction.
 */
static bool is_at_same_instruction(const struct strand *strand, const struct wh_machine *machine)
{
    struct wh_py_window window;
    window.start = NULL;
    bool is_same = strand->entry.high != NULL;
    for (const char *at = strand->entry.low; is_same && at < strand->entry.high; at += sizeof at)
        is_same = is_unchanged(&window, machine, at);
    for (size_t i = 0; is_same && i < WH_REGISTERS; i++)
        is_same = !strand->slots[i] || is_unchanged(&window, machine, strand->slots[i]);
    return is_same;
}

static uint32_t join(const struct strand *strand, uint32_t python_stack)
{
    const struct wh_frame *python[WH_FULL_STACK];
    unsigned depth = 0;
    uint32_t stack = python_stack;
    for (; depth < WH_FULL_STACK && (python[depth] = wh_frame(stack)); depth++)
        stack = python[depth]->caller;

    bool owes_gap = strand->has_gap;
    for (size_t i = strand->count; i-- > 0;) {
        if (strand->inside[i] > depth)
            continue;
        for (; depth > strand->inside[i]; depth--)
            if (!(stack =
                      wh_stack_push(stack, python[depth - 1]->function, python[depth - 1]->line)))
                return 0;
        if (owes_gap && !(stack = wh_stack_push(stack, wh_gap_function(), 0)))
            return 0;
        owes_gap = false;
        if (!(stack = wh_stack_push(stack, wh_c_function(&strand->frames[i]), 0)))
            return 0;
    }
    while (depth-- > 0)
        if (!(stack = wh_stack_push(stack, python[depth]->function, python[depth]->line)))
            return 0;
    return stack;
}

uint32_t wh_weave(const struct wh_live_thread *thread, uint32_t stack, uint64_t place,
                  const struct wh_machine *machine)
{
    static struct wh_py_entries entries;
    static struct strand strand;
    wh_libraries_doubt();
    if (!wh_py_read_entries(thread, stack, &entries))
        return stack;
    gather(&strand, &entries, machine);
    /* The two cannot be read at one instant, so they are read in turns. */
    for (int turn = 0; place && strand.count && turn < 2; turn++)
        if (wh_py_place_of(thread) != place || !is_at_same_instruction(&strand, machine))
            return stack;
    return join(&strand, stack) ?: stack;
}
