/* deadlock: a process is gone with a lock that others share, and nobody has had it since. */
#include "analysis/findings/edges.h"
#include "analysis/findings/tree/death.h"
#include "analysis/model/shared.h"

static const uint64_t LEAST_WAIT_NS = 300 * WH_MS;
/* As workers are ended in turn, the last ones wait behind the first, and no harm is done. */
static const uint64_t LEAST_AT_SHUTDOWN_NS = 2000 * WH_MS;

/* The latest hold that was open at the end of its process. */
static const struct wh_open *last_hold(const struct wh_shared *shared)
{
    const struct wh_open *last = NULL;
    WH_EACH_IN (const struct wh_copy, copy, shared->copies)
        WH_EACH_IN (const struct wh_open, hold, wh_final_moment(copy->resource->process)->holds)
            if (hold->instance == copy->instance && !hold->loan &&
                !hold->actor->thread->inherited && (!last || hold->start_ns > last->start_ns))
                last = hold;
    return last;
}

/* The last keyframe of a process that was killed may show a hold that it went on to end. */
static bool was_taken_since(const struct wh_shared *shared, uint64_t since_ns)
{
    WH_EACH_IN (const struct wh_copy, copy, shared->copies) {
        uint64_t next_ns = UINT64_MAX;
        wh_history_at(&copy->resource->process->history, WH_STRAND_HOLDS, copy->instance, since_ns,
                      &next_ns);
        if (next_ns != UINT64_MAX)
            return true;
    }
    return false;
}

/* The waits for the lock since its holder went, with a timeout or without. */
struct vain_waits {
    struct wh_times *times;
    GPtrArray *tallies; /* for their stacks */
    struct wh_incident worst;
    bool is_felt;
};

static void add_vain_waits(struct vain_waits *vain, const struct wh_copy *copy, uint64_t since_ns)
{
    const struct wh_process *process = copy->resource->process;
    g_autoptr(wh_times) own = wh_times_new();
    WH_EACH (const struct wh_example, wait, copy->resource->known_waits) {
        bool is_open = wh_example_end(wait) >= wh_final_moment(process)->at_ns;
        uint64_t time_ns = wh_minus(wh_example_end(wait), MAX(wait->start_ns, since_ns));
        if (wait->instance != copy->instance || !time_ns || !(is_open || wait->gave_up))
            continue;
        wh_times_add(own, wait->actor, time_ns);
        wh_times_add(vain->times, wait->actor, time_ns);
        struct wh_tally tally = {.actor = wait->actor, .stack = wait->stack, .time_ns = time_ns};
        g_ptr_array_add(vain->tallies, g_memdup2(&tally, sizeof tally));
        if (time_ns > vain->worst.duration_ns)
            vain->worst = (struct wh_incident){wh_example_end(wait) - time_ns, time_ns, is_open,
                                               .waiter = wait->actor, .waiter_stack = wait->stack};
    }
    vain->is_felt |= own->total_ns >= LEAST_WAIT_NS && (own->total_ns >= LEAST_AT_SHUTDOWN_NS ||
                                                        wh_death_of(process).fate == WH_LIVES);
}

static void describe(struct wh_finding *finding, const struct wh_open *hold, struct wh_death death)
{
    bool is_queue = wh_has(hold->resource, WH_IS_COMPOUND);
    g_autofree char *lock = wh_name_lock(hold->resource);
    g_autofree char *victims = wh_name_parties(&finding->victims);
    const char *fate = wh_fate_in_words(death.fate);
    struct wh_edge edge = {hold->actor, hold->resource, hold->stack,
                           .hold_words = g_strdup_printf("%s, and had taken %s", fate, lock)};
    const struct wh_stack *last = death.fate == WH_EXITED ? NULL : wh_last_seen_at(hold->actor);
    if (last && !wh_same_line(last, hold->stack))
        edge.last_stack = last;
    wh_add_edge(finding, edge, finding->cost_ns);
    finding->summary = g_strdup_printf("%s %s and still holds %s, so %s cannot go on.",
                                       hold->actor->name, fate, lock, victims);
    wh_blame_killer(finding, death.kill_call);
    finding->advice = g_strdup(
        is_queue ? "A process that dies inside get() or put() leaves the queue locked for all, and "
                   "an idle one is inside get(). Ask workers to end, with an item that says so, or "
                   "give each a queue of its own."
        : death.fate == WH_EXITED
            ? "A process's end does not release its locks. Take it in a `with` statement, and do "
              "not leave that by os._exit()."
            : "A process's death does not release its locks. Ask it to end rather than kill it, or "
              "use a lock on a file, which the kernel releases.");
}

static void examine(struct wh_inquiry *inquiry, const struct wh_shared *shared)
{
    const struct wh_open *hold = last_hold(shared);
    /* The kernel releases the others. */
    if (!hold ||
        !(wh_has(hold->resource, WH_ANYONE_RELEASES) || wh_has(hold->resource, WH_IS_COMPOUND)))
        return;
    const struct wh_process *holder = hold->resource->process;
    if (was_taken_since(shared, wh_final_moment(holder)->at_ns))
        return;
    struct wh_death death = wh_death_of(holder);
    if (death.fate == WH_LIVES)
        return;
    g_autoptr(wh_times) times = wh_times_new();
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    struct vain_waits vain = {.times = times, tallies};
    WH_EACH_IN (const struct wh_copy, copy, shared->copies)
        add_vain_waits(&vain, copy, holder->heard_ns);
    if (!vain.is_felt || !vain.worst.waiter)
        return;

    inquiry->process = vain.worst.waiter->thread->process;
    struct wh_finding *finding = wh_finding_add(inquiry, NULL);
    finding->cost_ns = times->total_ns;
    finding->harm_ns = (double)finding->cost_ns;
    finding->worst = vain.worst;
    finding->worst.holder = hold->actor;
    finding->worst.holder_stack = hold->stack;
    wh_choose_victims(finding, times);
    wh_locate(&finding->victims, tallies);
    describe(finding, hold, death);
    g_hash_table_add(inquiry->explained, (void *)wh_whole_of(hold->resource));
    WH_EACH_IN (const struct wh_party, victim, times->parties)
        g_hash_table_add(inquiry->explained, (void *)victim->actor);
}

static void find(struct wh_inquiry *inquiry, const struct wh_recording *recording)
{
    WH_EACH (const struct wh_shared, shared, recording->shared)
        if (shared->copies->len > 1 && !shared->is_signal && !shared->is_cut)
            examine(inquiry, shared);
}

const struct wh_rule wh_dead_holder_rule = {"deadlock", WH_TIER_HANG, .in_recording = find};
