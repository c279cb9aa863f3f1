/*
 * Idle workers often take turns to wait for the next client: one listens with a lock held, and the
 * others wait for that lock only to do the same. They wait for work, and nobody holds them up.
 */
#include "analysis/findings/rule.h"

static const double MOSTLY = 0.5;
static const double MOST_MISMATCH = 0.4;

/* The one line at which a lock is taken, as text, which compares across processes. */
struct entrance {
    char *line;
    uint64_t elsewhere_ns;
};

static char *line_of(const struct wh_stack *stack)
{
    return wh_frame_describe(wh_stack_user_frame(stack));
}

static void note_entry(struct entrance *entrance, const struct wh_stack *stack, uint64_t time_ns)
{
    if (!stack)
        return;
    g_autofree char *line = line_of(stack);
    if (!entrance->line)
        entrance->line = g_steal_pointer(&line);
    else if (!g_str_equal(line, entrance->line))
        entrance->elsewhere_ns += time_ns;
}

static void note_entries(struct entrance *entrance, const struct wh_resource *lock)
{
    WH_EACH (const struct wh_tally, wait, lock->waits)
        note_entry(entrance, wait->stack, wait->time_ns);
    WH_EACH (const struct wh_tally, blame, lock->blames)
        note_entry(entrance, blame->stack, blame->time_ns);
    const struct wh_moment *last = wh_final_moment(lock->process);
    const GArray *opens[] = {last->waits, last->holds};
    for (size_t i = 0; i < G_N_ELEMENTS(opens); i++)
        WH_EACH_IN (const struct wh_open, open, opens[i])
            if (open->resource == lock)
                note_entry(entrance, open->stack, open->duration_ns);
}

/* The tracer does not identify brief calls, so those that it did identify stand for all. */
static bool listens_at(const struct wh_process *process, const struct wh_stack *stack)
{
    uint64_t known_ns = 0, listening_ns = 0;
    WH_EACH_IN (const struct wh_syscall_tally, call, process->syscall_tallies) {
        enum wh_subject subject = call->syscall->subject;
        if (call->stack == stack && subject != WH_ON_NOTHING && subject != WH_ON_FUTEX) {
            known_ns += call->time_ns;
            listening_ns += subject == WH_ON_LISTENER ? call->time_ns : 0;
        }
    }
    return wh_share(listening_ns, known_ns) > MOSTLY;
}

static bool was_sampled_listening(const struct wh_resource *lock)
{
    struct wh_conduct conduct = wh_conduct_of(lock->blame_samples);
    return conduct.share[WH_DOING_IO] + conduct.share[WH_DOING_WAIT] > MOSTLY &&
           listens_at(lock->process, conduct.stack);
}

/* How far each user's time with the lock is from its time at the places where it listens. */
static uint64_t mismatch_of(const struct wh_resource *lock)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_syscall_tally, call, lock->process->syscall_tallies)
        if (call->syscall->subject == WH_ON_LISTENER)
            g_hash_table_add(places, (void *)call->stack);
    g_autoptr(wh_times) listening = wh_times_new();
    WH_EACH (const struct wh_tally, sample, lock->process->samples)
        if (sample->state != WH_LOCK_WAIT && g_hash_table_contains(places, sample->stack))
            wh_times_add(listening, sample->actor, sample->time_ns);
    uint64_t mismatch_ns = 0;
    WH_EACH (const struct wh_usage, usage, lock->usages) {
        /* A thread that waits with the GIL is sampled as holding that. */
        uint64_t time_ns =
            wh_minus(wh_times_get(listening, usage->actor),
                     wh_minus(usage->wait_ns, usage->actor->thread->time_ns[WH_LOCK_WAIT]));
        mismatch_ns += MAX(time_ns, usage->held_ns) - MIN(time_ns, usage->held_ns);
    }
    return mismatch_ns;
}

/* What may be the same lock, seen from any process. */
static GPtrArray *find_namesakes(const struct wh_resource *lock)
{
    GPtrArray *namesakes = g_ptr_array_new();
    WH_EACH (const struct wh_process, process, lock->process->recording->processes)
        WH_EACH (struct wh_resource, other, process->resources)
            if (other->kind == lock->kind && g_str_equal(other->label, lock->label))
                g_ptr_array_add(namesakes, other);
    return namesakes;
}

bool wh_is_turn_to_listen(const struct wh_resource *lock, bool holders_are_known)
{
    struct entrance entrance = {0};
    note_entries(&entrance, lock);
    bool listens = was_sampled_listening(lock);
    /* A holder is not sampled for a waiter in another process, so the totals must tell. */
    if (!holders_are_known) {
        uint64_t held_ns = 0, mismatch_ns = 0;
        g_autoptr(GPtrArray) namesakes = find_namesakes(lock);
        WH_EACH (const struct wh_resource, namesake, namesakes) {
            if (namesake != lock)
                note_entries(&entrance, namesake);
            held_ns += namesake->total[WH_OP_ACQUIRE].held_ns;
            mismatch_ns += mismatch_of(namesake);
        }
        listens |= (double)mismatch_ns < MOST_MISMATCH * (double)held_ns;
    }
    g_free(entrance.line);
    return listens && entrance.elsewhere_ns < WH_LEAST_NS;
}
