/* Writes the puts and gets of queues, and tells whose consumers are workers. */
#include "analysis/replay/writing.h"

/* A put or a get. */
struct passing {
    uint64_t at_ns;
    const struct wh_course *course;
    uint32_t channel;  /* of a get */
    uint64_t woken_ns; /* of a get that is known to have waited for its put; or 0 */
};

/* One course's dealings with the queue. */
struct user {
    const struct wh_course *course;
    const struct wh_dealings *dealings;
};

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct passing *)a)->at_ns, ((const struct passing *)b)->at_ns);
}

static bool is_get_from(const struct wh_example *wait, const struct wh_resource *queue)
{
    return wait->resource == queue && wait->op == WH_OP_GET && wh_ends_with_item(wait);
}

/* Totals do not tell instances apart, so a consumer is taken to keep to one. */
static uint32_t instance_of(const struct user *consumer)
{
    if (consumer->dealings->resource->instances <= 1)
        return 0;
    WH_EACH_LAP (lap, consumer->dealings)
        if (lap->lap.instance)
            return lap->lap.instance;
    WH_EACH (const struct wh_example, wait, consumer->course->waits)
        if (is_get_from(wait, consumer->dealings->resource))
            return wait->instance;
    return 0;
}

static uint32_t channel_for(struct wh_script *script, GHashTable *by_instance,
                            const struct user *consumer)
{
    void *key = GUINT_TO_POINTER(instance_of(consumer)), *index;
    if (g_hash_table_lookup_extended(by_instance, key, NULL, &index))
        return GPOINTER_TO_UINT(index);
    const struct wh_resource *queue = consumer->dealings->resource;
    struct wh_channel channel = {queue, wh_has(queue, WH_HAS_WORKERS) ? 0 : queue->capacity,
                                 .jobs = WH_ARRAY_OF(struct wh_job), WH_ARRAY_OF(uint64_t)};
    g_hash_table_insert(by_instance, key, GUINT_TO_POINTER(script->channels->len));
    return g_array_append_val(script->channels, channel)->len - 1;
}

/* An executor's worker that gives a result takes its next task at once, if there is one. */
static void add_results(const struct wh_course *worker, GArray *known)
{
    WH_EACH (const struct wh_example, wait, worker->wakings) {
        uint64_t at_ns = wh_woken_at(wait) + 1, idle_ns = worker->thread->end_ns;
        guint next = wh_first_from(worker->waits, at_ns);
        if (next < worker->waits->len)
            idle_ns = ((const struct wh_example *)worker->waits->pdata[next])->start_ns;
        if (wh_is_result(wait->resource) &&
            wh_axis_length(&worker->axis, at_ns, idle_ns) > WH_SAME_NS)
            g_array_append_val(known, at_ns);
    }
}

static void add_gets(GArray *gets, const struct user *consumer, uint32_t channel)
{
    const struct wh_course *course = consumer->course;
    g_autoptr(GArray) known = wh_known_times(course, consumer->dealings);
    if (wh_has(consumer->dealings->resource, WH_HAS_WORKERS))
        add_results(course, known);
    g_autoptr(GArray) times = wh_place(course, consumer->dealings, known);
    WH_EACH_IN (const uint64_t, at_ns, times) {
        guint next = wh_first_from(course->waits, *at_ns);
        const struct wh_example *wait = next ? course->waits->pdata[next - 1] : NULL;
        bool waited = wait && wh_example_end(wait) == *at_ns &&
                      is_get_from(wait, consumer->dealings->resource);
        struct passing get = {*at_ns, course, channel, waited ? wh_woken_at(wait) : 0};
        g_array_append_val(gets, get);
    }
}

/* Tasks that could all be queued at once were handed over before their results were awaited. */
static uint64_t end_of_batch(const struct wh_course *course, const struct wh_actor_lap *lap,
                             uint64_t first_ns)
{
    const struct wh_resource *queue = lap->resource;
    if (!wh_has(queue, WH_HAS_WORKERS) || queue->queue.max_depth < 2 ||
        lap->lap.count > queue->queue.max_depth + queue->capacity)
        return UINT64_MAX;
    for (guint i = wh_first_from(course->waits, first_ns); i < course->waits->len; i++) {
        const struct wh_example *wait = course->waits->pdata[i];
        if (wait->op == WH_OP_WAIT || wait->op == WH_OP_JOIN || wait->start_ns > lap->lap.to_ns)
            return wait->start_ns;
    }
    return UINT64_MAX;
}

static void add_puts(GArray *puts, const struct user *producer)
{
    const struct wh_resource *queue = producer->dealings->resource;
    g_autoptr(GArray) known = wh_known_times(producer->course, producer->dealings);
    WH_EACH (const struct wh_example, wait, producer->course->wakings) {
        uint64_t woken_ns = wh_woken_at(wait);
        if (is_get_from(wait, queue))
            g_array_append_val(known, woken_ns);
    }
    g_autoptr(GArray) times = wh_place(producer->course, producer->dealings, known);
    const uint64_t *at_ns = (void *)times->data;
    WH_EACH_LAP (lap, producer->dealings) {
        uint64_t end_ns = lap->lap.count ? end_of_batch(producer->course, lap, *at_ns) : 0;
        for (uint64_t i = 0; i < lap->lap.count; i++, at_ns++) {
            /* One that is known begins another batch. */
            if (*at_ns > end_ns && g_array_binary_search(known, at_ns, wh_time_compare, NULL))
                end_ns = end_of_batch(producer->course, lap, *at_ns);
            struct passing put = {MIN(*at_ns, end_ns), .course = producer->course};
            g_array_append_val(puts, put);
        }
    }
}

/* The queue was never deeper, nor an item longer in it, than the trace says. */
static uint64_t earliest_put(const struct wh_resource *queue, GArray *gets, guint index)
{
    const struct passing *get = WH_AT(gets, passing, index);
    const struct wh_histogram *stays = &queue->histograms[WH_MEASURE_STAY];
    uint64_t depth = MAX(queue->queue.max_depth, 1);
    uint64_t at_ns = index >= depth ? WH_AT(gets, passing, index - depth)->at_ns : 0;
    if (stays->count >= gets->len)
        at_ns = MAX(at_ns, wh_minus(get->at_ns, stays->longest_ns));
    return MAX(at_ns, get->woken_ns);
}

/* One that falls in a wait for a result, after that was given, came when the wait had ended. */
static uint64_t after_waking(const struct wh_course *course, uint64_t at_ns)
{
    guint next = wh_first_from(course->waits, at_ns);
    const struct wh_example *wait = next ? course->waits->pdata[next - 1] : NULL;
    return wait && wait->op == WH_OP_WAIT && wait->waker && wh_woken_at(wait) <= at_ns
               ? MAX(at_ns, wh_example_end(wait) + 1)
               : at_ns;
}

/* The nth put is for the nth get: it comes before that, and no earlier than a wait for it ended. */
static void cue_passings(struct wh_writing *writing, const struct wh_resource *queue, GArray *puts,
                         GArray *gets)
{
    g_array_sort(puts, earliest_first);
    guint unput = gets->len - MIN(gets->len, puts->len);
    uint64_t least_ns = 0;
    for (guint i = 0; i < gets->len; i++) {
        const struct passing *get = WH_AT(gets, passing, i);
        struct wh_step step = {WH_STEP_GET, get->channel, .resource = queue, .at_ns = get->at_ns};
        if (i < unput) {
            WH_AT(writing->script->channels, wh_channel, get->channel)->stock++;
        } else {
            const struct passing *put = WH_AT(puts, passing, i - unput);
            least_ns = MAX(least_ns, queue->instances <= 1 ? earliest_put(queue, gets, i) : 0);
            struct wh_step before = step;
            before.type = WH_STEP_PUT;
            before.at_ns = after_waking(
                put->course, MIN(MAX(put->at_ns, least_ns), get->woken_ns ?: get->at_ns));
            wh_cue(writing, put->course, before);
        }
        wh_cue(writing, get->course, step);
    }
}

/* A thread that gets from several queues works for the one from which it gets first. */
static const struct wh_resource *employer_of(const struct wh_course *course)
{
    const struct wh_dealings *first = NULL;
    WH_EACH_IN (const struct wh_dealings, dealings, course->dealings) {
        if (dealings->op != WH_OP_GET || !wh_is_work_queue(dealings->resource))
            continue;
        if (wh_has(dealings->resource, WH_HAS_WORKERS))
            return dealings->resource;
        if (!first || dealings->laps->lap.from_ns < first->laps->lap.from_ns)
            first = dealings;
    }
    return first ? first->resource : NULL;
}

static int earliest_job_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_job *)a)->start_ns, ((const struct wh_job *)b)->start_ns);
}

static int by_end(const void *a, const void *b)
{
    return WH_COMPARE((*(struct wh_job *const *)a)->end_ns, (*(struct wh_job *const *)b)->end_ns);
}

static void rank_jobs(struct wh_script *script, struct wh_channel *channel)
{
    g_array_sort(channel->jobs, earliest_job_first);
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    WH_EACH_IN (struct wh_job, job, channel->jobs)
        g_ptr_array_add(ranked, job);
    g_ptr_array_sort(ranked, by_end);
    WH_EACH (struct wh_job, job, ranked) {
        job->rank = channel->ends->len;
        g_array_append_val(channel->ends, job->end_ns);
    }
    channel->first_point = script->points;
    script->points += channel->jobs->len;
}

/* Each get's cue comes to have the index of its job as its count. */
static void add_jobs(struct wh_writing *writing, const struct wh_resource *queue, GArray *gets,
                     uint32_t first_channel)
{
    struct wh_script *script = writing->script;
    g_autofree uint64_t *next_ns = g_new0(uint64_t, script->parts->len);
    for (guint i = gets->len; i-- > 0;) {
        const struct passing *get = WH_AT(gets, passing, i);
        const struct wh_course *course = get->course;
        uint64_t end_ns = next_ns[course->index] ?: course->thread->end_ns;
        end_ns = wh_axis_time(&course->axis, wh_axis_reading(&course->axis, end_ns));
        struct wh_job job = {.start_ns = get->at_ns, MAX(end_ns, get->at_ns)};
        g_array_append_val(WH_AT(script->channels, wh_channel, get->channel)->jobs, job);
        next_ns[course->index] = get->at_ns;
    }
    for (guint i = first_channel; i < script->channels->len; i++)
        rank_jobs(script, WH_AT(script->channels, wh_channel, i));
    g_autofree uint32_t *counts = g_new0(uint32_t, script->channels->len);
    g_autofree uint32_t *cursors = g_new0(uint32_t, script->parts->len);
    WH_EACH_IN (const struct passing, get, gets) {
        GArray *cues = writing->cues->pdata[get->course->index];
        struct wh_step *step;
        do
            step = &WH_AT(cues, wh_cue, cursors[get->course->index]++)->step;
        while (step->type != WH_STEP_GET || step->resource != queue);
        step->count = counts[get->channel]++;
    }
}

static void write_queue(struct wh_writing *writing, const struct wh_resource *queue, GArray *users)
{
    struct wh_script *script = writing->script;
    g_autoptr(GHashTable) by_instance = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) puts = WH_ARRAY_OF(struct passing);
    g_autoptr(GArray) gets = WH_ARRAY_OF(struct passing);
    uint32_t first_channel = script->channels->len, outsiders = 0;
    bool has_workers = true;
    WH_EACH_IN (const struct user, user, users)
        if (user->dealings->op == WH_OP_GET)
            has_workers &=
                user->course != writing->courses->main && employer_of(user->course) == queue;
    WH_EACH_IN (const struct user, user, users) {
        if (user->dealings->op == WH_OP_PUT) {
            add_puts(puts, user);
            outsiders += employer_of(user->course) != queue;
            continue;
        }
        uint32_t channel = channel_for(script, by_instance, user);
        add_gets(gets, user, channel);
        if (has_workers) {
            wh_part_of(writing, user->course)->channel = channel;
            WH_AT(script->channels, wh_channel, channel)->workers++;
        }
    }
    for (guint i = first_channel; i < script->channels->len; i++)
        WH_AT(script->channels, wh_channel, i)->is_shared = outsiders > 1;
    g_array_sort(gets, earliest_first);
    cue_passings(writing, queue, puts, gets);
    if (has_workers)
        add_jobs(writing, queue, gets, first_channel);
    g_hash_table_add(writing->played[WH_OP_GET], (void *)queue);
    g_hash_table_add(writing->played[WH_OP_PUT], (void *)queue);
}

void wh_write_channels(struct wh_writing *writing)
{
    g_autoptr(GHashTable) all =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    WH_EACH (const struct wh_resource, resource, writing->courses->process->resources)
        if (wh_is_work_queue(resource))
            g_hash_table_insert(all, (void *)resource, WH_ARRAY_OF(struct user));
    WH_EACH (const struct wh_course, course, writing->courses->all) {
        WH_EACH_IN (const struct wh_dealings, dealings, course->dealings) {
            GArray *users = g_hash_table_lookup(all, dealings->resource);
            if (users && (dealings->op == WH_OP_GET || dealings->op == WH_OP_PUT))
                g_array_append_vals(users, &(struct user){course, dealings}, 1);
        }
    }
    WH_EACH (const struct wh_resource, resource, writing->courses->process->resources)
        if (wh_is_work_queue(resource))
            write_queue(writing, resource, g_hash_table_lookup(all, resource));
}
