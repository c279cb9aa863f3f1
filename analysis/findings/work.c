#include "analysis/findings/work.h"

enum {
    LEAST_RISES = 4,
    LEAST_GROWTH = 5,
    /* A client has a request or a few under way, and a producer many. */
    MOST_WANTED_AT_ONCE = 8,
};

static const uint64_t SHORTEST_GROWTH_NS = 400 * WH_MS;

static uint64_t count_by(const struct wh_resource *queue, const struct wh_actor *actor,
                         enum wh_op op)
{
    const struct wh_usage *usage = wh_usage_by(queue, actor, op);
    return usage ? usage->acquisitions : 0;
}

/* Those that run only the standard library's code, as the threads that manage a pool do. */
static GHashTable *find_library_threads(const struct wh_process *process)
{
    GHashTable *internal = g_hash_table_new(NULL, NULL);
    WH_EACH (const struct wh_tally, sample, process->samples)
        if (sample->stack)
            g_hash_table_add(internal, sample->actor);
    WH_EACH (const struct wh_tally, sample, process->samples)
        if (sample->stack &&
            wh_stack_user_frame(sample->stack)->function->provenance > WH_CODE_STDLIB)
            g_hash_table_remove(internal, sample->actor);
    return internal;
}

static struct wh_times *share_among_putters(const struct wh_resource *queue, GHashTable *left_out,
                                            uint64_t time_ns)
{
    uint64_t items = 0;
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == WH_OP_PUT && !(left_out && g_hash_table_contains(left_out, usage->actor)))
            items += usage->acquisitions;
    struct wh_times *putters = wh_times_new();
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == WH_OP_PUT && !(left_out && g_hash_table_contains(left_out, usage->actor)))
            wh_times_add(putters, usage->actor,
                         (uint64_t)(wh_share(usage->acquisitions, items) * (double)time_ns));
    return putters;
}

static const struct wh_resource *source_of(const struct wh_actor *relay)
{
    WH_EACH (const struct wh_resource, queue, relay->thread->process->resources)
        if (count_by(queue, relay, WH_OP_GET) && !queue->whole)
            return queue;
    return NULL;
}

/* Where a library's thread only relays the work, those who gave it to that thread. */
static struct wh_times *find_submitters(const struct wh_resource *queue)
{
    uint64_t time_ns = queue->queue.stay_ns;
    struct wh_times *direct = share_among_putters(queue, NULL, time_ns);
    const struct wh_actor *relay = NULL;
    WH_EACH_IN (const struct wh_party, putter, direct->parties)
        relay = putter->time_ns > time_ns / 2 ? putter->actor : relay;
    g_autoptr(GHashTable) internal = relay ? find_library_threads(relay->thread->process) : NULL;
    const struct wh_resource *source =
        relay && g_hash_table_contains(internal, relay) ? source_of(relay) : NULL;
    /* The main thread closes such a pool with one last item. */
    for (guint i = 0; source && i < source->usages->len; i++) {
        const struct wh_usage *usage = source->usages->pdata[i];
        if (usage->op == WH_OP_PUT && usage->acquisitions == 1 && wh_is_main(usage->actor) &&
            source->total[WH_OP_PUT].acquisitions > 2)
            g_hash_table_add(internal, usage->actor);
    }
    struct wh_times *origins = source ? share_among_putters(source, internal, time_ns) : NULL;
    bool has_origins = origins && origins->parties->len;
    if (origins)
        wh_times_free(has_origins ? direct : origins);
    return has_origins ? origins : direct;
}

struct wh_work *wh_work_in(const struct wh_resource *queue)
{
    const struct wh_queue_totals *totals = &queue->queue;
    if (totals->stay_ns < WH_LEAST_NS || wh_is_pool(queue) || wh_has(queue, WH_HOLDS_CLIENTS))
        return NULL;
    /* A list beside a Condition is a queue only if threads take from it, and wait for items. */
    if (queue->category == WH_CATEGORY_LOCK &&
        (!queue->total[WH_OP_GET].acquisitions ||
         (!queue->total[WH_OP_WAIT].wait_ns && queue->instances > 1)))
        return NULL;
    bool is_executor = wh_has(queue, WH_HAS_WORKERS);
    struct wh_work work = {
        .queue = queue,
        .op = is_executor ? WH_OP_PUT : WH_OP_START,
        .submitters = find_submitters(queue),
        .items = queue->total[WH_OP_PUT].acquisitions,
    };
    g_autoptr(wh_times) sampled = wh_times_new();
    WH_EACH (const struct wh_tally, sample, wh_samples_for(queue, work.op))
        if (sample->op == work.op)
            wh_times_add(sampled, sample->actor, sample->time_ns);
    work.sampled_ns = MIN(sampled->total_ns, totals->stay_ns);
    work.workers = is_executor ? queue->capacity : sampled->parties->len;
    work.backed_up_ns =
        is_executor ? MIN(totals->stay_ns, totals->full_ns)
                    : wh_scale(totals->growth.backed_up_ns, work.sampled_ns, totals->stay_ns);
    return g_memdup2(&work, sizeof work);
}

void wh_work_free(struct wh_work *work)
{
    wh_times_free(work->submitters);
    g_free(work);
}

/* How the submitters spent their time. */
struct submission {
    uint64_t singly_ns, futures; /* in waits for one future, and how many those lines made */
    uint64_t together_ns;        /* in any other wait for threads or results, or for the GIL */
    bool from_event_loop;
};

/* It leaves out waits that timed out, and those for items that the workers did not make. */
static uint64_t wait_for_workers_ns(const struct wh_work *work, const struct wh_resource *resource)
{
    bool has_results = false;
    uint64_t wait_ns = 0;
    WH_EACH (const struct wh_usage, usage, resource->usages) {
        has_results |= usage->op == WH_OP_PUT && count_by(work->queue, usage->actor, WH_OP_GET);
        wait_ns += wh_times_get(work->submitters, usage->actor) ? usage->wait_ns : 0;
    }
    if (wh_has(resource, WH_AWAITS_WORK) || wh_is_gil(resource))
        return wait_ns;
    if (wh_has(work->queue, WH_HAS_WORKERS) ||
        (wh_has(resource, WH_HAS_DEPTH) && resource != work->queue && !has_results))
        return 0;
    WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
        if (hand_off->gave_up && wh_times_get(work->submitters, hand_off->waiter))
            wait_ns = wh_minus(wait_ns, hand_off->time_ns);
    return wait_ns;
}

static struct submission submission_of(const struct wh_work *work)
{
    struct submission submission = {0};
    WH_EACH (const struct wh_resource, resource, work->queue->process->resources) {
        bool is_future = wh_is_result(resource) && wh_is_submitted(resource);
        uint64_t wait_ns = resource->usages->len ? wait_for_workers_ns(work, resource) : 0;
        *(is_future ? &submission.singly_ns : &submission.together_ns) += wait_ns;
        submission.futures += is_future && wait_ns >= WH_LEAST_NS ? resource->instances : 0;
        submission.from_event_loop |=
            is_future && wh_library_frame(resource->site, "/base_events.py", "run_in_executor");
    }
    return submission;
}

/* In a `map` the tasks' delays overlap, so the wait for each is a small part of its delay. */
static bool wants_a_few(const struct wh_work *work, struct submission submission)
{
    double their_delay_ns =
        (double)work->queue->queue.stay_ns * wh_share(submission.futures, work->items);
    return submission.singly_ns >= work->backed_up_ns / 2 &&
           submission.futures <= work->items / 2 &&
           (double)submission.singly_ns >= their_delay_ns / MOST_WANTED_AT_ONCE;
}

bool wh_feeds_itself(const struct wh_work *work)
{
    uint64_t own = 0;
    WH_EACH (const struct wh_usage, usage, work->queue->usages)
        if (usage->op == WH_OP_PUT && count_by(work->queue, usage->actor, WH_OP_GET))
            own += usage->acquisitions;
    return own > work->items / 2;
}

bool wh_came_at_once(const struct wh_work *work, uint64_t items)
{
    /* The depth of a queue between processes is read only now and then. */
    if (wh_has(work->queue, WH_IS_COMPOUND))
        return work->queue->queue.max_depth + 2 * work->workers >= items / 2 &&
               !wh_is_growing(work);
    /* Each worker may have got an item that only told it to stop. */
    uint64_t besides = work->workers * (wh_has(work->queue, WH_HAS_WORKERS) ? 1 : 2);
    return work->queue->queue.max_depth + besides >= items - items / 10;
}

/* Another thread may only tell each worker to stop. */
static bool has_one_source(const struct wh_work *work)
{
    uint64_t most = 0;
    WH_EACH_IN (const struct wh_party, submitter, work->submitters->parties)
        most = MAX(most, count_by(work->queue, submitter->actor, WH_OP_PUT));
    return most + work->workers >= work->items && most > work->items / 2;
}

/* The thread itself, or tasks of which its loop makes one after another. */
static bool submits(const struct wh_work *work, const struct wh_actor *thread)
{
    bool has_tasks = thread->thread->process->roles->len;
    WH_EACH_IN (const struct wh_party, submitter, work->submitters->parties)
        if (has_tasks && submitter->actor->thread == thread->thread && submitter->actor->role &&
            submitter->actor->role->tasks > 1)
            return true;
    return wh_times_get(work->submitters, thread);
}

/* The submitters pass on what comes from outside, so each item is somebody else's. */
static bool is_served(const struct wh_work *work)
{
    uint64_t listened_ns = 0;
    WH_EACH_IN (const struct wh_syscall_tally, calls, work->queue->process->syscall_tallies)
        if (wh_awaits_input(calls->syscall) && submits(work, calls->actor))
            listened_ns += calls->time_ns;
    return listened_ns > work->backed_up_ns / 4;
}

bool wh_is_batch(const struct wh_work *work)
{
    const struct wh_resource *queue = work->queue;
    bool is_executor = wh_has(queue, WH_HAS_WORKERS);
    guint submitters = work->submitters->parties->len;
    if (!is_executor && wh_feeds_itself(work))
        return true;
    if (is_served(work))
        return false;
    if (submitters > queue->instances && (is_executor || !has_one_source(work)))
        return !is_executor && wh_came_at_once(work, work->items) &&
               work->items >= (uint64_t)submitters * MOST_WANTED_AT_ONCE;
    struct submission submission = submission_of(work);
    if (is_executor && (submission.from_event_loop || wants_a_few(work, submission)))
        return false;
    uint64_t done_ns = submission.singly_ns + submission.together_ns;
    WH_EACH_IN (const struct wh_party, submitter, work->submitters->parties)
        done_ns += is_executor ? 0 : wh_minus(queue->process->end_ns, submitter->actor->end_ns);
    return done_ns >= work->backed_up_ns / 2 || wh_came_at_once(work, work->items);
}

bool wh_is_gathered(const struct wh_work *work)
{
    const struct wh_resource *queue = work->queue;
    g_autoptr(GPtrArray) samples =
        wh_select(wh_samples_for(queue, work->op), (struct wh_match){.ops = WH_BIT(work->op)});
    enum wh_activity activity = wh_conduct_of(samples).mostly;
    return work->workers == 1 && (activity == WH_DOING_SLEEP || activity == WH_DOING_WAIT) &&
           (queue->queue.growth.gulps || queue->total[WH_OP_GET].acquisitions < 3);
}

bool wh_is_growing(const struct wh_work *work)
{
    const struct wh_climb *climb = &work->queue->queue.growth.longest;
    uint64_t gain = climb->peak - climb->from;
    return climb->rises >= LEAST_RISES && gain >= LEAST_GROWTH && gain >= climb->from / 4 &&
           climb->largest_rise <= gain / 2 &&
           wh_minus(climb->length_ns, work->queue->process->load.stopped_ns) >= SHORTEST_GROWTH_NS;
}
