/*
 * starved: the consumer that sets the pace waited for a slow producer. An idle consumer waits in
 * just the same way, so this asks for several signs of a pipeline that should have run ahead.
 */
#include "analysis/explain/totals.h"
#include "analysis/explain/walk.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/work.h"
#include "analysis/model/shared.h"

static const uint64_t LEAST_WAIT_NS = 200 * WH_MS;
static const uint64_t LEAST_WORK_ON_AN_ITEM_NS = WH_MS / 2;
static const double LEAST_SHARE_OF_LIFE = 0.25;
enum {
    LEAST_WAITS = 4,
    LEAST_SIGNS = 3,
};

/* The main thread, or the one that it mostly waits for. */
static bool sets_the_pace(const struct wh_actor *actor)
{
    uint64_t awaited_ns = 0;
    const struct wh_thread *thread = actor->thread;
    WH_EACH (const struct wh_resource, resource, thread->process->resources)
        WH_EACH (const struct wh_example, wait, resource->known_waits)
            if (wh_has(resource, WH_AWAITS_WORK) && wait->waker == actor && wh_is_main(wait->actor))
                awaited_ns += wait->duration_ns;
    return wh_is_main(actor) || awaited_ns >= (actor->end_ns - actor->start_ns) / 2;
}

static int earliest_first(const void *first, const void *second)
{
    const struct wh_example *a = *(void *const *)first, *b = *(void *const *)second;
    return WH_COMPARE(a->start_ns, b->start_ns);
}

/* In order of time. */
static GPtrArray *list_waits(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    GPtrArray *waits = g_ptr_array_new();
    const struct wh_history *history = &consumer->thread->process->history;
    WH_EACH_IN (struct wh_example, wait, history->strands[WH_STRAND_WAITS])
        if (wait->actor == consumer && wh_is_within(wait->resource, queue))
            g_ptr_array_add(waits, wait);
    if (!wh_has(queue, WH_IS_COMPOUND))
        return waits;
    WH_EACH_IN (struct wh_example, hold, history->strands[WH_STRAND_HOLDS])
        if (hold->actor == consumer && wh_is_within(hold->resource, queue) &&
            wh_gets_from_process_queue(hold->stack))
            g_ptr_array_add(waits, hold);
    g_ptr_array_sort(waits, earliest_first);
    return waits;
}

/* Whether it mostly did something with an item before it came back for the next. */
static bool works_on_items(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    uint64_t last_ns = 0, items = 0, worked_on = 0;
    g_autoptr(GPtrArray) waits = list_waits(queue, consumer);
    WH_EACH (const struct wh_example, wait, waits) {
        /* Taking a Condition's lock back is a wait of its own. */
        items += last_ns && !wait->gave_up;
        worked_on += last_ns && wh_minus(wait->start_ns, last_ns) >= LEAST_WORK_ON_AN_ITEM_NS;
        last_ns = wait->gave_up ? 0 : wh_example_end(wait);
    }
    return worked_on && worked_on >= items / 3;
}

static bool has_finished(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    g_autoptr(GPtrArray) unfinished = wh_unfinished_waits(queue, wh_borrow_op(queue));
    WH_EACH (const struct wh_open, wait, unfinished)
        if (wait->actor == consumer)
            return false;
    return consumer->ended || consumer->thread->process->ending == WH_ENDING_EXIT;
}

/* Between processes, the first in line waits with the queue's lock in hand. */
static uint64_t time_for_items_ns(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    const struct wh_usage *waits = wh_usage_by(queue, consumer, wh_borrow_op(queue));
    const struct wh_usage *turns =
        wh_has(queue, WH_IS_COMPOUND) ? wh_usage_by(queue, consumer, WH_OP_ACQUIRE) : NULL;
    return (waits ? waits->wait_ns : 0) + (turns ? turns->held_ns : 0);
}

/* It collects the results of work that it hands over itself: all at once, or too little of it. */
static bool collects_its_own(const struct wh_actor *consumer, const struct wh_part *chain)
{
    WH_EACH (const struct wh_resource, own, consumer->thread->process->resources) {
        const struct wh_resource *queue = wh_whole_of(own);
        /* The results count among the queue's items too, if one line made both queues. */
        const struct wh_usage *puts = wh_usage_by(queue, consumer, WH_OP_PUT);
        if (!puts)
            continue;
        g_autoptr(wh_work) work = wh_work_in(queue);
        for (uint32_t i = 1; i < chain->length; i++) {
            const struct wh_actor *worker = chain->links[i].actor;
            double idle_share = wh_share(time_for_items_ns(queue, worker),
                                         worker->thread->end_ns - worker->thread->start_ns);
            if (wh_usage_by(queue, worker, WH_OP_GET) &&
                ((work && wh_came_at_once(work, puts->acquisitions)) ||
                 (i + 1 == chain->length && idle_share >= LEAST_SHARE_OF_LIFE)))
                return true;
        }
    }
    return false;
}

static bool is_at_work(const struct wh_root *root)
{
    const struct wh_syscall *call = wh_root_link(root)->syscall;
    return root->chain->outcome == WH_RAN || (call && (call->asked || call->subject == WH_ON_FILE));
}

static bool is_pipeline(const struct wh_resource *queue, const struct wh_actor *consumer,
                        const struct wh_root *root)
{
    const struct wh_part *chain = root->chain;
    const struct wh_syscall *call = wh_root_link(root)->syscall;
    const struct wh_actor *producer = wh_root_link(root)->actor;
    bool is_in_charge = wh_is_main(producer) && !wh_is_worker(producer->thread->process);
    /* A producer that waits in vain is a timer, and the main thread sends when it pleases. */
    if (chain->outcome == WH_GAVE_UP || is_in_charge ||
        (call && (wh_awaits_input(call) ||
                  (call->subject == WH_ON_PIPE && wh_has(queue, WH_IS_COMPOUND)))) ||
        collects_its_own(consumer, chain))
        return false;
    bool works = works_on_items(queue, consumer), runs_ahead = queue->capacity;
    bool has_stages = root->actors.list->len > 1 || chain->length > 2;
    int signs = works + runs_ahead + has_stages + has_finished(queue, consumer) + is_at_work(root);
    return (works || runs_ahead) && signs >= LEAST_SIGNS;
}

static uint64_t count_hand_offs(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    if (wh_has(queue, WH_IS_COMPOUND))
        return wh_usage_by(queue, consumer, WH_OP_GET)->acquisitions;
    uint64_t count = 0;
    WH_EACH (const struct wh_tally, hand_off, queue->hand_offs)
        if (hand_off->op == wh_borrow_op(queue) && hand_off->waiter == consumer && hand_off->actor)
            count += hand_off->count;
    return count;
}

/* The first wait for other processes is mostly for them to start. */
static uint64_t start_up_ns(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    if (!wh_has(queue, WH_IS_COMPOUND))
        return 0;
    g_autoptr(GPtrArray) waits = list_waits(queue, consumer);
    return waits->len ? ((const struct wh_example *)waits->pdata[0])->duration_ns : 0;
}

/* No tally tells who woke a consumer in another process, so its waits are walked. */
static struct wh_roots walk_to_roots(const struct wh_resource *queue,
                                     const struct wh_actor *consumer, uint64_t wait_ns)
{
    g_autoptr(GPtrArray) waits = list_waits(queue, consumer);
    g_autoptr(wh_explanation) walked = wh_explanation_new(), explanation = wh_explanation_new();
    WH_EACH (const struct wh_example, wait, waits)
        if (wait != waits->pdata[0])
            wh_explain(walked, consumer, wait->start_ns, wh_example_end(wait),
                       wait_ns / WH_MOST_INSTANTS + 1);
    wh_explanation_share(explanation, walked->parts, wait_ns);
    return wh_roots_of(explanation->parts, 0);
}

static struct wh_roots find_roots(const struct wh_resource *queue, const struct wh_actor *consumer,
                                  uint64_t wait_ns)
{
    if (wh_has(queue, WH_IS_COMPOUND))
        return walk_to_roots(queue, consumer, wait_ns);
    g_autoptr(GPtrArray) waits = g_ptr_array_new();
    WH_EACH (struct wh_tally, wait, queue->waits)
        if (wait->actor == consumer && wait->op == wh_borrow_op(queue))
            g_ptr_array_add(waits, wait);
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain_by_wakers(explanation, queue, wh_borrow_op(queue),
                         wh_stack_user_frame(wh_heaviest_stack(waits)));
    return wh_roots_of(explanation->parts, 0);
}

static void blame_slow_stage(struct wh_finding *finding)
{
    const struct wh_root *root = &finding->roots.list[0];
    const struct wh_part *chain = root->chain;
    wh_blame_root(finding, root, finding->roots.time_ns);
    finding->activity = wh_root_activity(root);
    /* A producer may be slow for a lock or a pool that has a finding of its own. */
    for (uint32_t i = 1; i < chain->length && chain->links[i].resource; i++) {
        finding->upstream = chain->links[i].resource;
        finding->upstream_share = wh_share(root->time_ns, finding->roots.time_ns);
    }
}

static void describe(struct wh_finding *finding, const struct wh_actor *consumer)
{
    const struct wh_root *root = &finding->roots.list[0];

    g_autofree char *name = wh_name_lender(finding->resource);
    g_autofree char *waited = wh_victims_waited(finding);
    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *at = wh_at_place(&finding->culprits);
    finding->summary = g_strdup_printf(
        "%s, %s of its time, for items of %s. The pace was set by %s, %s%s", waited,
        wh_percent(wh_share(finding->cost_ns, consumer->end_ns - consumer->start_ns)).text, name,
        culprits, wh_root_doing(root), at);
    if (root->chain->length > 2)
        wh_append(&finding->summary, ", and not by %s, which waited too",
                  root->chain->links[1].actor->name);
    wh_append(&finding->summary, ".");
    finding->advice = g_strdup_printf(
        "%s A larger queue or a faster consumer would change nothing.",
        root->chain->outcome == WH_RAN
            ? "That stage mostly computes: make it cheaper, or run it in several processes."
            : "That stage mostly blocks: run more of it at once, or fetch more in each call. If it "
              "only waits for something to send, this is idleness.");
}

/* Whether it is the last stage of a job. A producer that only sleeps does not count there. */
static bool ends_a_job(const struct wh_resource *queue, const struct wh_actor *consumer)
{
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == WH_OP_GET && usage->actor != consumer)
            return false;
    WH_EACH (const struct wh_resource, other, consumer->thread->process->resources)
        if (wh_usage_by(other, consumer, WH_OP_PUT) && other->total[WH_OP_GET].contentions)
            return false;
    g_autoptr(wh_habits) habits = wh_habits_of(consumer->thread->process);
    return consumer->thread->ended && wh_is_job(habits, consumer);
}

/* A slow stage that has a finding for those before it gets no second one for those after it. */
static bool add_to_earlier(struct wh_inquiry *inquiry, const struct wh_resource *queue,
                           const struct wh_root *root, uint64_t wait_ns)
{
    struct wh_finding *earlier = wh_finding_that_blames(inquiry, wh_root_link(root)->stack);
    if (!earlier || !earlier->resource || earlier->resource->category != WH_CATEGORY_QUEUE ||
        wh_is_pool(earlier->resource))
        return false;
    const struct wh_link *first = &root->chain->links[0];
    struct wh_party victim = {first->actor, wait_ns, .stack = first->stack};
    g_array_append_val(earlier->victims.list, victim);
    wh_rank_parties(&earlier->victims);
    WH_EACH_IN (struct wh_party, culprit, earlier->culprits.list)
        culprit->time_ns += wh_scale(wait_ns, culprit->time_ns, earlier->cost_ns);
    earlier->cost_ns += wait_ns;
    earlier->harm_ns += (double)wait_ns;
    g_autofree char *name = wh_name_lender(queue);
    wh_append(&earlier->summary, " Further on, %s waited %s for items of %s.", first->actor->name,
              wh_duration(wait_ns).text, name);
    return true;
}

static void examine(struct wh_inquiry *inquiry, const struct wh_resource *queue,
                    const struct wh_usage *usage)
{
    const struct wh_actor *consumer = usage->actor;
    uint64_t wait_ns = wh_minus(time_for_items_ns(queue, consumer), start_up_ns(queue, consumer));
    uint64_t own_ns = wh_minus(wait_ns, consumer->thread->process->load.stopped_ns);
    if (own_ns < LEAST_WAIT_NS ||
        wh_share(own_ns, consumer->end_ns - consumer->start_ns) < LEAST_SHARE_OF_LIFE ||
        count_hand_offs(queue, consumer) < LEAST_WAITS)
        return;
    bool leads = sets_the_pace(consumer);
    if (!leads && !ends_a_job(queue, consumer))
        return;
    struct wh_roots roots = find_roots(queue, consumer, wait_ns);
    if (!roots.count || roots.gave_up_ns + roots.unexplained_ns > roots.time_ns / 2 ||
        !(leads || is_at_work(&roots.list[0])) || !is_pipeline(queue, consumer, &roots.list[0]) ||
        add_to_earlier(inquiry, queue, &roots.list[0], wait_ns)) {
        wh_roots_clear(&roots);
        return;
    }
    g_autoptr(wh_times) victims = wh_times_new();
    wh_times_add(victims, consumer, wait_ns);
    struct wh_loss loss = wh_loss_of(queue, usage->op, victims);
    struct wh_finding *finding = wh_finding_add_loss(inquiry, &loss);
    struct wh_party *victim = wh_party_at(&finding->victims, 0);
    victim->stack = victim->stack ?: roots.list[0].chain->links[0].stack;
    finding->process = consumer->thread->process;
    finding->roots = roots;
    finding->has_own_roots = true;
    blame_slow_stage(finding);
    describe(finding, consumer);
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *queue)
{
    if (!queue->total[WH_OP_GET].acquisitions || wh_has(queue, WH_HAS_WORKERS) || wh_is_pool(queue))
        return;
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == wh_borrow_op(queue) && !wh_is_found(inquiry, queue))
            examine(inquiry, queue, usage);
}

const struct wh_rule wh_starved_rule = {"starved", WH_TIER_DELAY, .in_resource = find,
                                        .needs_tracer = true};
