/* Names, stacks and resources. These take effect at once, even from a keyframe that is cut off. */
#include "analysis/model/ledger.h"

enum {
    MOST_ARGUMENTS = 65536
};

static void *by_id(GHashTable *table, uint32_t id)
{
    return id ? g_hash_table_lookup(table, GUINT_TO_POINTER(id)) : NULL;
}

struct wh_resource *wh_resource_by_id(struct wh_ledger *ledger, uint32_t id)
{
    return by_id(ledger->families, id);
}

const struct wh_function *wh_function_by_id(struct wh_ledger *ledger, uint32_t id)
{
    return by_id(ledger->functions, id);
}

const struct wh_stack *wh_stack_by_id(struct wh_ledger *ledger, uint32_t id)
{
    return by_id(ledger->stacks, id);
}

static const char *keep(struct wh_ledger *ledger, const char *text)
{
    return wh_intern(ledger->process.recording, text);
}

static void define_process(struct wh_ledger *ledger, const struct wh_process_event *event)
{
    struct wh_process *process = &ledger->process;
    process->parent_pid = event->parent_pid;
    process->launched_ns = (int64_t)(event->start_ns + (uint64_t)ledger->clock_offset_ns);
    process->host = keep(ledger, event->host);
    process->directory = keep(ledger, event->directory);
    process->python = keep(ledger, event->python);
    process->free_threaded = event->free_threaded;
    process->cpus = event->cpus;
    process->sample_hz = event->sample_hz;
    process->switch_interval_ns = event->switch_interval_ns;
    if (!ledger->has_baseline)
        ledger->tracer_cpu_before_ns = event->tracer_cpu_ns;
    process->tracer_cpu_ns = wh_minus(event->tracer_cpu_ns, ledger->tracer_cpu_before_ns);

    ledger->forked_from = event->forked_from;
    process->forked = event->forked_from != 0;
    process->fork_thread = wh_thread_by_id(ledger, event->fork_thread);
    process->fork_stack = wh_stack_by_id(ledger, event->fork_stack) ?: process->fork_stack;
}

static void define_argument(struct wh_ledger *ledger, const struct wh_argument_event *event)
{
    GPtrArray *argv = ledger->process.argv;
    if (event->index >= MOST_ARGUMENTS)
        return;
    while (argv->len <= event->index)
        g_ptr_array_add(argv, "");
    argv->pdata[event->index] = (void *)keep(ledger, event->text);
}

static void define_thread(struct wh_ledger *ledger, const struct wh_thread_event *event)
{
    struct wh_thread *thread = wh_thread_by_id(ledger, event->thread);
    if (!thread)
        return;
    thread->tid = event->tid;
    thread->name = keep(ledger, event->name);
    thread->native = event->native;
    thread->daemon = event->daemon;
    thread->inherited = event->inherited;
}

/* The tracer gives a function or a frame a new id if it comes back after it was forgotten. */

static guint hash_function(const void *pointer)
{
    const struct wh_function *function = pointer;
    return (g_direct_hash(function->file) * 40503U + g_direct_hash(function->qualname)) * 40503U +
           function->first_line + (guint)function->address;
}

static gboolean same_function(const void *first, const void *second)
{
    const struct wh_function *a = first;
    const struct wh_function *b = second;
    return a->name == b->name && a->qualname == b->qualname && a->file == b->file &&
           a->first_line == b->first_line && a->build_id == b->build_id && a->address == b->address;
}

GHashTable *wh_function_set_new(void)
{
    return g_hash_table_new_full(hash_function, same_function, g_free, NULL);
}

struct frame {
    struct wh_stack stack;
    uint32_t caller_id; /* which tells callers apart even where they are unknown */
};

static guint hash_frame(const void *pointer)
{
    const struct frame *frame = pointer;
    return (frame->caller_id * 2654435761U + g_direct_hash(frame->stack.function)) * 40503U +
           frame->stack.line;
}

static gboolean same_frame(const void *first, const void *second)
{
    const struct frame *a = first;
    const struct frame *b = second;
    return a->caller_id == b->caller_id && a->stack.function == b->stack.function &&
           a->stack.line == b->stack.line;
}

GHashTable *wh_frame_set_new(void)
{
    return g_hash_table_new_full(hash_frame, same_frame, g_free, NULL);
}

static void *distinct(GHashTable *set, const void *value, size_t size)
{
    void *kept = g_hash_table_lookup(set, value);
    if (!kept)
        g_hash_table_add(set, kept = g_memdup2(value, size));
    return kept;
}

static void define_function(struct wh_ledger *ledger, const struct wh_function_event *event)
{
    if (!event->function)
        return;
    struct wh_function *function = &(struct wh_function){
        .process = &ledger->process,
        .name = keep(ledger, event->name),
        .qualname = keep(ledger, event->qualname),
        .file = keep(ledger, event->file),
        .first_line = event->first_line,
        .library = "",
        .build_id = keep(ledger, event->build_id),
        .address = event->address,
    };
    if (!*function->qualname)
        function->qualname = function->name;
    if (!*function->name && event->address)
        function->library = function->file;
    else
        function->provenance = wh_provenance_of(function->file);
    g_hash_table_insert(ledger->functions, GUINT_TO_POINTER(event->function),
                        distinct(ledger->distinct_functions, function, sizeof *function));
}

static bool leads_to(const struct wh_stack *stack, const struct wh_stack *frame)
{
    while (stack && stack != frame)
        stack = stack->caller;
    return stack != NULL;
}

static void define_frame(struct wh_ledger *ledger, const struct wh_frame_event *event)
{
    const struct wh_function *function = by_id(ledger->functions, event->function);
    if (!function || event->stack <= WH_STACK_CUT)
        return;
    const struct wh_stack *caller = wh_stack_by_id(ledger, event->caller);
    struct wh_stack *frame = by_id(ledger->stacks, event->stack);
    if (!frame) {
        struct frame new = {{caller, function, event->line, event->stack},
                            caller ? caller->id : event->caller};
        frame = distinct(ledger->distinct_frames, &new, sizeof new);
        g_hash_table_insert(ledger->stacks, GUINT_TO_POINTER(event->stack), frame);
    } else if (!frame->caller && !leads_to(caller, frame)) {
        frame->caller = caller; /* its definition was lost the first time */
    }
}

static void define_resource(struct wh_ledger *ledger, const struct wh_resource_event *event)
{
    if (!event->resource)
        return;
    struct wh_resource *resource = wh_resource_by_id(ledger, event->resource);
    if (!resource) {
        resource = g_malloc0(sizeof(struct wh_resource_family));
        wh_resource_init(resource, &ledger->process);
        g_hash_table_insert(ledger->families, GUINT_TO_POINTER(event->resource), resource);
    }
    resource->id = event->resource;
    resource->kind = event->kind;
    resource->name = keep(ledger, event->name);
    resource->type = keep(ledger, event->type);
    resource->site = wh_stack_by_id(ledger, event->site) ?: resource->site;
    resource->storage = by_id(ledger->functions, event->storage) ?: resource->storage;
    resource->capacity = event->capacity;
    resource->instances = event->instances;
    resource->waits_only = event->waits_only;
    resource->adopted = event->adopted;
}

bool wh_define(struct wh_ledger *ledger, const struct wh_event *event)
{
    switch (event->type) {
    case WH_EVENT_process:
        define_process(ledger, &event->process);
        return true;
    case WH_EVENT_argument:
        define_argument(ledger, &event->argument);
        return true;
    case WH_EVENT_notice:
        ledger->process.missed[event->notice.limit] = event->notice.count;
        return true;
    case WH_EVENT_call_cost:
        wh_call_cost_take(ledger, &event->call_cost);
        return true;
    case WH_EVENT_thread:
        define_thread(ledger, &event->thread);
        return true;
    case WH_EVENT_function:
        define_function(ledger, &event->function);
        return true;
    case WH_EVENT_frame:
        define_frame(ledger, &event->frame);
        return true;
    case WH_EVENT_resource:
        define_resource(ledger, &event->resource);
        return true;
    case WH_EVENT_timer:
        wh_timer_define(ledger, &event->timer);
        return true;
    default:
        return false;
    }
}
