#include "analysis/findings/parties.h"

enum {
    MOST_LISTED = 256,
    /* A victim that takes the lock in its turn is blamed a little, and must not be named. */
    CULPRIT_ONE_IN = 5,
    VICTIM_ONE_IN = 20,
};

/* Of lines that weigh nearly the same the earliest is shown, so that two runs read alike. */
static const double NEAR_TIE = 0.8;

struct wh_times *wh_times_new(void)
{
    struct wh_times *times = g_new0(struct wh_times, 1);
    times->entries = g_array_new(false, false, sizeof(struct wh_party));
    times->positions = g_hash_table_new(NULL, NULL);
    return times;
}

void wh_times_free(struct wh_times *times)
{
    g_array_unref(times->entries);
    g_hash_table_unref(times->positions);
    g_free(times);
}

static struct wh_party *entry_of(const struct wh_times *times, const struct wh_thread *thread)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(times->positions, thread));
    return position ? &g_array_index(times->entries, struct wh_party, position - 1) : NULL;
}

void wh_times_add(struct wh_times *times, const struct wh_thread *thread, uint64_t time_ns)
{
    times->total_ns += time_ns;
    if (!thread || !time_ns)
        return;
    struct wh_party *entry = entry_of(times, thread);
    if (entry) {
        entry->time_ns += time_ns;
        return;
    }
    struct wh_party first = {.thread = thread, .time_ns = time_ns};
    g_array_append_val(times->entries, first);
    g_hash_table_insert(times->positions, (void *)thread, GUINT_TO_POINTER(times->entries->len));
}

uint64_t wh_times_get(const struct wh_times *times, const struct wh_thread *thread)
{
    const struct wh_party *entry = entry_of(times, thread);
    return entry ? entry->time_ns : 0;
}

uint64_t wh_times_most(const struct wh_times *times)
{
    uint64_t most_ns = 0;
    WH_EACH_IN (const struct wh_party, entry, times->entries)
        most_ns = MAX(most_ns, entry->time_ns);
    return most_ns;
}

struct wh_times *wh_wait_times(const struct wh_resource *resource, enum wh_op op)
{
    struct wh_times *times = wh_times_new();
    WH_EACH (const struct wh_usage, usage, resource->usages) {
        if (usage->op == op)
            wh_times_add(times, usage->thread, usage->wait_ns);
    }
    return times;
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    const struct wh_party *a = left, *b = right;
    return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

void wh_cut_parties(struct wh_parties *parties)
{
    if (parties->list->len > MOST_LISTED) {
        parties->omitted += parties->list->len - MOST_LISTED;
        g_array_set_size(parties->list, MOST_LISTED);
    }
}

void wh_rank_parties(struct wh_parties *parties)
{
    g_array_sort(parties->list, worst_first);
    wh_cut_parties(parties);
}

static void choose(struct wh_parties *parties, const struct wh_times *times, unsigned one_in)
{
    uint64_t least_ns = wh_times_most(times) / one_in;
    WH_EACH_IN (const struct wh_party, entry, times->entries)
        if (entry->time_ns >= least_ns)
            g_array_append_vals(parties->list, entry, 1);
    wh_rank_parties(parties);
}

void wh_choose_culprits(struct wh_finding *finding, const struct wh_times *times)
{
    choose(&finding->culprits, times, CULPRIT_ONE_IN);
}

void wh_choose_victims(struct wh_finding *finding, const struct wh_times *times)
{
    choose(&finding->victims, times, VICTIM_ONE_IN);
}

static bool is_in(unsigned set, unsigned value)
{
    return !set || (value < 32 && (set & WH_BIT(value)));
}

GPtrArray *wh_select(const GPtrArray *tallies, struct wh_match match)
{
    GPtrArray *selected = g_ptr_array_new();
    WH_EACH (struct wh_tally, tally, tallies) {
        if (is_in(match.ops, tally->op) && is_in(match.causes, tally->cause) &&
            is_in(match.states, tally->state))
            g_ptr_array_add(selected, tally);
    }
    return selected;
}

guint wh_line_hash(gconstpointer frame)
{
    const struct wh_stack *at = frame;
    return at ? g_direct_hash(at->function) * 31 + at->line : 0;
}

gboolean wh_line_equal(gconstpointer frame, gconstpointer other)
{
    const struct wh_stack *a = frame, *b = other;
    return a == b || (a && b && a->function == b->function && a->line == b->line);
}

struct line {
    const struct wh_stack *frame;
    const struct wh_tally *heaviest;
    uint64_t time_ns;
};

/* Weighs lines and not stacks, since recursion and callers spread one line over many stacks. */
static const struct wh_stack *heaviest_stack(const GPtrArray *tallies)
{
    g_autoptr(GHashTable) by_frame = g_hash_table_new(wh_line_hash, wh_line_equal);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    const struct line *worst = NULL;
    WH_EACH (const struct wh_tally, tally, tallies) {
        const struct wh_stack *frame = wh_stack_user_frame(tally->stack);
        struct line *line = g_hash_table_lookup(by_frame, frame);
        if (!line) {
            line = g_memdup2(&(struct line){.frame = frame, .heaviest = tally}, sizeof *line);
            g_hash_table_insert(by_frame, (void *)frame, line);
            g_ptr_array_add(lines, line);
        }
        line->time_ns += tally->time_ns;
        if (tally->time_ns > line->heaviest->time_ns)
            line->heaviest = tally;
        if (!worst || line->time_ns > worst->time_ns)
            worst = line;
    }
    if (!worst)
        return NULL;

    const struct line *shown = worst;
    WH_EACH (const struct line, line, lines) {
        if (line->frame->function == worst->frame->function &&
            line->frame->line < shown->frame->line &&
            (double)line->time_ns >= NEAR_TIE * (double)worst->time_ns)
            shown = line;
    }
    return shown->heaviest->stack;
}

/* Maps each party's thread to its tallies that have a stack. */
static GHashTable *group(const struct wh_parties *parties, const GPtrArray *tallies)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < parties->list->len; i++)
        g_hash_table_insert(groups, (void *)wh_party_at(parties, i)->thread, g_ptr_array_new());
    WH_EACH (struct wh_tally, tally, tallies) {
        GPtrArray *own = g_hash_table_lookup(groups, tally->thread);
        if (own && tally->stack)
            g_ptr_array_add(own, tally);
    }
    return groups;
}

void wh_locate(struct wh_parties *parties, const GPtrArray *tallies)
{
    g_autoptr(GHashTable) groups = group(parties, tallies);
    for (guint i = 0; i < parties->list->len; i++) {
        struct wh_party *party = wh_party_at(parties, i);
        if (!party->stack)
            party->stack = heaviest_stack(g_hash_table_lookup(groups, party->thread));
    }
}

void wh_locate_acquisitions(struct wh_parties *parties, const GPtrArray *tallies)
{
    g_autoptr(GHashTable) groups = group(parties, tallies);
    for (guint i = 0; i < parties->list->len; i++) {
        struct wh_party *party = wh_party_at(parties, i);
        party->acquired_stack = heaviest_stack(g_hash_table_lookup(groups, party->thread));
        if (!party->stack)
            party->stack = party->acquired_stack;
    }
}
