/* A process's own figures, its threads and their calls. */
#include "analysis/model/closing/closing.h"
#include "probes/command_line.h"

static void add_arguments(struct wh_process *process, const GPtrArray *argv)
{
    bool verbatim = process->recording->options.verbatim;
    g_autoptr(GString) words = g_string_new(NULL);
    WH_EACH (const char, argument, argv) {
        /* A lost event leaves an empty word, which may have been the option of the next one. */
        if (!*argument && !verbatim)
            break;
        g_string_append_len(words, argument, (gssize)strlen(argument) + 1);
    }
    size_t size = verbatim ? words->len : wh_cut_command_line(words->str, words->len);
    for (char *word = words->str; word < words->str + size; word = wh_word_after(word))
        g_ptr_array_add(process->argv, (void *)wh_intern(process->recording, word));
}

static uint64_t birth_of(const struct wh_thread_account *account)
{
    return account->baseline ? account->baseline->start_ns : account->thread.start_ns;
}

static int oldest_first(const void *a, const void *b)
{
    const struct wh_thread_account *first = *(void *const *)a, *second = *(void *const *)b;
    return WH_COMPARE(birth_of(first), birth_of(second))
               ?: WH_COMPARE(first->thread.id, second->thread.id);
}

static GArray *mixes_of(struct wh_closing *closing, const GArray *kept_mixes)
{
    GArray *mixes = g_array_sized_new(FALSE, FALSE, sizeof(struct wh_state_mix), kept_mixes->len);
    WH_EACH_IN (const struct wh_kept_mix, kept, kept_mixes) {
        struct wh_state_mix mix = {wh_since_start(closing, kept->start_ns),
                                   .stack = wh_stack_by_id(closing, kept->stack)};
        memcpy(mix.time_ns, kept->time_ns, sizeof mix.time_ns);
        g_array_append_val(mixes, mix);
    }
    return mixes;
}

static void add_threads(struct wh_closing *closing)
{
    g_autoptr(GPtrArray) accounts = g_ptr_array_new();
    WH_EACH_VALUE (struct wh_thread_account, account, closing->ledger->threads)
        if (account->thread.measured)
            g_ptr_array_add(accounts, account);
    g_ptr_array_sort(accounts, oldest_first);

    struct wh_process *process = closing->process;
    process->start_ns = UINT64_MAX;
    WH_EACH (const struct wh_thread_account, account, accounts) {
        struct wh_thread *thread = wh_thread_by_id(closing, account->thread.id);
        thread->origin = wh_stack_by_id(closing, account->origin);
        thread->exception_stack = wh_stack_by_id(closing, account->exception_stack);
        thread->mixes = account->mixes ? mixes_of(closing, account->mixes) : NULL;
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
}

static void add_calls(struct wh_closing *closing)
{
    GPtrArray *all = closing->process->counting.calls;
    closing->process->counting = closing->ledger->counting;
    closing->process->counting.calls = all;
    WH_EACH (const struct wh_calls_account, account, closing->ledger->calls) {
        struct wh_calls *calls = g_memdup2(&account->sum, sizeof *calls);
        calls->thread = wh_thread_by_id(closing, account->thread);
        calls->caller = wh_function_by_id(closing, account->caller);
        calls->function = wh_function_by_id(closing, account->function);
        g_ptr_array_add(all, calls);
    }
}

void wh_close_process(struct wh_closing *closing)
{
    const struct wh_ledger *ledger = closing->ledger;
    const struct wh_process_event *event = &ledger->process;
    struct wh_process *process = closing->process;
    process->id = ledger->id;
    process->pid = ledger->pid;
    process->parent_pid = event->parent_pid;
    process->name = wh_intern(process->recording, event->name);
    process->host = wh_intern(process->recording, event->host);
    process->directory = wh_intern(process->recording, event->directory);
    process->python = wh_intern(process->recording, event->python);
    process->root = wh_intern(process->recording, event->root);
    process->from_outside = event->from_outside;
    process->recording->estimated |= event->from_outside;
    process->free_threaded = event->free_threaded;
    process->catches_term = event->catches_term;
    process->cpus = event->cpus;
    process->sample_hz = event->sample_hz;
    process->switch_interval_ns = event->switch_interval_ns;
    process->tracer_cpu_ns = wh_minus(event->tracer_cpu_ns, ledger->tracer_cpu_before_ns);
    if (event->start_ns)
        process->launched_ns = (int64_t)(event->start_ns + (uint64_t)ledger->clock_offset_ns);
    process->ending = ledger->ending;
    process->obstacle = ledger->obstacle;
    process->lost_events = ledger->lost_events;
    memcpy(process->missed, ledger->missed, sizeof process->missed);
    process->missed[WH_LIMIT_ORDERS] += ledger->orders_dropped;
    process->missed[WH_LIMIT_SHARED] += ledger->shared_dropped;
    process->forked = event->forked_from != 0;
    process->fork_thread = wh_thread_by_id(closing, event->fork_thread);
    process->fork_stack = wh_stack_by_id(closing, event->fork_stack);
    process->series = ledger->series;
    process->series_keyframe = ledger->series_keyframe;
    process->dropped = ledger->dropped;
    process->load = ledger->load;
    for (int i = 0; i < WH_STOPS_KEPT; i++)
        process->load.stops[i].start_ns = wh_since_start(closing, ledger->load.stops[i].start_ns);
    add_arguments(process, ledger->argv);
    add_threads(closing);
    process->heard_ns = MAX(process->end_ns, wh_since_start(closing, ledger->heard_ns));
    add_calls(closing);
}
