#include "analysis/explain/walk.h"

#include "analysis/model/each.h"
#include "analysis/model/shared.h"

/* One instant, and until when all that has been looked up at it stays the same. */
struct lookup {
    uint64_t at_ns, until_ns;
    const struct wh_example **seen; /* for each link, if that is wanted */
};

static const struct wh_example *look(struct lookup *lookup, enum wh_strand strand,
                                     const struct wh_actor *actor)
{
    return wh_history_at(&actor->thread->process->history, strand, actor->id, lookup->at_ns,
                         &lookup->until_ns);
}

/* A lock can change hands many times in one wait, and its waker is only the last who had it. */
static bool is_behind_holds(const struct wh_example *wait)
{
    const struct wh_resource *resource = wait->resource;
    return wait->op == WH_OP_ACQUIRE && wh_sees_holds(resource) && !wh_is_signal(resource) &&
           (wh_has(resource, WH_IS_HELD) || wh_is_gil(resource));
}

static bool relays(const struct wh_resource *queue, const struct wh_actor *actor)
{
    return wh_usage_by(queue, actor, WH_OP_GET) && wh_usage_by(queue, actor, WH_OP_PUT);
}

/* One line's queues are one resource. A stage that only gets is fed by one that also puts. */
static bool is_behind_relay(const struct wh_resource *queue, const struct wh_actor *waiter)
{
    if (wh_usage_by(queue, waiter, WH_OP_PUT))
        return false;
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == WH_OP_PUT && relays(queue, usage->actor))
            return true;
    return false;
}

/* No trace tells whose item came from another process, so each wait draws one by their number. */
static const struct wh_actor *draw_producer(const struct wh_example *wait)
{
    const struct wh_actor *drawn = NULL;
    uint64_t items = 0, luck = wait->start_ns;
    const struct wh_resource *queue = wh_whole_of(wait->resource);
    bool needs_relay = is_behind_relay(queue, wait->actor);
    WH_EACH (const struct wh_usage, usage, queue->usages) {
        const struct wh_thread *thread = usage->actor->thread;
        if (usage->op != WH_OP_PUT || !usage->acquisitions || usage->actor == wait->actor ||
            (needs_relay && !relays(queue, usage->actor)) || thread->end_ns <= wait->start_ns ||
            thread->start_ns >= wh_example_end(wait))
            continue;
        items += usage->acquisitions;
        luck = luck * UINT64_C(0x9e3779b97f4a7c15) + 1;
        drawn = (luck >> 32) % items < usage->acquisitions ? usage->actor : drawn;
    }
    return drawn;
}

/* The first in line for such an item reads a pipe, and only its hold tells of which queue. */
static const struct wh_example *find_turn(struct lookup *lookup, const struct wh_example *work)
{
    const struct wh_process *process = work->actor->thread->process;
    if (!wh_gets_from_process_queue(work->stack))
        return NULL;
    GHashTableIter instances;
    g_hash_table_iter_init(&instances, process->shared);
    for (void *instance; g_hash_table_iter_next(&instances, &instance, NULL);) {
        const struct wh_example *hold =
            wh_history_at(&process->history, WH_STRAND_HOLDS, GPOINTER_TO_UINT(instance),
                          lookup->at_ns, &lookup->until_ns);
        if (hold && hold->actor == work->actor && wh_has(hold->resource, WH_IS_COMPOUND))
            return hold;
    }
    return NULL;
}

/* Whom the wait is for at this instant. Without an actor, `outcome` says why. */
static struct wh_link awaited(struct lookup *lookup, const struct wh_example *wait,
                              enum wh_outcome *outcome)
{
    *outcome = wait->gave_up ? WH_GAVE_UP : WH_GAP_NO_WAKER;
    if (wh_has(wait->resource, WH_IS_COMPOUND) && wh_gets_from_process_queue(wait->stack))
        return (struct wh_link){.actor = wait->gave_up ? NULL : draw_producer(wait)};
    if (is_behind_holds(wait)) {
        const struct wh_example *hold = wh_hold_at(wait, lookup->at_ns, &lookup->until_ns);
        if (!hold) {
            *outcome = WH_GAP_NO_WAKER;
            return (struct wh_link){0};
        }
        /* To wait for a lock of one's own is a way to sleep until another releases it. */
        if (hold->actor != wait->actor)
            return (struct wh_link){hold->actor, .stack = hold->running_stack ?: hold->stack};
    }
    if (wait->waker && lookup->at_ns >= wh_woken_at(wait)) {
        *outcome = WH_GAP_WAKING;
        return (struct wh_link){0};
    }
    if (wait->waker)
        lookup->until_ns = MIN(lookup->until_ns, wh_woken_at(wait));
    return (struct wh_link){.actor = wait->waker};
}

/* In a step, a task does what its thread does. */
static const struct wh_actor *doer_for(struct lookup *lookup, const struct wh_actor *actor)
{
    const struct wh_example *work = actor->role ? look(lookup, WH_STRAND_WORK, actor) : NULL;
    return work && !work->syscall ? &actor->thread->actor : actor;
}

static const struct wh_example *wait_of(struct lookup *lookup, const struct wh_actor *actor)
{
    const struct wh_example *wait =
        look(lookup, WH_STRAND_GIL_WAITS, actor) ?: look(lookup, WH_STRAND_WAITS, actor);
    /* A task's wait that its loop ended proved to be a sleep or I/O. */
    bool was_fed = wait && actor->role && !wait->waker && look(lookup, WH_STRAND_WORK, actor);
    return was_fed ? NULL : wait;
}

static bool is_in_chain(const struct wh_part *part, const struct wh_actor *actor)
{
    for (uint32_t i = 0; i < part->length; i++)
        if (part->links[i].actor == actor)
            return true;
    return false;
}

/* Gives the part its links. */
static enum wh_outcome follow(struct lookup *lookup, struct wh_link next, struct wh_part *part)
{
    for (part->length = 0; part->length < WH_LONGEST_CHAIN;) {
        const struct wh_actor *actor = next.actor;
        struct wh_link *link = &part->links[part->length++];
        const struct wh_actor *doer = doer_for(lookup, actor);
        const struct wh_example *wait = wait_of(lookup, doer);
        const struct wh_example *work = wait ? NULL : look(lookup, WH_STRAND_WORK, doer);
        const struct wh_example *turn = work ? find_turn(lookup, work) : NULL;
        wait = turn && draw_producer(turn) ? turn : wait;
        if (lookup->seen)
            lookup->seen[part->length - 1] = wait ?: work;
        if (!wait) {
            *link = (struct wh_link){actor, .stack = work ? work->stack : next.stack};
            if (work && work->syscall) {
                link->syscall = work->syscall->general;
                return WH_WAS_BLOCKED;
            }
            return !work ? WH_GAP_UNSEEN : work->state == WH_BLOCKED ? WH_WAS_BLOCKED : WH_RAN;
        }
        *link = (struct wh_link){actor, wait->resource, .stack = wait->stack};
        enum wh_outcome outcome;
        next = awaited(lookup, wait, &outcome);
        if (!next.actor)
            return outcome;
        if (is_in_chain(part, next.actor))
            return WH_GAP_CYCLE;
    }
    return WH_GAP_TOO_LONG;
}

void wh_explain(struct wh_explanation *explanation, const struct wh_actor *actor, uint64_t from_ns,
                uint64_t to_ns, uint64_t grain_ns)
{
    /* Each actor has instants of its own, or a crowd that waits together would be seen as one. */
    uint64_t phase_ns = wh_scale(grain_ns, actor->id * 2654435769U, UINT64_C(1) << 32);
    uint64_t at_ns = from_ns + (phase_ns + grain_ns - from_ns % grain_ns) % grain_ns;
    while (at_ns < to_ns) {
        struct lookup lookup = {at_ns, to_ns, NULL};
        union wh_draft draft;
        draft.part.outcome = follow(&lookup, (struct wh_link){.actor = actor}, &draft.part);
        uint64_t time_ns = (lookup.until_ns - at_ns + grain_ns - 1) / grain_ns * grain_ns;
        wh_explanation_add(explanation, &draft.part, time_ns);
        at_ns += time_ns;
    }
}

void wh_explain_instant(struct wh_instant *explained, const struct wh_actor *actor, uint64_t at_ns,
                        uint64_t to_ns)
{
    struct lookup lookup = {at_ns, to_ns, explained->seen};
    struct wh_part *chain = &explained->chain.part;
    chain->outcome = follow(&lookup, (struct wh_link){.actor = actor}, chain);
    explained->at_ns = at_ns;
    explained->until_ns = lookup.until_ns;
}
