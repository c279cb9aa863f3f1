/* Chooses the line to show for each party. */
#include "analysis/findings/parties.h"

/* Of lines that weigh nearly the same the earliest is shown, so that two runs read alike. */
static const double NEAR_TIE = 0.8;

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

struct line {
    const struct wh_stack *frame;
    const struct wh_tally *heaviest;
    uint64_t time_ns;
};

/* Weighs lines and not stacks, since recursion and callers spread one line over many stacks. */
const struct wh_stack *wh_heaviest_stack(const GPtrArray *tallies)
{
    g_autoptr(GHashTable) by_frame = g_hash_table_new(wh_line_hash, wh_line_equal);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    const struct line *worst = NULL;
    WH_EACH (const struct wh_tally, tally, tallies) {
        const struct wh_stack *frame = wh_stack_user_frame(tally->stack);
        if (!frame)
            continue;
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

/* Maps each party's actor to its tallies that have a stack. */
static GHashTable *group(const struct wh_parties *parties, const GPtrArray *tallies)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    WH_EACH_IN (const struct wh_party, party, parties->list)
        g_hash_table_insert(groups, (void *)party->actor, g_ptr_array_new());
    WH_EACH (struct wh_tally, tally, tallies) {
        GPtrArray *own = g_hash_table_lookup(groups, tally->actor);
        if (own && tally->stack)
            g_ptr_array_add(own, tally);
    }
    return groups;
}

void wh_locate(struct wh_parties *parties, const GPtrArray *tallies)
{
    g_autoptr(GHashTable) groups = group(parties, tallies);
    WH_EACH_IN (struct wh_party, party, parties->list) {
        if (!party->stack)
            party->stack = wh_heaviest_stack(g_hash_table_lookup(groups, party->actor));
    }
}

void wh_locate_acquisitions(struct wh_parties *parties, const GPtrArray *tallies)
{
    g_autoptr(GHashTable) groups = group(parties, tallies);
    WH_EACH_IN (struct wh_party, party, parties->list) {
        party->acquired_stack = wh_heaviest_stack(g_hash_table_lookup(groups, party->actor));
        if (!party->stack)
            party->stack = party->acquired_stack;
    }
}
