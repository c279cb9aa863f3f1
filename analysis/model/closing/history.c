/* Joins the ledger's history, the worst examples, and what was still open at the end. */
#include "analysis/model/closing/closing.h"

enum {
    MOST_BORROWERS = 8
};

/* Those that have a loan of what the wait is for, and could end it by coming back. */
static const GPtrArray *loans_behind(const struct wh_open *wait, GHashTable *loans)
{
    if (wait->executor)
        return wh_by_id(loans, wait->executor);
    bool needs_one = wait->op == WH_OP_PUT ||
                     (wait->op == wh_borrow_op(wait->resource) && wh_lends(wait->resource));
    return needs_one ? wh_by_id(loans, wait->instance) : NULL;
}

/* With no one holder, each borrower stands for an equal piece of it, as far as its loan goes back.
 */
static void add_open_wait(struct wh_history *history, const struct wh_open *wait, GHashTable *loans,
                          uint64_t at_ns)
{
    struct wh_example whole = wh_open_example(wait, WH_EXAMPLE_WAIT, at_ns);
    const GPtrArray *behind = wait->holder ? NULL : loans_behind(wait, loans);
    guint pieces = behind ? MIN(behind->len, MOST_BORROWERS) : 0;
    uint64_t from_ns = whole.start_ns;
    for (guint i = 0; i < pieces; i++) {
        const struct wh_open *loan = behind->pdata[i];
        uint64_t to_ns = at_ns - whole.duration_ns / pieces * (pieces - 1 - i);
        struct wh_example before = whole, piece = whole;
        piece.start_ns = MIN(MAX(from_ns, loan->start_ns), to_ns);
        piece.duration_ns = to_ns - piece.start_ns;
        piece.waker = loan->actor;
        before.start_ns = from_ns;
        before.duration_ns = wh_minus(piece.start_ns, from_ns);
        wh_history_add(history, &before);
        wh_history_add(history, &piece);
        from_ns = to_ns;
    }
    if (!pieces)
        wh_history_add(history, &whole);
}

static void add_open(struct wh_history *history, const struct wh_moment *last)
{
    g_autoptr(GHashTable) loans = g_hash_table_new_full(
        NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref); /* by instance */
    WH_EACH_IN (struct wh_open, hold, last->holds) {
        struct wh_example example = wh_open_example(hold, WH_EXAMPLE_HOLD, last->at_ns);
        if (hold->loan)
            g_ptr_array_add(wh_by_id(loans, hold->instance)
                                ?: wh_add_by_id(loans, hold->instance, g_ptr_array_new()),
                            hold);
        else
            wh_history_add(history, &example);
    }
    WH_EACH_IN (const struct wh_open, wait, last->waits)
        add_open_wait(history, wait, loans, last->at_ns);
    WH_EACH_IN (const struct wh_open_syscall, open, last->syscalls)
        if (!open->index)
            wh_history_add(
                history, &(struct wh_example){WH_EXAMPLE_STRETCH, .state = WH_BLOCKED,
                                              .actor = open->actor, .start_ns = open->start_ns,
                                              .duration_ns = wh_minus(last->at_ns, open->start_ns),
                                              .stack = open->stack, .syscall = open->syscall});
}

static void add_open_suspensions(struct wh_closing *closing)
{
    WH_EACH_VALUE (const struct wh_task_event, event, closing->ledger->tasks) {
        struct wh_actor *task = wh_task_by_id(closing, event->task);
        uint64_t start_ns = wh_since_start(closing, event->since_ns);
        if (event->since_ns && wh_suspension_in(closing, event->activity))
            wh_history_add(
                &closing->process->history,
                &(struct wh_example){WH_EXAMPLE_STRETCH, .state = WH_BLOCKED, .actor = task,
                                     .start_ns = start_ns,
                                     .duration_ns = wh_minus(task->end_ns, start_ns),
                                     .stack = wh_stack_by_id(closing, event->stack),
                                     .syscall = wh_suspension_in(closing, event->activity)});
    }
}

/* The edges of a run of samples are rough, so it gets the call at its middle or else the next. */
static void name_syscalls(struct wh_history *history)
{
    WH_EACH_IN (struct wh_example, work, history->strands[WH_STRAND_WORK]) {
        uint64_t at_ns = work->start_ns + work->duration_ns / 2, next_ns = wh_example_end(work);
        const struct wh_example *call =
            wh_history_at(history, WH_STRAND_SYSCALLS, work->actor->id, at_ns, &next_ns)
                ?: wh_history_at(history, WH_STRAND_SYSCALLS, work->actor->id, next_ns, &at_ns);
        if (call && call->stack == work->stack)
            work->syscall = call->syscall;
    }
}

/* A sample stands for the time before it, so the last before a wait must stand for the rest too. */
static void extend_work(struct wh_history *history, uint64_t interval_ns)
{
    WH_EACH_IN (struct wh_example, work, history->strands[WH_STRAND_WORK]) {
        uint64_t end_ns = wh_example_end(work), next_ns = work->actor->end_ns;
        if (!wh_history_at(history, WH_STRAND_WAITS, work->actor->id, end_ns, &next_ns) &&
            !wh_history_at(history, WH_STRAND_GIL_WAITS, work->actor->id, end_ns, &next_ns) &&
            next_ns - end_ns <= interval_ns)
            work->duration_ns += next_ns - end_ns;
    }
}

static void add_kept(struct wh_closing *closing, const GArray *examples)
{
    WH_EACH_IN (const struct wh_kept_example, kept, examples) {
        if (kept->type == WH_EVENT_service)
            continue;
        struct wh_example example = wh_example_of(closing, kept);
        wh_history_add(&closing->process->history, &example);
    }
}

void wh_close_history(struct wh_closing *closing)
{
    struct wh_process *process = closing->process;
    struct wh_history *history = &process->history;
    history->slices = closing->ledger->history.slices;
    history->slices.origin_ns -= (uint64_t)closing->zero_ns;
    add_kept(closing, closing->ledger->history.examples);
    add_kept(closing, closing->ledger->history.aside);
    WH_EACH (const struct wh_resource, resource, process->resources) {
        WH_EACH_IN (const struct wh_example, wait, resource->worst_waits)
            wh_history_add(history, wait);
        WH_EACH_IN (const struct wh_example, hold, resource->worst_holds)
            wh_history_add(history, hold);
    }
    add_open(history, wh_final_moment(process));
    add_open_suspensions(closing);
    wh_history_sort(history);
    name_syscalls(history);
    extend_work(history, 1000000000 / MAX(process->sample_hz, 1));
    for (int strand = WH_STRAND_WAITS; strand <= WH_STRAND_GIL_WAITS; strand++)
        WH_EACH_IN (struct wh_example, wait, history->strands[strand])
            g_ptr_array_add(wait->resource->known_waits, wait);
}
