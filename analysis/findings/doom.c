/* Decides whether the last wait of a chain is ever going to end, and who should have ended it. */
#include "analysis/findings/dependencies.h"
#include "analysis/findings/hang.h"

/* Where some threads still run, the chain must have stood this long, */
static const uint64_t LIKELY_AFTER_NS = 1000 * WH_MS;
/* and this many times as long as any earlier wait there. */
static const uint64_t TIMES_THE_LONGEST = 4;

static bool is_gone(const struct wh_census *census, const struct wh_actor *actor)
{
    return wh_node_of(census->graph, actor)->gone;
}

/* One that died of an exception, else one that is known by its line, else the last to end. */
static bool tells_more(const struct wh_hang *hang, const struct wh_actor *actor,
                       const struct wh_stack *stack)
{
    if (!hang->waker)
        return true;
    const struct wh_thread *thread = actor->thread, *rival = hang->waker->thread;
    return (WH_COMPARE(!!thread->exception, !!rival->exception)
                ?: WH_COMPARE(!!stack, !!hang->waker_stack)
                ?: WH_COMPARE(actor->end_ns, hang->waker->end_ns)) > 0;
}

/* Keeps the most telling of those who might have ended the wait. False if this one still can. */
static bool note_waker(const struct wh_census *census, struct wh_hang *hang,
                       const struct wh_actor *actor, const struct wh_stack *stack)
{
    if (!actor || actor == wh_hang_end(hang)->actor)
        return true;
    if (actor->thread->process != census->graph->process)
        return false;
    /* One that waits for the same is only another victim. */
    const struct wh_open *own = wh_node_of(census->graph, actor)->wait;
    if (own && own->resource == wh_hang_end(hang)->resource && own->op == hang->op)
        return own->instance == wh_node_of(census->graph, wh_hang_end(hang)->actor)->wait->instance;
    if (tells_more(hang, actor, stack)) {
        hang->waker = actor;
        hang->waker_stack = stack;
        hang->waker_ended = is_gone(census, actor);
        hang->waker_left = own && wh_has(own->resource, WH_HAS_WORKERS);
    }
    /* One that is stuck in the same chain cannot be woken first, as an idle worker could. */
    for (uint32_t i = 0; i < hang->chain.part.length; i++)
        if (hang->chain.part.links[i].actor == actor)
            return true;
    return is_gone(census, actor) && !wh_may_have_heir(actor);
}

/*
 * Looks at those who ended earlier waits, fed the queue or had the Condition's lock. Returns
 * whether none of them can act.
 */
static bool find_wakers(const struct wh_census *census, struct wh_hang *hang)
{
    const struct wh_resource *resource = wh_hang_end(hang)->resource;
    bool none_can = true;
    WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
        if (hand_off->op == hang->op && (none_can || !census->some_run))
            none_can &= note_waker(census, hang, hand_off->actor, hand_off->stack);
    enum wh_op feeding = resource->category == WH_CATEGORY_LOCK ? WH_OP_ACQUIRE
                         : hang->op == WH_OP_GET                ? WH_OP_PUT
                                                                : WH_OP_GET;
    WH_EACH (const struct wh_usage, usage, resource->usages)
        if (usage->op == feeding && usage->acquisitions)
            none_can &= note_waker(census, hang, usage->actor, usage->stack);
    return none_can;
}

static const struct wh_open *find_own_loan(const struct wh_census *census,
                                           const struct wh_open *wait)
{
    WH_EACH_IN (const struct wh_open, hold, census->graph->moment->holds)
        if (hold->loan && hold->actor == wait->actor && hold->instance == wait->instance &&
            wh_lends(wait->resource))
            return hold;
    return NULL;
}

/* One with a timeout may mark its items as done when that runs out, so it must have had time to. */
static bool is_back_for_more(const struct wh_census *census, const struct wh_usage *consumer,
                             const struct wh_open *join)
{
    WH_EACH_IN (const struct wh_open, wait, census->graph->moment->waits)
        if (wait->actor == consumer->actor && wait->instance == join->instance &&
            wait->op == WH_OP_GET)
            return wait->timed ? wait->start_ns > join->start_ns + WH_SURE_AFTER_NS
                               : wait->duration_ns >= LIKELY_AFTER_NS;
    return false;
}

/* A consumer may leave task_done() to a thread that it starts, or to a later stage. */
static bool has_busy_helper(const struct wh_census *census, const struct wh_actor *consumer,
                            const struct wh_resource *queue)
{
    WH_EACH (const struct wh_resource, resource, census->graph->process->resources) {
        const struct wh_usage *put = wh_usage_by(resource, consumer, WH_OP_PUT);
        bool passes_on = resource != queue && put && put->acquisitions;
        WH_EACH (const struct wh_usage, usage, resource->usages)
            if (passes_on && usage->op == WH_OP_GET && !is_gone(census, usage->actor) &&
                !wh_node_of(census->graph, usage->actor)->wait)
                return true;
        WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
            if (hand_off->op == WH_OP_START && hand_off->waiter == consumer && hand_off->actor &&
                !is_gone(census, hand_off->actor))
                return true;
    }
    return false;
}

static bool is_never_done(const struct wh_census *census, const struct wh_open *wait)
{
    const struct wh_resource *queue = wait->resource;
    if (wait->op != WH_OP_JOIN || queue->queue.depth || !queue->total[WH_OP_GET].acquisitions)
        return false;
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == WH_OP_GET && usage->actor != wait->actor &&
            ((!is_gone(census, usage->actor) && !is_back_for_more(census, usage, wait)) ||
             has_busy_helper(census, usage->actor, queue)))
            return false;
    /* Work that goes on coming keeps a queue from being worked off too. */
    WH_EACH (const struct wh_example, get, queue->known_waits)
        if (get->op == WH_OP_GET && get->waker &&
            wh_example_end(get) + LIKELY_AFTER_NS > census->graph->moment->at_ns)
            return false;
    return true;
}

static bool is_unusually_long(const struct wh_open *wait)
{
    WH_EACH_IN (const struct wh_example, earlier, wait->resource->worst_waits)
        if (earlier->op == wait->op && earlier->waker &&
            earlier->duration_ns > wait->duration_ns / TIMES_THE_LONGEST)
            return false;
    return true;
}

static bool was_joined(const struct wh_actor *actor)
{
    WH_EACH (const struct wh_resource, resource, actor->thread->process->resources)
        WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
            if (hand_off->op == WH_OP_JOIN && hand_off->actor == actor)
                return true;
    return false;
}

/* With no known waker, takes the last thread that ended during the wait or just before it. */
static bool guess_waker(const struct wh_census *census, struct wh_hang *hang,
                        const struct wh_open *wait, bool only_if_it_died)
{
    WH_EACH (const struct wh_thread, thread, census->graph->process->threads)
        if (!thread->native && is_gone(census, &thread->actor) &&
            thread->end_ns + (thread->exception ? LIKELY_AFTER_NS : WH_SPIKE_NS) >=
                wait->start_ns &&
            tells_more(hang, &thread->actor, NULL))
            hang->waker = &thread->actor;
    if (hang->waker && !hang->waker->thread->exception &&
        (only_if_it_died || was_joined(hang->waker)))
        hang->waker = NULL;
    hang->waker_ended = hang->is_guess = true;
    return hang->waker;
}

/* Whether a task waits for one that waits too, or for anything but a signal to stop. */
static bool wants_more(const struct wh_hang *hang, const struct wh_open *wait)
{
    return wh_is_task(wait->actor) && (hang->chain.part.length > 1 || wait->op != WH_OP_WAIT);
}

/* A package may wait like this to run for ever, but Python's own library does not. */
static bool is_in_library_call(const struct wh_stack *stack)
{
    while (stack && g_str_has_suffix(stack->function->file, "/threading.py"))
        stack = stack->caller;
    return stack && stack->function->provenance == WH_CODE_STDLIB;
}

/* A program that only waits for a signal stands still too, so the main thread must want more. */
static bool is_left_waiting(const struct wh_census *census, struct wh_hang *hang,
                            const struct wh_open *wait)
{
    bool is_chain = hang->chain.part.length > 1;
    bool is_known = hang->waker && (is_chain || hang->waker_ended);
    bool is_alone = !is_chain && census->python_threads == 1 && !is_in_library_call(wait->stack);
    bool is_guessed = !hang->waker && guess_waker(census, hang, wait, !is_alone);
    if (hang->purpose >= WH_HOLDING || wh_purpose_of_wait(census->habits, wait) >= WH_HOLDING ||
        hang->loan)
        return true;
    if (census->graph->process->catches_term)
        return false;
    if (wants_more(hang, wait) || wh_awaits_lock(wait))
        return true;
    /* To idle, it waits on an Event of its own, or joins workers that wait for work. */
    bool awaits_signal = wait->op == WH_OP_WAIT && wait->resource->category == WH_CATEGORY_SYNC &&
                         wh_has(wait->resource, WH_HAS_INNER_LOCK);
    return is_known || is_guessed ||
           (awaits_signal && (is_chain || is_in_library_call(wait->stack))) ||
           wh_library_frame(hang->first->stack, "/concurrent/futures/thread.py", "shutdown");
}

/* A service idles by joining a thread too, so a join counts only if no thread may be serving. */
static bool is_held_up(const struct wh_census *census, const struct wh_hang *hang)
{
    if (hang->purpose == WH_HOLDING || hang->purpose == WH_FOR_RESULT)
        return true;
    if (hang->chain.part.length > 1)
        return !census->some_listen && !census->graph->process->catches_term;
    return (hang->purpose == WH_IN_TASK || hang->purpose == WH_IN_REQUEST) && hang->op != WH_OP_GET;
}

/* The next client gets a new thread, whatever became of the last one's. */
static bool lost_its_waker(const struct wh_census *census, const struct wh_hang *hang)
{
    return hang->waker && hang->waker_ended && hang->waker->thread->exception &&
           (!census->some_listen || wh_is_main(hang->first->actor)) &&
           !wh_is_in_request(census->habits, hang->waker);
}

/* A thread that was started later may have taken its place. */
static bool may_be_replaced(const struct wh_census *census, const struct wh_hang *hang,
                            const struct wh_open *wait)
{
    const struct wh_actor *waker = hang->waker;
    bool died = waker->thread->exception;
    return hang->waker_ended && census->youngest_ns > waker->start_ns &&
           census->youngest_ns + (died ? 0 : WH_SPIKE_NS) >
               (died ? waker->end_ns : MIN(wait->start_ns, waker->end_ns));
}

/* A thread that has slept throughout may be a timer that is yet to feed the queue. */
static bool has_sleeper(const struct wh_census *census, const struct wh_open *wait)
{
    WH_EACH_IN (const struct wh_open_syscall, call, census->graph->moment->syscalls)
        if (call->syscall->activity == WH_DOING_SLEEP &&
            call->start_ns < wait->start_ns + WH_SPIKE_NS)
            return true;
    WH_EACH_IN (const struct wh_open, other, census->graph->moment->waits)
        if (other->timed && !other->actor->thread->native &&
            other->start_ns < wait->start_ns + WH_SPIKE_NS)
            return true;
    return false;
}

enum wh_doom wh_doom_of(const struct wh_census *census, struct wh_hang *hang,
                        const struct wh_open *wait, uint64_t stood_ns)
{
    hang->op = wait->op;
    hang->loan = find_own_loan(census, wait);
    bool is_main = wh_is_main(hang->first->actor);
    if (!census->some_run && census->still_ns >= WH_SURE_AFTER_NS && is_main) {
        find_wakers(census, hang);
        return is_left_waiting(census, hang, wait) ? WH_STANDSTILL : WH_NOT_DOOMED;
    }
    /* From outside no waker is seen, so any thread that can run may be one. */
    if (census->graph->process->from_outside)
        return WH_NOT_DOOMED;
    bool is_held = is_held_up(census, hang) || hang->loan;
    if (stood_ns < LIKELY_AFTER_NS || !(is_held || census->some_died) || !is_unusually_long(wait))
        return WH_NOT_DOOMED;
    bool none_can = find_wakers(census, hang);
    if (is_never_done(census, wait))
        return WH_NEVER_DONE;
    if (!none_can)
        return WH_NOT_DOOMED;
    /* A task's timeout is not seen, nor which task is to finish a future. */
    if (wh_is_task(wait->actor) && (!wh_is_task(hang->waker) || !hang->waker_ended))
        return WH_NOT_DOOMED;
    if (!hang->waker && is_main && !census->some_listen && !census->graph->process->catches_term)
        guess_waker(census, hang, wait, true);
    if (!is_held && !lost_its_waker(census, hang))
        return WH_NOT_DOOMED;
    if (hang->waker && !hang->waker_ended && wait->op == WH_OP_GET && has_sleeper(census, wait))
        return WH_NOT_DOOMED;
    if (hang->waker)
        return may_be_replaced(census, hang, wait) ? WH_NOT_DOOMED : WH_WAKERS_GONE;
    return hang->purpose == WH_AT_EXIT && wait->op != WH_OP_GET ? WH_OUTLIVES : WH_NOT_DOOMED;
}
