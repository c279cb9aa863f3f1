#include "analysis/model/model.h"

#include "analysis/model/each.h"

#define OWNING_ARRAY() g_ptr_array_new_with_free_func(g_free)

const char *wh_intern(struct wh_recording *recording, const char *text)
{
    return g_string_chunk_insert_const(recording->strings, text ? text : "");
}

void wh_notice_add(struct wh_recording *recording, struct wh_notice notice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    notice.kind = wh_intern(recording, notice.kind);
    notice.message = wh_intern(recording, message);
    g_array_append_val(recording->notices, notice);
}

static void *add(GPtrArray *array, const void *value, size_t size)
{
    g_ptr_array_add(array, g_memdup2(value, size));
    return array->pdata[array->len - 1];
}

struct wh_timer *wh_timer_add(struct wh_recording *recording)
{
    struct wh_timer timer = {.waits = OWNING_ARRAY(), OWNING_ARRAY(), WH_ARRAY_OF(struct wh_timed)};
    return add(recording->timers, &timer, sizeof timer);
}

static void free_timer(void *pointer)
{
    struct wh_timer *timer = pointer;
    WH_UNREF(g_ptr_array, timer->waits, timer->culprits);
    g_array_unref(timer->slowest);
    g_free(timer);
}

struct wh_moment *wh_moment_add(struct wh_process *process)
{
    struct wh_moment moment = {.waits = WH_ARRAY_OF(struct wh_open),
                               WH_ARRAY_OF(struct wh_open),
                               WH_ARRAY_OF(struct wh_open_syscall)};
    return add(process->moments, &moment, sizeof moment);
}

static void free_moment(void *pointer)
{
    struct wh_moment *moment = pointer;
    WH_UNREF(g_array, moment->waits, moment->holds, moment->syscalls);
    wh_survey_free(moment->survey);
    g_free(moment);
}

static struct wh_resource *add_resource(GPtrArray *list, struct wh_process *process)
{
    struct wh_resource resource = {
        .process = process,
        .usages = OWNING_ARRAY(),
        .waits = OWNING_ARRAY(),
        .hand_offs = OWNING_ARRAY(),
        .known_waits = g_ptr_array_new(),
        .blames = OWNING_ARRAY(),
        .blame_samples = OWNING_ARRAY(),
        .user_samples = OWNING_ARRAY(),
        .worst_waits = WH_ARRAY_OF(struct wh_example),
        .worst_holds = WH_ARRAY_OF(struct wh_example),
    };
    for (int op = 0; op < WH_OPS; op++)
        resource.total[op].op = op;
    if (process->recording->options.keep_timeline)
        resource.queue.depths = WH_ARRAY_OF(struct wh_depth);
    return add(list, &resource, sizeof resource);
}

struct wh_resource *wh_resource_add(struct wh_process *process)
{
    return add_resource(process->resources, process);
}

struct wh_resource *wh_whole_add(struct wh_process *process, GPtrArray *members)
{
    struct wh_resource *whole = add_resource(process->recording->wholes, process);
    whole->members = members;
    return whole;
}

struct wh_shared *wh_shared_add(struct wh_recording *recording)
{
    struct wh_shared shared = {.copies = WH_ARRAY_OF(struct wh_copy)};
    return add(recording->shared, &shared, sizeof shared);
}

static void free_shared(void *shared)
{
    g_array_unref(((struct wh_shared *)shared)->copies);
    g_free(shared);
}

static void free_resource(void *pointer)
{
    struct wh_resource *resource = pointer;
    WH_UNREF(g_ptr_array, resource->usages, resource->waits, resource->hand_offs,
             resource->known_waits, resource->blames, resource->blame_samples,
             resource->user_samples);
    WH_UNREF(g_array, resource->worst_waits, resource->worst_holds);
    g_clear_pointer(&resource->queue.depths, g_array_unref);
    g_clear_pointer(&resource->members, g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(resource->histograms); i++)
        wh_histogram_clear(&resource->histograms[i]);
    g_free(resource);
}

struct wh_role *wh_role_add(struct wh_process *process)
{
    struct wh_role role = {.actors = OWNING_ARRAY()};
    return add(process->roles, &role, sizeof role);
}

bool wh_is_main(const struct wh_actor *actor)
{
    const struct wh_process *process = actor->thread->process;
    return actor->thread->tid == process->pid &&
           (!actor->role || (actor->role == process->roles->pdata[0] && actor->role->tasks == 1));
}

static void free_role(void *role)
{
    g_ptr_array_unref(((struct wh_role *)role)->actors);
    g_free(role);
}

static void free_thread(void *thread)
{
    g_clear_pointer(&((struct wh_thread *)thread)->mixes, g_array_unref);
    g_free(thread);
}

static struct wh_process *add_process(GPtrArray *list, struct wh_recording *recording)
{
    struct wh_process process = {
        .recording = recording,
        .index = recording->processes->len,
        .argv = g_ptr_array_new(),
        .name = "",
        .shared = g_hash_table_new(NULL, NULL),
        .root = "",
        .positions = WH_ARRAY_OF(struct wh_position),
        .process_calls = WH_ARRAY_OF(struct wh_process_call),
        .threads = g_ptr_array_new(),
        .roles = g_ptr_array_new_with_free_func(free_role),
        .task_ids = g_hash_table_new(NULL, NULL),
        .resources = g_ptr_array_new_with_free_func(free_resource),
        .blockages = OWNING_ARRAY(),
        .samples = OWNING_ARRAY(),
        .counting.calls = OWNING_ARRAY(),
        .loops = g_ptr_array_new_with_free_func(wh_loop_free),
        .syscalls = OWNING_ARRAY(),
        .syscall_tallies = WH_ARRAY_OF(struct wh_syscall_tally),
        .lock_orders = OWNING_ARRAY(),
        .moments = g_ptr_array_new_with_free_func(free_moment),
        .worst_gcs = WH_ARRAY_OF(struct wh_example),
        .timed = WH_ARRAY_OF(struct wh_timed),
        .timeline = WH_ARRAY_OF(struct wh_example),
        .laps = WH_ARRAY_OF(struct wh_actor_lap),
        .native = wh_c_stacks_new(),
        .services = WH_ARRAY_OF(struct wh_service),
        .thread_ids = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .function_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .stack_ids = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    for (int strand = 0; strand < WH_STRANDS; strand++)
        process.history.strands[strand] = WH_ARRAY_OF(struct wh_example);
    return add(list, &process, sizeof process);
}

struct wh_process *wh_process_add(struct wh_recording *recording)
{
    return add_process(recording->processes, recording);
}

struct wh_process *wh_stand_in_add(struct wh_recording *recording)
{
    struct wh_process *process = add_process(recording->stand_ins, recording);
    process->is_stand_in = true;
    return process;
}

static void free_process(void *pointer)
{
    struct wh_process *process = pointer;
    WH_UNREF(g_ptr_array, process->argv, process->threads, process->resources, process->blockages,
             process->samples, process->counting.calls, process->lock_orders, process->moments);
    WH_UNREF(g_ptr_array, process->syscalls, process->roles, process->loops);
    WH_UNREF(g_array, process->syscall_tallies, process->worst_gcs, process->timed,
             process->timeline);
    WH_UNREF(g_array, process->process_calls, process->laps, process->positions);
    WH_UNREF(g_hash_table, process->shared, process->task_ids);
    wh_c_stacks_clear(&process->native);
    g_array_unref(process->services);
    WH_UNREF(g_hash_table, process->thread_ids, process->function_ids, process->stack_ids);
    for (int strand = 0; strand < WH_STRANDS; strand++)
        g_array_unref(process->history.strands[strand]);
    g_free(process);
}

struct wh_recording *wh_recording_new(const struct wh_analysis_options *options)
{
    struct wh_recording recording = {
        .options = *options,
        .processes = g_ptr_array_new_with_free_func(free_process),
        .resources = g_ptr_array_new(),
        .timers = g_ptr_array_new_with_free_func(free_timer),
        .notices = WH_ARRAY_OF(struct wh_notice),
        .shared = g_ptr_array_new_with_free_func(free_shared),
        .wholes = g_ptr_array_new_with_free_func(free_resource),
        .stand_ins = g_ptr_array_new_with_free_func(free_process),
        .requests = wh_requests_new(),
        .strings = g_string_chunk_new(4096),
        .sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)g_ptr_array_unref),
    };
    return g_memdup2(&recording, sizeof recording);
}

char *wh_recording_describe_window(const struct wh_recording *recording)
{
    const struct wh_window *window = &recording->options.window;
    if (!window->given || window->is_block)
        return NULL;
    g_autofree char *asked = wh_window_in_words(window->from_ns, window->to_ns);
    g_autofree char *used =
        wh_window_in_words(recording->skipped_ns, recording->skipped_ns + recording->duration_ns);
    return g_strdup_printf("Window: %s of the recording, the keyframes for a window %s. Moments "
                           "count from %s s.",
                           used, asked, wh_seconds(recording->skipped_ns).text);
}

void wh_recording_free(struct wh_recording *recording)
{
    if (!recording)
        return;
    WH_UNREF(g_ptr_array, recording->processes, recording->resources, recording->timers,
             recording->shared, recording->wholes, recording->stand_ins);
    g_array_unref(recording->notices);
    wh_requests_clear(&recording->requests);
    g_hash_table_unref(recording->sources);
    g_string_chunk_free(recording->strings);
    g_free(recording);
}

static guint hash_pair(const void *pointer)
{
    const struct wh_blockage *pair = pointer;
    return (pair->holder->id * 2654435761U + pair->resource->id) * 40503U +
           (pair->waiter ? pair->waiter->id : 0);
}

static gboolean same_pair(const void *first, const void *second)
{
    const struct wh_blockage *a = first;
    const struct wh_blockage *b = second;
    return a->resource == b->resource && a->holder == b->holder && a->waiter == b->waiter;
}

GHashTable *wh_blockage_set_new(void)
{
    return g_hash_table_new(hash_pair, same_pair);
}

int wh_blockage_compare(const void *a, const void *b)
{
    return WH_COMPARE((*(struct wh_blockage *const *)b)->time_ns,
                      (*(struct wh_blockage *const *)a)->time_ns);
}
