/* The board's threads. */
#include "analysis/findings/rule.h"
#include "analysis/live/rows.h"

enum {
    MOST_ENDED_APART = 5
};

/* What is known of each thread, by its actor. */
struct whereabouts {
    GHashTable *waits;    /* struct wh_open */
    GHashTable *syscalls; /* struct wh_open_syscall */
    GHashTable *samples;  /* struct wh_tally: the heaviest */
};

static struct whereabouts whereabouts_in(const struct wh_process *process)
{
    const struct wh_moment *now = wh_final_moment(process);
    struct whereabouts all = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL)};
    WH_EACH_IN (struct wh_open, wait, now->waits) {
        /* Any wait ends with one for the GIL, which says less. */
        if (wait->state != WH_GIL_WAIT || !g_hash_table_contains(all.waits, wait->actor))
            g_hash_table_insert(all.waits, wait->actor, wait);
    }
    WH_EACH_IN (struct wh_open_syscall, call, now->syscalls) {
        if (!call->index)
            g_hash_table_insert(all.syscalls, call->actor, call);
    }
    WH_EACH (struct wh_tally, sample, process->samples) {
        if (sample->stack && !g_hash_table_contains(all.samples, sample->actor))
            g_hash_table_insert(all.samples, sample->actor, sample);
    }
    return all;
}

static const char *mostly(const struct wh_thread *thread)
{
    static const char *const words[WH_STATES] = {
        [WH_GIL_HELD] = "mostly runs Python",
        [WH_GIL_WAIT] = "mostly waits for the GIL",
        [WH_LOCK_WAIT] = "mostly waits for locks",
        [WH_QUEUE_WAIT] = "mostly waits for queues",
        [WH_SYNC_WAIT] = "mostly waits for others",
        [WH_NOGIL_CPU] = "mostly runs",
        [WH_BLOCKED] = "mostly blocked",
    };
    int longest = 0;
    for (int state = 1; state < WH_STATES; state++) {
        if (thread->time_ns[state] > thread->time_ns[longest])
            longest = state;
    }
    return words[longest];
}

static const char *describe_call(const struct wh_open_syscall *call)
{
    WH_EACH (const struct wh_loop, loop, call->actor->thread->process->loops) {
        if (loop->thread == call->actor->thread && !loop->open_ns &&
            wh_line_equal(loop->stack, call->stack))
            return "listening in its event loop";
    }
    return call->syscall->words;
}

static char *describe_wait(const struct wh_open *wait)
{
    g_autofree char *awaited = wh_name_awaited(wait->resource, wait->op);
    bool has_holder = wait->holder && !wh_has(wait->resource, WH_AWAITS_WORK);
    return g_strdup_printf("waits for %s%s%s", awaited, has_holder ? ", held by " : "",
                           has_holder ? wait->holder->name : "");
}

static void add_details(struct wh_board_section *section, const struct wh_thread *thread,
                        const struct whereabouts *all)
{
    const struct wh_open *wait = g_hash_table_lookup(all->waits, &thread->actor);
    const struct wh_open_syscall *call = g_hash_table_lookup(all->syscalls, &thread->actor);
    const struct wh_tally *sample = g_hash_table_lookup(all->samples, &thread->actor);
    wh_detail(section, WH_STYLE_BOLD, "%s, thread %u of process %u", thread->name, thread->tid,
              thread->process->pid);
    if (wait) {
        g_autofree char *words = describe_wait(wait);
        wh_detail_stack(section, wait->stack, "It %s, for %s so far:", words,
                        wh_duration(wait->duration_ns).text);
        if (wait->holder && wait->holder_stack)
            wh_detail_stack(section, wait->holder_stack,
                            "%s acquired that at:", wait->holder->name);
    } else if (call) {
        wh_detail_stack(section, call->stack, "It has been %s for %s:", describe_call(call),
                        wh_duration(call->duration_ns).text);
    }
    if (sample && sample->stack != (wait ? wait->stack : call ? call->stack : NULL))
        wh_detail_stack(section, sample->stack,
                        "Its commonest stack, for about %s:", wh_duration(sample->time_ns).text);
    WH_EACH_IN (const struct wh_open, hold, wh_final_moment(thread->process)->holds) {
        if (hold->actor != &thread->actor || !wh_has(hold->resource, WH_IS_HELD))
            continue;
        g_autofree char *name = wh_name_resource(hold->resource);
        wh_detail_stack(section, hold->stack, "It holds %s, which it acquired at:", name);
    }
}

static void add_thread(struct wh_board_section *section, const struct wh_thread *thread,
                       const struct whereabouts *all)
{
    const struct wh_open *wait = g_hash_table_lookup(all->waits, &thread->actor);
    const struct wh_open_syscall *call = g_hash_table_lookup(all->syscalls, &thread->actor);
    const struct wh_tally *sample = g_hash_table_lookup(all->samples, &thread->actor);
    uint64_t all_ns = thread->process->end_ns - thread->process->start_ns;
    uint64_t held_up_ns = thread->time_ns[WH_GIL_WAIT] + thread->time_ns[WH_LOCK_WAIT];
    g_autofree char *id = g_strdup_printf("%u", thread->id);
    wh_row_begin(section, thread->process, id,
                 thread->ended              ? WH_STYLE_DIM
                 : held_up_ns > all_ns / 10 ? WH_STYLE_WARNING
                                            : WH_STYLE_PLAIN);
    wh_cell_text(section, thread->name);
    wh_cell_share(section, thread->time_ns[WH_LOCK_WAIT], all_ns);
    wh_cell_share(section, thread->time_ns[WH_GIL_WAIT], all_ns);
    wh_cell_share(section, thread->time_ns[WH_GIL_HELD], all_ns);
    wh_cell_share(section, thread->cpu_ns, all_ns);
    g_autofree char *words = wait ? describe_wait(wait) : NULL;
    wh_cell_text(section, thread->ended ? "ended"
                          : wait        ? words
                          : call        ? describe_call(call)
                                        : mostly(thread));
    wh_cells_of_stack(section, (wait   ? wait->stack
                                : call ? call->stack
                                       : NULL)
                                   ?: sample ? sample->stack
                                             : NULL);
    if (section->with_details)
        add_details(section, thread, all);
}

/* With a thread for each connection, they would crowd out those that live. False if few. */
static bool add_ended_together(struct wh_board_section *section, const struct wh_process *process)
{
    uint64_t count = 0, lock_ns = 0, gil_wait_ns = 0, gil_held_ns = 0, cpu_ns = 0;
    WH_EACH (const struct wh_thread, thread, process->threads) {
        if (!thread->ended)
            continue;
        count++;
        lock_ns += thread->time_ns[WH_LOCK_WAIT];
        gil_wait_ns += thread->time_ns[WH_GIL_WAIT];
        gil_held_ns += thread->time_ns[WH_GIL_HELD];
        cpu_ns += thread->cpu_ns;
    }
    if (count <= MOST_ENDED_APART)
        return false;
    const struct wh_stack *commonest = NULL;
    WH_EACH (const struct wh_tally, sample, process->samples) {
        if (!commonest && sample->actor->thread->ended)
            commonest = sample->stack;
    }
    g_autofree char *name = g_strdup_printf("%s threads", wh_count(count).text);
    wh_row_begin(section, process, "ended", WH_STYLE_DIM);
    wh_cell_text(section, name);
    const uint64_t parts_ns[] = {lock_ns, gil_wait_ns, gil_held_ns, cpu_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(parts_ns); i++)
        wh_cell_share(section, parts_ns[i], process->end_ns - process->start_ns);
    wh_cell_text(section, "ended");
    wh_cells_of_stack(section, commonest);
    wh_detail(section, WH_STYLE_BOLD, "%s of process %u that have ended, added up", name,
              process->pid);
    wh_detail_stack(section, commonest, "Where one of them stayed longest:");
    return true;
}

json_t *wh_threads_section(struct wh_board_section *section)
{
    static const struct wh_board_column columns[] = {
        {"Threads", true, 9},   {"lock wait", false, 7}, {"GIL wait", false, 5},
        {"GIL held", false, 2}, {"CPU", false, 3},       {"now", true, 6},
        {"at", true, 8},        {"in", true, 1},
    };
    wh_section_begin(section, columns, G_N_ELEMENTS(columns), 1);
    WH_EACH (const struct wh_process, process, section->report->recording->processes) {
        struct whereabouts all = whereabouts_in(process);
        bool are_ended_together = add_ended_together(section, process);
        WH_EACH (const struct wh_thread, thread, process->threads) {
            if (!thread->ended || !are_ended_together)
                add_thread(section, thread, &all);
        }
        WH_UNREF(g_hash_table, all.waits, all.syscalls, all.samples);
    }
    return wh_section_end(section);
}
