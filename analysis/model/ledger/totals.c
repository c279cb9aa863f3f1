/* The totals of threads, and of their dealings with resources, since the baseline. */
#include "analysis/model/ledger/take.h"

static void states_of(const struct wh_thread_totals_event *totals, uint64_t time_ns[WH_STATES])
{
    time_ns[WH_GIL_HELD] = totals->gil_held_ns;
    time_ns[WH_GIL_WAIT] = totals->gil_wait_ns;
    time_ns[WH_LOCK_WAIT] = totals->lock_wait_ns;
    time_ns[WH_QUEUE_WAIT] = totals->queue_wait_ns;
    time_ns[WH_SYNC_WAIT] = totals->sync_wait_ns;
    time_ns[WH_NOGIL_CPU] = totals->nogil_cpu_ns;
    time_ns[WH_BLOCKED] = totals->blocked_ns;
}

static bool adds_up(const struct wh_thread_totals_event *totals)
{
    if (totals->end_ns < totals->start_ns || totals->end_ns > INT64_MAX / 2)
        return false;
    uint64_t time_ns[WH_STATES];
    states_of(totals, time_ns);
    uint64_t left = totals->end_ns - totals->start_ns;
    for (int state = 0; state < WH_STATES; state++) {
        if (time_ns[state] > left)
            return false;
        left -= time_ns[state];
    }
    return left == 0;
}

/*
 * A state's total can shrink, as when the estimate of CPU time is revised. The others then give up
 * what they gained from it, the estimated two first, so that the sum stays the time that passed.
 */
static void subtract_states(uint64_t time_ns[WH_STATES], const uint64_t before[WH_STATES])
{
    uint64_t excess = 0;
    for (int state = 0; state < WH_STATES; state++) {
        excess += wh_minus(before[state], time_ns[state]);
        time_ns[state] = wh_minus(time_ns[state], before[state]);
    }
    for (int state = WH_STATES - 1; state >= 0 && excess; state--) {
        uint64_t part = MIN(excess, time_ns[state]);
        time_ns[state] -= part;
        excess -= part;
    }
}

static void add_step(struct wh_ledger *ledger, struct wh_series *series, uint64_t now_ns,
                     uint64_t before_ns)
{
    if (!ledger->has_baseline)
        return;
    if (ledger->series_at_ns && ledger->series_at_ns != ledger->last_emitted_ns)
        ledger->series_keyframe++;
    ledger->series_at_ns = ledger->last_emitted_ns;
    wh_series_add(series, ledger->series_keyframe, wh_minus(now_ns, before_ns));
}

static void add_steps(struct wh_ledger *ledger, struct wh_cost_series *series,
                      const struct wh_thread *now, const struct wh_thread *before)
{
    add_step(ledger, &series->cpu, now->cpu_ns, before->cpu_ns);
    add_step(ledger, &series->gil_wait, now->time_ns[WH_GIL_WAIT], before->time_ns[WH_GIL_WAIT]);
    add_step(ledger, &series->lock_wait, now->time_ns[WH_LOCK_WAIT], before->time_ns[WH_LOCK_WAIT]);
}

/* What the latest totals add. */
static void add_lap(struct wh_ledger *ledger, struct wh_thread_account *account,
                    const struct wh_thread *before)
{
    const struct wh_thread *thread = &account->thread;
    struct wh_kept_mix mix = {.start_ns = before->measured ? before->end_ns : thread->start_ns};
    for (int state = 0; state < WH_STATES; state++)
        mix.time_ns[state] = thread->time_ns[state];
    subtract_states(mix.time_ns, before->time_ns);
    account->lap_from_ns = mix.start_ns;
    if (thread->end_ns <= mix.start_ns || !ledger->has_baseline)
        return;
    if (account->mixes)
        g_array_append_val(account->mixes, mix);
    struct wh_lap lap = {mix.start_ns, thread->end_ns,
                         wh_minus(thread->gil_voluntary, before->gil_voluntary),
                         .effort_ns = {mix.time_ns[WH_GIL_HELD], mix.time_ns[WH_NOGIL_CPU],
                                       mix.time_ns[WH_BLOCKED]}};
    wh_lap_take(ledger, &account->laps, &lap, false);
}

static void set_totals(struct wh_thread *thread, const struct wh_thread_totals_event *now,
                       const struct wh_thread_totals_event *base)
{
    uint64_t before[WH_STATES];
    states_of(base, before);
    states_of(now, thread->time_ns);
    subtract_states(thread->time_ns, before);
    thread->start_ns = base->end_ns;
    thread->end_ns = now->end_ns;
    thread->ended = now->ended;
    thread->cpu_ns = wh_minus(now->cpu_ns, base->cpu_ns);
    thread->core_wait_ns = wh_minus(now->core_wait_ns, base->core_wait_ns);
    thread->lock_held_ns =
        MIN(wh_minus(now->lock_held_ns, base->lock_held_ns), thread->end_ns - thread->start_ns);
    thread->lock_held_estimated = now->lock_held_estimated;
    thread->gil_takes = wh_minus(now->gil_takes, base->gil_takes);
    thread->gil_forced = wh_minus(now->gil_forced, base->gil_forced);
    thread->gil_voluntary = wh_minus(now->gil_voluntary, base->gil_voluntary);
    thread->measured = !base->ended;
}

void wh_thread_totals_take(struct wh_ledger *ledger, const struct wh_thread_totals_event *totals)
{
    if (!totals->thread || !adds_up(totals)) {
        ledger->inconsistent++;
        return;
    }
    struct wh_thread_account *account = wh_account_of(ledger, totals->thread);
    struct wh_thread *thread = &account->thread;
    if (!ledger->has_baseline) {
        g_free(account->baseline);
        account->baseline = g_memdup2(totals, sizeof *totals);
    }
    thread->predates = account->baseline;

    struct wh_thread_totals_event birth = {.start_ns = totals->start_ns,
                                           .end_ns = totals->start_ns};
    const struct wh_thread_totals_event *base = account->baseline ?: &birth;
    if (base->start_ns != totals->start_ns) {
        ledger->inconsistent++;
        return;
    }
    /* A thread that ends just as it is read can be given an end before that reading. */
    if (totals->end_ns < base->end_ns) {
        thread->ended = totals->ended;
        return;
    }
    struct wh_thread before = *thread;
    set_totals(thread, totals, base);
    add_steps(ledger, &thread->series, thread, &before);
    add_steps(ledger, &ledger->series, thread, &before);
    add_lap(ledger, account, &before);
}

/* A thread's usages follow its totals, and cover the same time. */
static void add_usage_lap(struct wh_ledger *ledger, struct wh_usage_account *account,
                          const struct wh_usage_event *now, const struct wh_usage_event *before)
{
    struct wh_lap lap = {.count = wh_minus(now->acquisitions, before->acquisitions),
                         .wait_ns = wh_minus(now->wait_ns, before->wait_ns),
                         .held_ns = wh_minus(now->held_ns, before->held_ns)};
    const struct wh_thread_account *user = wh_by_id(ledger->threads, now->thread);
    if (!user || !user->thread.measured || !(lap.count || lap.wait_ns || lap.held_ns))
        return;
    lap.from_ns = user->lap_from_ns;
    lap.to_ns = user->thread.end_ns;
    wh_lap_take(ledger, &account->laps, &lap, true);
}

void wh_usage_take(struct wh_ledger *ledger, const struct wh_usage_event *event)
{
    struct wh_usage_account *account = g_hash_table_lookup(ledger->usages, event);
    struct wh_usage_event before = account ? account->latest : (struct wh_usage_event){0};
    if (!account) {
        account = g_new0(struct wh_usage_account, 1);
        account->latest = *event;
        g_hash_table_add(ledger->usages, account);
    }
    account->latest = *event;
    if (!ledger->has_baseline) {
        g_free(account->baseline);
        account->baseline = g_memdup2(event, sizeof *event);
    }
    add_usage_lap(ledger, account, event, &before);
    if (event->wait_ns == before.wait_ns || (event->op != WH_OP_ACQUIRE && event->op != WH_OP_PUT))
        return;
    struct wh_resource_account *resource = wh_by_id(ledger->resources, event->resource);
    if (resource)
        add_step(ledger, &resource->wait_series, event->wait_ns, before.wait_ns);
}
