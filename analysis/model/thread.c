/* Threads, and their totals since the baseline. */
#include "analysis/model/ledger.h"

struct account {
    struct wh_thread thread;
    struct wh_thread_totals_event *baseline; /* NULL if it began later */
};

static void free_account(void *pointer)
{
    struct account *account = pointer;
    g_clear_pointer(&account->thread.mixes, g_array_unref);
    g_free(account->baseline);
    g_free(account);
}

GHashTable *wh_thread_table_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_account);
}

struct wh_thread *wh_thread_by_id(struct wh_ledger *ledger, uint32_t id)
{
    if (!id)
        return NULL;
    struct account *account = g_hash_table_lookup(ledger->threads, GUINT_TO_POINTER(id));
    if (!account) {
        account = g_new0(struct account, 1);
        account->thread = (struct wh_thread){.process = &ledger->process, .id = id, .name = ""};
        if (ledger->process.recording->options.keep_timeline)
            account->thread.mixes = g_array_new(FALSE, FALSE, sizeof(struct wh_state_mix));
        g_hash_table_insert(ledger->threads, GUINT_TO_POINTER(id), account);
    }
    return &account->thread;
}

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

static void add_mix(struct wh_thread *thread, const struct wh_thread *before)
{
    struct wh_state_mix mix = {.start_ns = before->measured ? before->end_ns : thread->start_ns};
    for (int state = 0; state < WH_STATES; state++)
        mix.time_ns[state] = thread->time_ns[state];
    subtract_states(mix.time_ns, before->time_ns);
    if (thread->end_ns > mix.start_ns)
        g_array_append_val(thread->mixes, mix);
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

void wh_thread_take_totals(struct wh_ledger *ledger, const struct wh_thread_totals_event *totals)
{
    if (!totals->thread || !adds_up(totals)) {
        ledger->inconsistent++;
        return;
    }
    struct wh_thread *thread = wh_thread_by_id(ledger, totals->thread);
    struct account *account = (struct account *)thread;
    if (!ledger->has_baseline && !account->baseline)
        account->baseline = g_memdup2(totals, sizeof *totals);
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
    wh_series_take_thread(ledger, thread, &before);
    if (thread->mixes)
        add_mix(thread, &before);
}

static uint64_t birth_of(const struct account *account)
{
    return account->baseline ? account->baseline->start_ns : account->thread.start_ns;
}

static int oldest_first(const void *a, const void *b)
{
    const struct account *first = *(struct account *const *)a;
    const struct account *second = *(struct account *const *)b;
    return WH_COMPARE(birth_of(first), birth_of(second))
               ?: WH_COMPARE(first->thread.id, second->thread.id);
}

void wh_threads_close(struct wh_ledger *ledger)
{
    struct wh_process *process = &ledger->process;
    process->start_ns = UINT64_MAX;
    WH_EACH_VALUE (struct wh_thread, thread, ledger->threads) {
        if (!thread->measured)
            continue;
        g_ptr_array_add(process->threads, thread);
        process->start_ns = MIN(process->start_ns, thread->start_ns);
        process->end_ns = MAX(process->end_ns, thread->end_ns);
        for (int state = 0; state < WH_STATES; state++)
            process->time_ns[state] += thread->time_ns[state];
        process->cpu_ns += thread->cpu_ns;
        process->core_wait_ns += thread->core_wait_ns;
        process->gil_takes += thread->gil_takes;
        process->gil_forced += thread->gil_forced;
    }
    g_ptr_array_sort(process->threads, oldest_first);
}

void wh_threads_name(struct wh_ledger *ledger)
{
    WH_EACH_VALUE (struct wh_thread, thread, ledger->threads) {
        if (!*thread->name) {
            g_autofree char *name = g_strdup_printf("(thread %u)", thread->tid ?: thread->id);
            thread->name = wh_intern(ledger->process.recording, name);
        }
    }
}
