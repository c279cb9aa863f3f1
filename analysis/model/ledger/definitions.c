/* Names, stacks and resources. These take effect at once, even from a keyframe that is cut off. */
#include "analysis/model/ledger/take.h"

enum {
    MOST_ARGUMENTS = 65536
};

static const char *keep(struct wh_ledger *ledger, const char *text)
{
    return wh_keep_text(ledger->ledgers, text);
}

uint32_t wh_first_function_id(const struct wh_ledger *ledger, uint32_t id)
{
    const struct wh_function_event *function = wh_by_id(ledger->functions, id);
    return function ? function->function : 0;
}

static uint32_t first_stack_id(const struct wh_ledger *ledger, uint32_t id)
{
    const struct wh_frame_event *frame = wh_by_id(ledger->frames, id);
    return frame ? frame->stack : 0;
}

static void define_process(struct wh_ledger *ledger, struct wh_process_event process)
{
    process.name = keep(ledger, process.name);
    process.host = keep(ledger, process.host);
    process.directory = keep(ledger, process.directory);
    process.root = keep(ledger, process.root);
    process.python = keep(ledger, process.python);
    process.fork_stack = first_stack_id(ledger, process.fork_stack) ?: ledger->process.fork_stack;
    if (!ledger->has_baseline)
        ledger->tracer_cpu_before_ns = process.tracer_cpu_ns;
    ledger->process = process;
}

static void define_argument(struct wh_ledger *ledger, const struct wh_argument_event *event)
{
    GPtrArray *argv = ledger->argv;
    if (event->index >= MOST_ARGUMENTS)
        return;
    while (argv->len <= event->index)
        g_ptr_array_add(argv, "");
    argv->pdata[event->index] = (void *)keep(ledger, event->text);
}

struct wh_thread_account *wh_account_of(struct wh_ledger *ledger, uint32_t thread)
{
    struct wh_thread_account *account = wh_by_id(ledger->threads, thread);
    if (!account) {
        account = wh_add_by_id(ledger->threads, thread, g_new0(struct wh_thread_account, 1));
        account->thread.id = thread;
        if (ledger->ledgers->options.keep_timeline)
            account->mixes = WH_ARRAY_OF(struct wh_kept_mix);
    }
    return account;
}

static void define_thread(struct wh_ledger *ledger, const struct wh_thread_event *event)
{
    if (!event->thread)
        return;
    struct wh_thread_account *account = wh_account_of(ledger, event->thread);
    account->origin = first_stack_id(ledger, event->origin) ?: account->origin;
    struct wh_thread *thread = &account->thread;
    thread->tid = event->tid;
    thread->name = keep(ledger, event->name);
    thread->native = event->native;
    thread->daemon = event->daemon;
    thread->inherited = event->inherited;
    if (event->exception && *event->exception) {
        thread->exception = keep(ledger, event->exception);
        account->exception_stack = first_stack_id(ledger, event->exception_stack);
    }
}

/* The tracer gives a function or a frame a new id if it comes back after it was forgotten. */

static void define_function(struct wh_ledger *ledger, struct wh_function_event function)
{
    if (!function.function)
        return;
    function.name = keep(ledger, function.name);
    function.qualname = keep(ledger, function.qualname);
    if (!*function.qualname)
        function.qualname = function.name;
    function.file = keep(ledger, function.file);
    function.build_id = keep(ledger, function.build_id);
    void *first = g_hash_table_lookup(ledger->distinct_functions, &function);
    if (!first)
        g_hash_table_add(ledger->distinct_functions, first = g_memdup2(&function, sizeof function));
    wh_add_by_id(ledger->functions, function.function, first);
}

static void define_frame(struct wh_ledger *ledger, struct wh_frame_event frame)
{
    frame.function = wh_first_function_id(ledger, frame.function);
    if (!frame.function || frame.stack <= WH_STACK_CUT || wh_by_id(ledger->frames, frame.stack))
        return;
    frame.caller = first_stack_id(ledger, frame.caller) ?: frame.caller;
    struct wh_frame_event *first = g_hash_table_lookup(ledger->distinct_frames, &frame.caller);
    if (!first) {
        first = g_memdup2(&frame, sizeof frame);
        g_hash_table_insert(ledger->distinct_frames, &first->caller, first);
    }
    wh_add_by_id(ledger->frames, frame.stack, first);
}

static void define_resource(struct wh_ledger *ledger, struct wh_resource_event resource)
{
    if (!resource.resource)
        return;
    struct wh_resource_account *account = wh_by_id(ledger->resources, resource.resource);
    if (!account) {
        account = wh_add_by_id(ledger->resources, resource.resource,
                               g_new0(struct wh_resource_account, 1));
        account->waits.examples = WH_ARRAY_OF(struct wh_kept_example);
        account->holds.examples = WH_ARRAY_OF(struct wh_kept_example);
        if (ledger->ledgers->options.keep_timeline)
            account->queue.depths = WH_ARRAY_OF(struct wh_depth);
    }
    resource.name = keep(ledger, resource.name);
    resource.type = keep(ledger, resource.type);
    resource.holder_name = keep(ledger, resource.holder_name);
    account->had_other_takers |=
        account->definition.holder_pid && account->definition.holder_pid != resource.holder_pid;
    resource.site = first_stack_id(ledger, resource.site) ?: account->definition.site;
    resource.storage =
        wh_first_function_id(ledger, resource.storage) ?: account->definition.storage;
    account->definition = resource;
}

static void define_timer(struct wh_ledger *ledger, struct wh_timer_event timer)
{
    struct wh_timer_account *account = wh_by_id(ledger->timers, timer.timer);
    if (!account) {
        account = wh_add_by_id(ledger->timers, timer.timer, g_new0(struct wh_timer_account, 1));
        account->slowest = WH_ARRAY_OF(struct wh_timed_event);
    }
    timer.name = keep(ledger, timer.name);
    timer.function = wh_first_function_id(ledger, timer.function) ?: account->definition.function;
    account->definition = timer;
}

static void define_call_cost(struct wh_counting *counting, const struct wh_call_cost_event *event)
{
    counting->whole_run = event->whole_run;
    counting->in_tallies = event->in_tallies;
    counting->drag = 1 - 1e3 / MAX(event->slowdown_permille, 1000);
    counting->python = (struct wh_call_cost){event->inner_ps / 1e3, event->outer_ps / 1e3};
    counting->builtin =
        (struct wh_call_cost){event->builtin_inner_ps / 1e3, event->builtin_outer_ps / 1e3};
}

bool wh_define(struct wh_ledger *ledger, const struct wh_event *event)
{
    switch (event->type) {
    case WH_EVENT_process:
        define_process(ledger, event->process);
        return true;
    case WH_EVENT_argument:
        define_argument(ledger, &event->argument);
        return true;
    case WH_EVENT_notice:
        ledger->missed[event->notice.limit] = event->notice.count;
        return true;
    case WH_EVENT_call_cost:
        define_call_cost(&ledger->counting, &event->call_cost);
        return true;
    case WH_EVENT_thread:
        define_thread(ledger, &event->thread);
        return true;
    case WH_EVENT_role:
        wh_define_role(ledger, event->role);
        return true;
    case WH_EVENT_function:
        define_function(ledger, event->function);
        return true;
    case WH_EVENT_frame:
        define_frame(ledger, event->frame);
        return true;
    case WH_EVENT_resource:
        define_resource(ledger, event->resource);
        return true;
    case WH_EVENT_timer:
        define_timer(ledger, event->timer);
        return true;
    default:
        return false;
    }
}
