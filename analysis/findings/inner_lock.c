/* The lock inside a queue, an Event or the like. Its holds are not traced, so stacks must tell. */
#include "analysis/findings/rule.h"

static bool is_library(const struct wh_stack *frame)
{
    return frame && frame->function->provenance == WH_CODE_STDLIB;
}

bool wh_awaits_inner_lock(const struct wh_resource *resource, const struct wh_stack *stack)
{
    /* put() waits for room and wait() for a join. Items are awaited under such a lock. */
    if (wh_has(resource, WH_IS_COMPOUND))
        return is_library(stack) && !g_str_equal(stack->function->name, "put") &&
               !g_str_equal(stack->function->name, "wait");
    if (!wh_has(resource, WH_HAS_INNER_LOCK) || !is_library(stack))
        return false;
    /* Their other waits are in Condition.wait(), and those of multiprocessing in its own files. */
    const char *file = stack->function->file, *name = stack->function->name;
    return g_str_has_suffix(file, "/queue.py") ||
           (g_str_has_suffix(file, "/threading.py") && g_str_equal(name, "__enter__"));
}

bool wh_mostly_awaits_inner_lock(const struct wh_resource *resource, enum wh_op op)
{
    uint64_t inner_ns = 0;
    WH_EACH (const struct wh_tally, wait, resource->waits)
        if (wait->op == op && wh_awaits_inner_lock(resource, wait->stack))
            inner_ns += wait->time_ns;
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(resource, op);
    WH_EACH (const struct wh_open, wait, unfinished)
        if (wh_awaits_inner_lock(resource, wait->stack))
            inner_ns += wait->duration_ns;
    return inner_ns > resource->total[op].wait_ns / 2;
}

/* Those at the root of every thread are in threading.py too. */
static bool is_method_in(const struct wh_stack *frame, const char *file)
{
    const char *name = frame->function->name;
    return frame->function->file == file && !g_str_equal(name, "run") &&
           !g_str_has_prefix(name, "_bootstrap");
}

const struct wh_stack *wh_reentered_call(const struct wh_open *wait)
{
    /* Another process may have the lock of a multiprocessing queue. */
    if (wh_has(wait->resource, WH_CROSSES_PROCESSES) ||
        !wh_awaits_inner_lock(wait->resource, wait->stack))
        return NULL;
    const struct wh_stack *method = wait->stack;
    if (g_str_equal(method->function->name, "__enter__") && method->caller)
        method = method->caller;
    /* Past the library's frames of this call, and the finalizer or handler that made it. */
    const struct wh_stack *frame = method;
    while (frame && is_method_in(frame, method->function->file))
        frame = frame->caller;
    while (frame && !is_method_in(frame, method->function->file))
        frame = frame->caller;
    return frame;
}
