/* hang: work waits, with no timeout, for something that nobody is about to do. */
#include "analysis/findings/hang.h"

#include "analysis/findings/dependencies.h"
#include "analysis/findings/roots.h"

#include <string.h>

/* Python's exit waits for every thread that is no daemon. This is one of them, if all are stuck. */
static const struct wh_actor *awaited_at_exit(const struct wh_census *census,
                                              const struct wh_open *wait)
{
    const struct wh_actor *awaited = NULL;
    if (!wh_joins_at_exit(wait))
        return NULL;
    WH_EACH (const struct wh_thread, thread, census->graph->process->threads) {
        const struct wh_node *node = wh_node_of(census->graph, &thread->actor);
        if (node->gone || thread->daemon || thread->native || node->actor == wait->actor)
            continue;
        if (!wh_is_stuck(census, node))
            return NULL;
        awaited = awaited ?: node->actor;
    }
    return awaited;
}

/* Whether some actor has what it waits for, so that the chain would go on if that were known. */
static bool is_for_holder(const struct wh_open *wait)
{
    return wh_awaits_lock(wait) || wait->executor || wh_take_op(wait->resource) == WH_OP_JOIN ||
           wh_has(wait->resource, WH_HAS_WORKERS);
}

/* An open wait has no waker yet, so this goes by holders. Returns the last node, or NULL. */
static const struct wh_node *follow(const struct wh_census *census, const struct wh_node *node,
                                    struct wh_part *chain, uint64_t *stood_ns)
{
    for (guint left = census->graph->nodes->len; left && !node->gone; left--) {
        if (chain->length == WH_LONGEST_CHAIN)
            memmove(chain->links, chain->links + 1, --chain->length * sizeof *chain->links);
        struct wh_link *link = &chain->links[chain->length++];
        const struct wh_open_syscall *call = wh_closed_call(census, node->actor);
        if (call) {
            *link = (struct wh_link){node->actor, .stack = call->stack, call->syscall};
            chain->outcome = WH_WAS_BLOCKED;
            return node;
        }
        const struct wh_open *wait = node->wait;
        if (!wait || !wh_needs_own_thread(wait))
            return NULL;
        *link = (struct wh_link){node->actor, wait->resource, .stack = wait->stack};
        *stood_ns = MIN(*stood_ns, wait->duration_ns);
        chain->outcome = WH_STILL_WAITS;
        const struct wh_actor *next = wait->holder ?: awaited_at_exit(census, wait);
        if (!next && wh_awaits_lock(wait) && census->graph->process->from_outside)
            return node; /* its holder could not be told, but may be unable to run all the same */
        if (!next || next == wait->actor)
            return is_for_holder(wait) ? NULL : node;
        node = wh_node_of(census->graph, next);
    }
    return NULL;
}

static void add_party(struct wh_parties *parties, struct wh_party party)
{
    WH_EACH_IN (const struct wh_party, known, parties->list)
        if (known->actor == party.actor)
            return;
    g_array_append_val(parties->list, party);
}

/* Those who wait at the chain's end, and their waker. That comes first if it has ended. */
static void add_culprits(struct wh_finding *finding, const struct wh_census *census,
                         const struct wh_hang *hang)
{
    const struct wh_link *end = wh_hang_end(hang);
    uint64_t time_ns = hang->chain.part.time_ns;
    struct wh_party waker = {hang->waker, time_ns, .stack = hang->waker_stack};
    bool has_died = waker.actor && waker.actor->thread->exception;
    if (has_died || (waker.actor && !waker.stack))
        waker.stack = wh_last_seen_at(waker.actor) ?: waker.stack;
    if (waker.stack && hang->waker_ended && (!hang->is_guess || has_died))
        add_party(&finding->culprits, waker);
    WH_EACH_IN (const struct wh_open, wait, census->graph->moment->waits) {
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
    WH_EACH_IN (const struct wh_open, wait, census->graph->moment->waits)
        if (wait->stack == end->stack && wait->resource == end->resource && !wait->timed &&
            hang->doom == WH_STANDSTILL)
            add_party(&finding->culprits,
                      (struct wh_party){wait->actor, MIN(wait->duration_ns, time_ns),
                                        .stack = wait->stack});
    if (waker.actor)
        add_party(&finding->culprits, waker);
}

/* Chains that end at one line are one finding, which tells of the first. */
static void report(struct wh_inquiry *inquiry, const struct wh_census *census, GHashTable *by_line,
                   struct wh_hang *hang)
{
    const struct wh_open *wait = hang->first;
    struct wh_part *chain = &hang->chain.part;
    const struct wh_link *end = wh_hang_end(hang);
    void *line = (void *)wh_stack_user_frame(end->stack);
    struct wh_finding *finding = g_hash_table_lookup(by_line, line);
    bool is_new = !finding;
    if (is_new &&
        (g_hash_table_contains(inquiry->explained, end->resource) ||
         (end->resource && wh_is_pool(end->resource) && wh_is_found(inquiry, end->resource)) ||
         wh_is_named(inquiry, end->stack)))
        return;
    if (is_new)
        g_hash_table_insert(by_line, line, finding = wh_finding_add(inquiry, end->resource));
    chain->time_ns = census->graph->moment->at_ns - wait->start_ns;
    finding->cost_ns += chain->time_ns;
    finding->harm_ns = (double)finding->cost_ns;
    add_party(&finding->victims,
              (struct wh_party){wait->actor, chain->time_ns, .stack = wait->stack});
    add_culprits(finding, census, hang);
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

static void examine(struct wh_inquiry *inquiry, const struct wh_census *census, GHashTable *by_line,
                    const struct wh_node *node)
{
    const struct wh_moment *moment = census->graph->moment;
    if (!node->wait ||
        (moment != wh_final_moment(inquiry->process) && !wh_was_interrupted(node, moment->at_ns)))
        return;
    struct wh_hang hang = {node->wait, .purpose = wh_purpose_of_wait(census->habits, node->wait)};
    uint64_t stood_ns = UINT64_MAX;
    const struct wh_node *last = follow(census, node, &hang.chain.part, &stood_ns);
    if (!last || stood_ns < WH_SURE_AFTER_NS)
        return;
    hang.doom = wh_hang_end(&hang)->syscall ? WH_WAS_CLOSED
                                            : wh_doom_of(census, &hang, last->wait, stood_ns);
    if (hang.doom)
        report(inquiry, census, by_line, &hang);
}

static void search(struct wh_inquiry *inquiry, const struct wh_habits *habits,
                   const struct wh_moment *moment)
{
    g_autoptr(wh_census) census = wh_census_new(inquiry->process, moment, habits);
    g_autoptr(GHashTable) by_line = g_hash_table_new(wh_line_hash, wh_line_equal);
    WH_EACH (const struct wh_thread, thread, inquiry->process->threads)
        examine(inquiry, census, by_line, wh_node_of(census->graph, &thread->actor));
    WH_EACH_IN (const struct wh_open, wait, moment->waits)
        if (wh_is_task(wait->actor) && !wait->actor->thread->ended)
            examine(inquiry, census, by_line, wh_node_of(census->graph, wait->actor));
    WH_EACH_VALUE (struct wh_finding, finding, by_line) {
        wh_cut_parties(&finding->culprits);
        wh_cut_parties(&finding->victims);
    }
}

static void find(struct wh_inquiry *inquiry)
{
    g_autoptr(wh_habits) habits = wh_habits_of(inquiry->process);
    const GPtrArray *moments = inquiry->process->moments;
    for (guint i = moments->len; i > 0; i--)
        search(inquiry, habits, moments->pdata[i - 1]);
}

const struct wh_rule wh_hang_rule = {"hang", WH_TIER_HANG, .in_process = find};
