#include "outside/python/blocks.h"

#include "outside/python/classes.h"
#include "outside/python/instructions.h"

/* PyTryBlock, before 3.11. */
struct try_block {
    int type, handler, depth;
};

/* The manager, if its __exit__ is on top when the stack of values is that deep. */
static const PyObject *manager_at(const struct wh_far_frame *frame, size_t depth)
{
    size_t end = wh_far_local_count(frame->code) + depth;
    const PyObject *top = depth ? wh_far_slot(frame, end - 1) : NULL;
    if (wh_py_layout.minor < 14)
        return wh_far_bound_self(top);
    /* The method is not bound, if it need not be, and its object is above it. */
    const PyObject *method = depth > 1 ? wh_far_slot(frame, end - 2) : NULL;
    enum wh_far_class class = wh_far_class(method);
    return !top ? wh_far_bound_self(method)
           : class == WH_FAR_FUNCTION || class == WH_FAR_METHOD_DESCRIPTOR ? top
                                                                           : NULL;
}

static size_t from_block_stack(const struct wh_far_frame *frame, struct wh_far_block *blocks)
{
    struct try_block stack[WH_MOST_BLOCKS];
    size_t open = wh_min(WH_FAR_FIELD(unsigned, frame->address, frame_block_count), WH_MOST_BLOCKS);
    if (!wh_far_read(WH_PY_AT(frame->address, frame_blocks), stack, open * sizeof *stack))
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < open; i++) {
        /* A `try` straight inside a `with` has the same depth. */
        bool is_new = !i || stack[i].depth != stack[i - 1].depth;
        const PyObject *manager = is_new ? manager_at(frame, (unsigned)stack[i].depth) : NULL;
        uint32_t handler = (uint32_t)stack[i].handler * (wh_py_layout.minor == 9 ? 1 : 2);
        if (manager)
            blocks[count++] = (struct wh_far_block){manager, (int32_t)handler};
    }
    return count;
}

/* A handler's own code is covered by the handler of the block round it. */
static size_t from_handlers(const struct wh_far_frame *frame, struct wh_far_block *blocks)
{
    g_autoptr(GArray) handlers = wh_far_handlers(frame->code);
    const struct wh_handler *handler = wh_handler_at(handlers, frame->offset);
    size_t count = 0;
    uint32_t live_depth = UINT32_MAX;
    for (int left = 4 * WH_MOST_BLOCKS; handler && left && count < WH_MOST_BLOCKS; left--) {
        /* The handler of a handler counts values that are not there yet. */
        bool is_open = handler->is_cleanup && handler->depth <= live_depth;
        live_depth = MIN(live_depth, handler->depth);
        const PyObject *manager = is_open ? manager_at(frame, handler->depth) : NULL;
        if (manager) {
            memmove(blocks + 1, blocks, count++ * sizeof *blocks);
            blocks[0] = (struct wh_far_block){manager, handler->target};
        }
        const struct wh_handler *outer = wh_handler_at(handlers, handler->target);
        handler = outer && outer->target != handler->target ? outer : NULL;
    }
    return count;
}

size_t wh_far_blocks(const struct wh_far_frame *frame, struct wh_far_block blocks[WH_MOST_BLOCKS])
{
    return WH_PY_HAS(frame_blocks) ? from_block_stack(frame, blocks) : from_handlers(frame, blocks);
}

static bool calls_with_three_constants(const struct wh_far_frame *frame)
{
    g_autoptr(GArray) instructions = wh_far_instructions(frame->code);
    guint present = wh_instruction_at(instructions, frame->offset, false);
    if (present < 3)
        return false;
    const struct wh_instruction *call =
        &g_array_index(instructions, struct wh_instruction, present);
    return call->role == WH_CODE_CALL && call[-1].role == WH_CODE_LOAD_CONSTANT &&
           call[-2].role == WH_CODE_LOAD_CONSTANT && call[-3].role == WH_CODE_LOAD_CONSTANT;
}

/* The call has None three times above the method, whose slot it may have lent to its object. */
const PyObject *wh_far_block_being_left(const struct wh_far_frame *frame)
{
    size_t locals = wh_far_local_count(frame->code);
    size_t size =
        wh_min(WH_FAR_FIELD(unsigned, frame->code, code_stack_size), 4UL * WH_MOST_BLOCKS);
    for (size_t depth = 1; depth + 3 <= size; depth++) {
        const PyObject *first = wh_far_slot(frame, locals + depth);
        if (first && first == wh_far_slot(frame, locals + depth + 1) &&
            first == wh_far_slot(frame, locals + depth + 2) && wh_far_class(first) == WH_FAR_NONE)
            return !calls_with_three_constants(frame) ? NULL : manager_at(frame, depth) ?: wh_far_slot(frame, locals + depth - 1);
    }
    return NULL;
}

const struct wh_seen_stack *wh_far_block_stack(const struct wh_far_frame *frame,
                                               struct wh_far_block block)
{
    g_autoptr(GArray) handlers = wh_far_handlers(frame->code);
    for (guint i = 0; i < handlers->len; i++) {
        const struct wh_handler *handler = &g_array_index(handlers, struct wh_handler, i);
        if (handler->target == block.handler)
            return wh_far_stack_at(frame, handler->start - 2);
    }
    g_autoptr(GArray) instructions = wh_far_instructions(frame->code);
    for (guint i = 0; i < instructions->len; i++) {
        const struct wh_instruction *setup = &g_array_index(instructions, struct wh_instruction, i);
        if (setup->target == block.handler)
            return wh_far_stack_at(frame, setup->offset);
    }
    return NULL;
}
