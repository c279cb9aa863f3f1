/* A recording has its own copy of each thread, function and stack, made when it is first named. */
#include "analysis/model/closing/closing.h"

enum {
    /* Only a damaged trace has a deeper stack. */
    MOST_FRAMES = 4096
};

uint64_t wh_since_start(const struct wh_closing *closing, uint64_t own_ns)
{
    int64_t at_ns = (int64_t)MIN(own_ns, (uint64_t)INT64_MAX / 2);
    return at_ns > closing->zero_ns ? (uint64_t)(at_ns - closing->zero_ns) : 0;
}

static int by_id(const void *a, const void *b)
{
    return WH_COMPARE(**(const uint32_t *const *)a, **(const uint32_t *const *)b);
}

GPtrArray *wh_in_order_of_ids(GHashTable *map)
{
    GPtrArray *values = g_ptr_array_new();
    WH_EACH_VALUE (void, value, map)
        g_ptr_array_add(values, value);
    g_ptr_array_sort(values, by_id);
    return values;
}

struct wh_thread *wh_thread_by_id(struct wh_closing *closing, uint32_t id)
{
    struct wh_process *process = closing->process;
    struct wh_thread *thread = wh_by_id(process->thread_ids, id);
    if (thread || !id)
        return thread;
    thread = wh_add_by_id(process->thread_ids, id, g_new0(struct wh_thread, 1));
    const struct wh_thread_account *account = wh_by_id(closing->ledger->threads, id);
    if (account)
        *thread = account->thread;
    thread->process = process;
    thread->id = id;
    thread->in_harness = wh_harness_has(process->recording->options.harness, thread->tid);
    thread->start_ns = wh_since_start(closing, thread->start_ns);
    thread->end_ns = wh_since_start(closing, thread->end_ns);
    g_autofree char *stand_in = g_strdup_printf("(thread %u)", thread->tid ?: id);
    thread->name =
        wh_intern(process->recording, thread->name && *thread->name ? thread->name : stand_in);
    thread->exception = thread->exception ? wh_intern(process->recording, thread->exception) : NULL;
    thread->actor = (struct wh_actor){thread,        id,
                                      thread->name,  .measured = thread->measured,
                                      thread->ended, thread->start_ns,
                                      thread->end_ns};
    return thread;
}

struct wh_actor *wh_actor_by_id(struct wh_closing *closing, uint32_t id)
{
    return id ? wh_by_id(closing->process->task_ids, id) ?: &wh_thread_by_id(closing, id)->actor
              : NULL;
}

struct wh_actor *wh_task_by_id(struct wh_closing *closing, uint32_t id)
{
    return wh_by_id(closing->process->task_ids, id);
}

const struct wh_function *wh_function_by_id(struct wh_closing *closing, uint32_t id)
{
    struct wh_process *process = closing->process;
    const struct wh_function_event *event = wh_by_id(closing->ledger->functions, id);
    struct wh_function *function = event ? wh_by_id(process->function_ids, event->function) : NULL;
    if (function || !event)
        return function;
    function = wh_add_by_id(process->function_ids, event->function, g_new(struct wh_function, 1));
    *function = (struct wh_function){
        .process = process,
        .name = wh_intern(process->recording, event->name),
        .qualname = wh_intern(process->recording, event->qualname),
        .file = wh_intern(process->recording, event->file),
        .first_line = event->first_line,
        .library = "",
        .build_id = wh_intern(process->recording, event->build_id),
        .address = event->address,
    };
    const struct wh_cell *cell = wh_harness_cell(process->recording->options.harness, event->file);
    if (cell) {
        function->file = wh_intern(process->recording, cell->name);
        function->text = wh_intern(process->recording, cell->text);
    }
    if (!*function->name && event->address)
        wh_name_native(closing->libraries, function);
    else
        function->provenance = wh_provenance_of(function->file);
    return function;
}

static const struct wh_stack *stack_at(struct wh_closing *closing, uint32_t id, int depth)
{
    GHashTable *stacks = closing->process->stack_ids;
    const struct wh_frame_event *event = wh_by_id(closing->ledger->frames, id);
    if (!event || depth == MOST_FRAMES)
        return NULL;
    struct wh_stack *frame = wh_by_id(stacks, event->stack);
    if (frame)
        return frame->function ? frame : NULL; /* else it would be its own caller */
    frame = wh_add_by_id(stacks, event->stack, g_new0(struct wh_stack, 1));
    frame->id = event->stack;
    frame->caller = stack_at(closing, event->caller, depth + 1);
    frame->function = wh_function_by_id(closing, event->function);
    frame->line =
        frame->function->provenance == WH_CODE_NATIVE ? frame->function->first_line : event->line;
    return frame;
}

const struct wh_stack *wh_stack_by_id(struct wh_closing *closing, uint32_t id)
{
    return stack_at(closing, id, 0);
}
