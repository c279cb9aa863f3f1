/* Turns native samples into stacks, without the interpreter's own frames. */
#include "analysis/model/closing/closing.h"

enum {
    /* Only a damaged trace has a deeper stack. */
    MOST_FRAMES = 512
};

static const struct wh_function *function_of(struct wh_closing *closing, uint32_t id)
{
    const struct wh_function_event *event = wh_by_id(closing->ledger->functions, id);
    bool is_gap = g_str_equal(event->name, WH_GAP_NAME);
    if (!is_gap && (*event->name || !event->address))
        return wh_function_by_id(closing, id);

    struct wh_process *process = closing->process;
    struct wh_function *function = wh_by_id(process->native.functions, id);
    if (function)
        return function;
    function = wh_add_by_id(process->native.functions, id, g_new(struct wh_function, 1));
    *function = (struct wh_function){
        .process = process,
        .name = WH_GAP_NAME,
        .qualname = WH_GAP_NAME,
        .file = wh_intern(process->recording, event->file),
        .library = "",
        .build_id = wh_intern(process->recording, event->build_id),
        .address = is_gap ? 0 : event->address,
        .is_interpreter = event->interpreter,
    };
    if (!is_gap)
        wh_name_unwound(closing, function);
    return function;
}

/* Of the interpreter, only a built-in tells something, and the named functions that do its work. */
static bool is_shown(const struct wh_function *function, const struct wh_stack *caller)
{
    if (!function->is_interpreter || (function->is_method && function->has_symbol))
        return true;
    return function->has_symbol && wh_is_c_frame(caller) && caller->function->is_interpreter &&
           !g_str_has_prefix(function->name + (*function->name == '_'), "Py");
}

static const struct wh_stack *stack_of(struct wh_closing *closing, uint32_t id)
{
    const struct wh_frame_event *events[MOST_FRAMES];
    size_t depth = 0;
    while (depth < MOST_FRAMES && (events[depth] = wh_by_id(closing->ledger->frames, id)))
        id = events[depth++]->caller;
    const struct wh_stack *stack = NULL;
    while (depth-- > 0) {
        const struct wh_frame_event *event = events[depth];
        const struct wh_function *function = function_of(closing, event->function);
        if (is_shown(function, stack))
            stack =
                wh_c_stacks_frame(&closing->process->native,
                                  (struct wh_stack){stack, function, event->line, event->stack});
    }
    /* A gap with nothing after it says nothing. */
    return wh_is_c_frame(stack) && !stack->function->address ? stack->caller : stack;
}

void wh_close_native(struct wh_closing *closing)
{
    struct wh_c_stacks *native = &closing->process->native;
    size_t at = 0;
    for (const struct wh_sum *sum; (sum = wh_sums_next(closing->ledger->sums, &at));) {
        const struct wh_sum_key *key = &sum->key;
        if (key->type == WH_EVENT_native_sample && key->thread && sum->time_ns)
            wh_c_stacks_add(native, (struct wh_tally){.actor = wh_actor_by_id(closing, key->thread),
                                                      .stack = stack_of(closing, key->stack),
                                                      .state = key->state,
                                                      .count = sum->count,
                                                      .time_ns = sum->time_ns});
    }
    WH_EACH_VALUE (GPtrArray, samples, native->samples)
        g_ptr_array_sort(samples, wh_tally_compare);
}
