/* hang: work waits, with no timeout, for something that nobody is about to do. */
#include "analysis/findings/hang.h"

#include "analysis/findings/dependencies.h"
#include "analysis/findings/roots.h"

#include <string.h>

/* How long all of a chain must have stood: where that is all but proof, and where it is not. */
static const uint64_t SURE_AFTER_NS = 300 * WH_MS;
static const uint64_t LIKELY_AFTER_NS = 1000 * WH_MS;
/* And how many times as long as any earlier wait there. */
static const uint64_t TIMES_THE_LONGEST = 4;

/* One moment of a process. */
struct scene {
    struct wh_wait_graph *graph;
    const struct wh_habits *habits;
    GHashTable *syscalls; /* by actor: a subject that is closed, else the first */
    bool some_run;        /* a thread could go on, now or after a timeout */
    bool some_listen;     /* or when something comes from outside */
    bool some_died;       /* of an exception */
    uint32_t python_threads;
    uint64_t youngest_ns; /* when the latest of the threads that could go on was started */
    uint64_t still_ns;    /* for how long the others have all waited */
    GHashTable *findings; /* by the line at which a chain ends */
};

static bool is_innermost_in(const struct wh_stack *stack, const char *part_of_path)
{
    return stack && strstr(stack->function->file, part_of_path);
}

/* Whether only a Python thread of this process can end it. */
static bool is_inward(const struct wh_open *wait)
{
    const struct wh_resource *resource = wait->resource;
    if (wh_has(resource, WH_CROSSES_PROCESSES) || wh_has(resource, WH_IS_NATIVE) ||
        resource->category == WH_CATEGORY_GIL || is_innermost_in(wait->stack, "/multiprocessing/"))
        return false;
    return !wh_has_slots(resource) || wh_has(resource, WH_SUSPENDS) ||
           is_innermost_in(wait->stack, "/threading.py");
}

static const struct wh_open_syscall *closed_call(const struct scene *scene,
                                                 const struct wh_actor *actor)
{
    const struct wh_open_syscall *call = g_hash_table_lookup(scene->syscalls, actor);
    return call && call->syscall->subject == WH_ON_CLOSED && call->syscall->untimed ? call : NULL;
}

/* A library's own threads, as for BLAS, sleep like this until they are given work. */
static bool is_parked(const struct scene *scene, const struct wh_node *node)
{
    const struct wh_open_syscall *call = g_hash_table_lookup(scene->syscalls, node->actor);
    return node->actor->thread->native &&
           (node->wait ||
            (call && call->syscall->subject == WH_ON_FUTEX && call->syscall->untimed));
}

static bool is_stuck(const struct scene *scene, const struct wh_node *node)
{
    return (node->wait && is_inward(node->wait)) || is_parked(scene, node) ||
           closed_call(scene, node->actor);
}

static void survey(struct scene *scene)
{
    const struct wh_moment *moment = scene->graph->moment;
    WH_EACH_IN (struct wh_open_syscall, call, moment->syscalls)
        if (!call->index || call->syscall->subject == WH_ON_CLOSED)
            g_hash_table_insert(scene->syscalls, call->actor, call);
    scene->some_run = scene->some_listen = scene->graph->process->missed[WH_LIMIT_THREADS];
    scene->still_ns = UINT64_MAX;
    WH_EACH (const struct wh_thread, thread, scene->graph->process->threads) {
        const struct wh_node *node = wh_node_of(scene->graph, &thread->actor);
        scene->some_died |= node->gone && thread->exception;
        if (node->gone || thread->start_ns > moment->at_ns)
            continue;
        scene->python_threads += !thread->native || wh_is_main(&thread->actor);
        uint64_t idle_ns = wh_loop_idle_ns(scene->graph, thread);
        if (idle_ns || is_stuck(scene, node)) {
            scene->still_ns =
                MIN(scene->still_ns, node->wait ? node->wait->duration_ns : idle_ns ?: UINT64_MAX);
            continue;
        }
        const struct wh_open_syscall *call = g_hash_table_lookup(scene->syscalls, node->actor);
        scene->some_run = true;
        scene->some_listen |= node->wait || (call && call->syscall->activity != WH_DOING_SLEEP);
        scene->youngest_ns = MAX(scene->youngest_ns, thread->start_ns);
    }
    WH_EACH (const struct wh_role, role, scene->graph->process->roles)
        if (!role->actor.ended && role->tasks == 1)
            scene->youngest_ns = MAX(scene->youngest_ns, role->actor.start_ns);
}

/* Python's exit waits for every thread that is no daemon. This is one of them, if all are stuck. */
static const struct wh_actor *awaited_at_exit(const struct scene *scene, const struct wh_open *wait)
{
    const struct wh_actor *awaited = NULL;
    if (wait->op != WH_OP_JOIN || !wh_library_frame(wait->stack, "/threading.py", "_shutdown"))
        return NULL;
    WH_EACH (const struct wh_thread, thread, scene->graph->process->threads) {
        const struct wh_node *node = wh_node_of(scene->graph, &thread->actor);
        if (node->gone || thread->daemon || thread->native || node->actor == wait->actor)
            continue;
        if (!is_stuck(scene, node))
            return NULL;
        awaited = awaited ?: node->actor;
    }
    return awaited;
}

/* An open wait has no waker yet, so this goes by holders. Returns the last node, or NULL. */
static const struct wh_node *follow(const struct scene *scene, const struct wh_node *node,
                                    struct wh_part *chain, uint64_t *stood_ns)
{
    for (guint left = scene->graph->nodes->len; left && !node->gone; left--) {
        if (chain->length == WH_LONGEST_CHAIN)
            memmove(chain->links, chain->links + 1, --chain->length * sizeof *chain->links);
        struct wh_link *link = &chain->links[chain->length++];
        const struct wh_open_syscall *call = closed_call(scene, node->actor);
        if (call) {
            *link = (struct wh_link){node->actor, .stack = call->stack, call->syscall};
            chain->outcome = WH_WAS_BLOCKED;
            return node;
        }
        const struct wh_open *wait = node->wait;
        if (!wait || !is_inward(wait))
            return NULL;
        *link = (struct wh_link){node->actor, wait->resource, .stack = wait->stack};
        *stood_ns = MIN(*stood_ns, wait->duration_ns);
        chain->outcome = WH_STILL_WAITS;
        const struct wh_actor *next = wait->holder ?: awaited_at_exit(scene, wait);
        if (!next && wh_awaits_lock(wait) && scene->graph->process->from_outside)
            return node; /* its holder could not be told, but may be unable to run all the same */
        if (!next || next == wait->actor)
            return wh_awaits_lock(wait) || wait->executor ||
                           wh_take_op(wait->resource) == WH_OP_JOIN ||
                           wh_has(wait->resource, WH_HAS_WORKERS)
                       ? NULL
                       : node;
        node = wh_node_of(scene->graph, next);
    }
    return NULL;
}

static bool is_gone(const struct scene *scene, const struct wh_actor *actor)
{
    return wh_node_of(scene->graph, actor)->gone;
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

/* Returns false if it could still act. */
static bool consider(const struct scene *scene, struct wh_hang *hang, const struct wh_actor *actor,
                     const struct wh_stack *stack)
{
    if (!actor || actor == wh_hang_end(hang)->actor)
        return true;
    if (actor->thread->process != scene->graph->process)
        return false;
    /* One that waits for the same is only another victim. */
    const struct wh_open *own = wh_node_of(scene->graph, actor)->wait;
    if (own && own->resource == wh_hang_end(hang)->resource && own->op == hang->op)
        return own->instance == wh_node_of(scene->graph, wh_hang_end(hang)->actor)->wait->instance;
    if (tells_more(hang, actor, stack)) {
        hang->waker = actor;
        hang->waker_stack = stack;
        hang->waker_ended = is_gone(scene, actor);
        hang->waker_left = own && wh_has(own->resource, WH_HAS_WORKERS);
    }
    /* One that is stuck in the same chain cannot be woken first, as an idle worker could. */
    for (uint32_t i = 0; i < hang->chain.part.length; i++)
        if (hang->chain.part.links[i].actor == actor)
            return true;
    return is_gone(scene, actor) && !wh_may_have_heir(actor);
}

/*
 * Looks at those who ended earlier waits, fed the queue or had the Condition's lock. Returns
 * whether none of them can act.
 */
static bool find_wakers(const struct scene *scene, struct wh_hang *hang)
{
    const struct wh_resource *resource = wh_hang_end(hang)->resource;
    bool none_can = true;
    WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
        if (hand_off->op == hang->op && (none_can || !scene->some_run))
            none_can &= consider(scene, hang, hand_off->actor, hand_off->stack);
    enum wh_op feeding = resource->category == WH_CATEGORY_LOCK ? WH_OP_ACQUIRE
                         : hang->op == WH_OP_GET                ? WH_OP_PUT
                                                                : WH_OP_GET;
    WH_EACH (const struct wh_usage, usage, resource->usages)
        if (usage->op == feeding && usage->acquisitions)
            none_can &= consider(scene, hang, usage->actor, usage->stack);
    return none_can;
}

static const struct wh_open *find_own_loan(const struct scene *scene, const struct wh_open *wait)
{
    WH_EACH_IN (const struct wh_open, hold, scene->graph->moment->holds)
        if (hold->loan && hold->actor == wait->actor && hold->instance == wait->instance &&
            wh_lends(wait->resource))
            return hold;
    return NULL;
}

/* One with a timeout may mark its items as done when that runs out, so it must have had time to. */
static bool is_back_for_more(const struct scene *scene, const struct wh_usage *consumer,
                             const struct wh_open *join)
{
    WH_EACH_IN (const struct wh_open, wait, scene->graph->moment->waits)
        if (wait->actor == consumer->actor && wait->instance == join->instance &&
            wait->op == WH_OP_GET)
            return wait->timed ? wait->start_ns > join->start_ns + SURE_AFTER_NS
                               : wait->duration_ns >= LIKELY_AFTER_NS;
    return false;
}

/* A consumer may leave task_done() to a thread that it starts, or to a later stage. */
static bool has_busy_helper(const struct scene *scene, const struct wh_actor *consumer,
                            const struct wh_resource *queue)
{
    WH_EACH (const struct wh_resource, resource, scene->graph->process->resources) {
        const struct wh_usage *put = wh_usage_by(resource, consumer, WH_OP_PUT);
        bool passes_on = resource != queue && put && put->acquisitions;
        WH_EACH (const struct wh_usage, usage, resource->usages)
            if (passes_on && usage->op == WH_OP_GET && !is_gone(scene, usage->actor) &&
                !wh_node_of(scene->graph, usage->actor)->wait)
                return true;
        WH_EACH (const struct wh_tally, hand_off, resource->hand_offs)
            if (hand_off->op == WH_OP_START && hand_off->waiter == consumer && hand_off->actor &&
                !is_gone(scene, hand_off->actor))
                return true;
    }
    return false;
}

static bool is_never_done(const struct scene *scene, const struct wh_open *wait)
{
    const struct wh_resource *queue = wait->resource;
    if (wait->op != WH_OP_JOIN || queue->queue.depth || !queue->total[WH_OP_GET].acquisitions)
        return false;
    WH_EACH (const struct wh_usage, usage, queue->usages)
        if (usage->op == WH_OP_GET && usage->actor != wait->actor &&
            ((!is_gone(scene, usage->actor) && !is_back_for_more(scene, usage, wait)) ||
             has_busy_helper(scene, usage->actor, queue)))
            return false;
    /* Work that goes on coming keeps a queue from being worked off too. */
    WH_EACH (const struct wh_example, get, queue->known_waits)
        if (get->op == WH_OP_GET && get->waker &&
            wh_example_end(get) + LIKELY_AFTER_NS > scene->graph->moment->at_ns)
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

/* Blames the last thread to have ended while that wait went on or just before, if there is one. */
static bool find_deserter(const struct scene *scene, struct wh_hang *hang,
                          const struct wh_open *wait, bool only_if_it_died)
{
    WH_EACH (const struct wh_thread, thread, scene->graph->process->threads)
        if (!thread->native && is_gone(scene, &thread->actor) &&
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

static enum wh_purpose purpose_of(const struct scene *scene, const struct wh_open *wait)
{
    return wh_purpose_of(scene->habits, (struct wh_waiting){wait->actor, wait->stack,
                                                            wait->resource, .op = wait->op});
}

/* A package may wait like this to run for ever, but Python's own library does not. */
static bool is_in_library_call(const struct wh_stack *stack)
{
    while (stack && g_str_has_suffix(stack->function->file, "/threading.py"))
        stack = stack->caller;
    return stack && stack->function->provenance == WH_CODE_STDLIB;
}

/* A program that only waits for a signal stands still too, so the main thread must want more. */
static bool is_left_waiting(const struct scene *scene, struct wh_hang *hang,
                            const struct wh_open *wait)
{
    bool is_chain = hang->chain.part.length > 1;
    bool is_known = hang->waker && (is_chain || hang->waker_ended);
    bool is_alone = !is_chain && scene->python_threads == 1 && !is_in_library_call(wait->stack);
    bool is_deserted = !hang->waker && find_deserter(scene, hang, wait, !is_alone);
    if (hang->purpose >= WH_HOLDING || purpose_of(scene, wait) >= WH_HOLDING || hang->loan)
        return true;
    if (scene->graph->process->catches_term)
        return false;
    if (wants_more(hang, wait) || wh_awaits_lock(wait))
        return true;
    /* To idle, it waits on an Event of its own, or joins workers that wait for work. */
    bool awaits_signal = wait->op == WH_OP_WAIT && wait->resource->category == WH_CATEGORY_SYNC &&
                         wh_has(wait->resource, WH_HAS_INNER_LOCK);
    return is_known || is_deserted ||
           (awaits_signal && (is_chain || is_in_library_call(wait->stack))) ||
           wh_library_frame(hang->first->stack, "/concurrent/futures/thread.py", "shutdown");
}

/* To join a thread, even at exit, is also how a service idles. Then nothing may serve. */
static bool is_held_up(const struct scene *scene, const struct wh_hang *hang)
{
    if (hang->purpose == WH_HOLDING || hang->purpose == WH_FOR_RESULT)
        return true;
    if (hang->chain.part.length > 1)
        return !scene->some_listen && !scene->graph->process->catches_term;
    return (hang->purpose == WH_IN_TASK || hang->purpose == WH_IN_REQUEST) && hang->op != WH_OP_GET;
}

/* The next client gets a new thread, whatever became of the last one's. */
static bool lost_its_waker(const struct scene *scene, const struct wh_hang *hang)
{
    return hang->waker && hang->waker_ended && hang->waker->thread->exception &&
           (!scene->some_listen || wh_is_main(hang->first->actor)) &&
           !wh_is_in_request(scene->habits, hang->waker);
}

/* A thread that was started later may have taken its place. */
static bool has_heir(const struct scene *scene, const struct wh_hang *hang,
                     const struct wh_open *wait)
{
    const struct wh_actor *waker = hang->waker;
    bool died = waker->thread->exception;
    return hang->waker_ended && scene->youngest_ns > waker->start_ns &&
           scene->youngest_ns + (died ? 0 : WH_SPIKE_NS) >
               (died ? waker->end_ns : MIN(wait->start_ns, waker->end_ns));
}

/* A thread that has slept throughout may be a timer that is yet to feed the queue. */
static bool has_sleeper(const struct scene *scene, const struct wh_open *wait)
{
    WH_EACH_IN (const struct wh_open_syscall, call, scene->graph->moment->syscalls)
        if (call->syscall->activity == WH_DOING_SLEEP &&
            call->start_ns < wait->start_ns + WH_SPIKE_NS)
            return true;
    WH_EACH_IN (const struct wh_open, other, scene->graph->moment->waits)
        if (other->timed && !other->actor->thread->native &&
            other->start_ns < wait->start_ns + WH_SPIKE_NS)
            return true;
    return false;
}

static enum wh_doom doom_of(const struct scene *scene, struct wh_hang *hang,
                            const struct wh_open *wait, uint64_t stood_ns)
{
    hang->op = wait->op;
    hang->loan = find_own_loan(scene, wait);
    bool is_main = wh_is_main(hang->first->actor);
    if (!scene->some_run && scene->still_ns >= SURE_AFTER_NS && is_main) {
        find_wakers(scene, hang);
        return is_left_waiting(scene, hang, wait) ? WH_STANDSTILL : WH_NOT_DOOMED;
    }
    /* From outside no waker is seen, so any thread that can run may be one. */
    if (scene->graph->process->from_outside)
        return WH_NOT_DOOMED;
    bool is_held = is_held_up(scene, hang) || hang->loan;
    if (stood_ns < LIKELY_AFTER_NS || !(is_held || scene->some_died) || !is_unusually_long(wait))
        return WH_NOT_DOOMED;
    bool none_can = find_wakers(scene, hang);
    if (is_never_done(scene, wait))
        return WH_NEVER_DONE;
    if (!none_can)
        return WH_NOT_DOOMED;
    /* A task's timeout is not seen, nor which task is to finish a future. */
    if (wh_is_task(wait->actor) && (!wh_is_task(hang->waker) || !hang->waker_ended))
        return WH_NOT_DOOMED;
    if (!hang->waker && is_main && !scene->some_listen && !scene->graph->process->catches_term)
        find_deserter(scene, hang, wait, true);
    if (!is_held && !lost_its_waker(scene, hang))
        return WH_NOT_DOOMED;
    if (hang->waker && !hang->waker_ended && wait->op == WH_OP_GET && has_sleeper(scene, wait))
        return WH_NOT_DOOMED;
    if (hang->waker)
        return has_heir(scene, hang, wait) ? WH_NOT_DOOMED : WH_WAKERS_GONE;
    return hang->purpose == WH_AT_EXIT && wait->op != WH_OP_GET ? WH_OUTLIVES : WH_NOT_DOOMED;
}

static void add_party(struct wh_parties *parties, struct wh_party party)
{
    WH_EACH_IN (const struct wh_party, known, parties->list)
        if (known->actor == party.actor)
            return;
    g_array_append_val(parties->list, party);
    wh_cut_parties(parties);
}

/* Who waits there, and who should have ended that: first if it is known to have gone instead. */
static void add_culprits(struct wh_finding *finding, const struct scene *scene,
                         const struct wh_hang *hang)
{
    const struct wh_link *end = wh_hang_end(hang);
    uint64_t time_ns = hang->chain.part.time_ns;
    struct wh_party waker = {hang->waker, time_ns, .stack = hang->waker_stack};
    if (waker.actor && (!waker.stack || waker.actor->thread->exception))
        waker.stack = wh_last_seen_at(waker.actor) ?: waker.stack;
    if (waker.stack && hang->waker_ended && (!hang->is_guess || waker.actor->thread->exception))
        add_party(&finding->culprits, waker);
    WH_EACH_IN (const struct wh_open, wait, scene->graph->moment->waits) {
        const struct wh_usage *got = wait->resource == end->resource && hang->doom == WH_NEVER_DONE
                                         ? wh_usage_by(wait->resource, wait->actor, WH_OP_GET)
                                         : NULL;
        if (got && got->acquisitions && wait->op == WH_OP_GET && !hang->waker_ended)
            add_party(&finding->culprits,
                      (struct wh_party){wait->actor, time_ns, .stack = wait->stack});
    }
    add_party(&finding->culprits,
              (struct wh_party){
                  end->actor, time_ns, .stack = end->stack,
                  hang->loan ? wh_borrowing_call(end->resource, hang->loan->stack, NULL) : NULL});
    WH_EACH_IN (const struct wh_open, wait, scene->graph->moment->waits)
        if (wait->stack == end->stack && wait->resource == end->resource && !wait->timed &&
            hang->doom == WH_STANDSTILL)
            add_party(&finding->culprits,
                      (struct wh_party){wait->actor, MIN(wait->duration_ns, time_ns),
                                        .stack = wait->stack});
    if (waker.actor)
        add_party(&finding->culprits, waker);
}

/* Chains that end at one line are one finding, which tells of the first. */
static void report(struct wh_inquiry *inquiry, struct scene *scene, struct wh_hang *hang)
{
    const struct wh_open *wait = hang->first;
    struct wh_part *chain = &hang->chain.part;
    const struct wh_link *end = wh_hang_end(hang);
    void *line = (void *)wh_stack_user_frame(end->stack);
    struct wh_finding *finding = g_hash_table_lookup(scene->findings, line);
    bool is_new = !finding;
    if (is_new &&
        (g_hash_table_contains(inquiry->explained, end->resource) ||
         (end->resource && wh_is_pool(end->resource) && wh_is_found(inquiry, end->resource)) ||
         wh_is_named(inquiry, end->stack)))
        return;
    if (is_new)
        g_hash_table_insert(scene->findings, line,
                            finding = wh_finding_add(inquiry, end->resource));
    chain->time_ns = scene->graph->moment->at_ns - wait->start_ns;
    finding->cost_ns += chain->time_ns;
    finding->harm_ns = (double)finding->cost_ns;
    add_party(&finding->victims,
              (struct wh_party){wait->actor, chain->time_ns, .stack = wait->stack});
    add_culprits(finding, scene, hang);
    if (!is_new)
        return;
    finding->activity = end->syscall ? WH_DOING_IO : WH_DOING_WAIT;
    finding->worst = (struct wh_incident){wait->start_ns, chain->time_ns, true,       end->actor,
                                          wait->actor,    end->stack,     wait->stack};
    if (wait->duration_ns > chain->time_ns + WH_SPIKE_NS)
        finding->oldest_ns = wait->duration_ns;
    finding->roots = wh_roots_from(chain, NULL);
    wh_describe_hang(finding, hang);
}

static void examine(struct wh_inquiry *inquiry, struct scene *scene, const struct wh_node *node)
{
    const struct wh_moment *moment = scene->graph->moment;
    if (!node->wait ||
        (moment != wh_final_moment(inquiry->process) && !wh_was_interrupted(node, moment->at_ns)))
        return;
    struct wh_hang hang = {node->wait, .purpose = purpose_of(scene, node->wait)};
    uint64_t stood_ns = UINT64_MAX;
    const struct wh_node *last = follow(scene, node, &hang.chain.part, &stood_ns);
    if (!last || stood_ns < SURE_AFTER_NS)
        return;
    hang.doom =
        wh_hang_end(&hang)->syscall ? WH_WAS_CLOSED : doom_of(scene, &hang, last->wait, stood_ns);
    if (hang.doom)
        report(inquiry, scene, &hang);
}

static void search(struct wh_inquiry *inquiry, const struct wh_habits *habits,
                   const struct wh_moment *moment)
{
    g_autoptr(wh_wait_graph) graph = wh_wait_graph_new(inquiry->process, moment);
    g_autoptr(GHashTable) syscalls = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) findings = g_hash_table_new(wh_line_hash, wh_line_equal);
    struct scene scene = {graph, habits, syscalls, .findings = findings};
    survey(&scene);
    WH_EACH (const struct wh_thread, thread, inquiry->process->threads)
        examine(inquiry, &scene, wh_node_of(graph, &thread->actor));
    WH_EACH_IN (const struct wh_open, wait, moment->waits)
        if (wh_is_task(wait->actor) && !wait->actor->thread->ended)
            examine(inquiry, &scene, wh_node_of(graph, wait->actor));
}

static void find(struct wh_inquiry *inquiry)
{
    g_autoptr(wh_habits) habits = wh_habits_of(inquiry->process);
    const GPtrArray *moments = inquiry->process->moments;
    for (guint i = moments->len; i > 0; i--)
        search(inquiry, habits, moments->pdata[i - 1]);
}

const struct wh_rule wh_hang_rule = {"hang", WH_TIER_HANG, .in_process = find};
