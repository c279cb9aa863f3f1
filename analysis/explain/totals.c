#include "analysis/explain/totals.h"

#include "analysis/explain/walk.h"
#include "analysis/model/each.h"

/* What is due to one holder or waker. */
struct due {
    uint64_t time_ns, sampled_ns;
    struct wh_explanation *walked;
};

static void free_due(void *due)
{
    wh_explanation_free(((struct due *)due)->walked);
    g_free(due);
}

static struct due *due_to(GHashTable *dues, const struct wh_actor *actor)
{
    struct due *due = g_hash_table_lookup(dues, actor);
    if (!due) {
        due = g_memdup2(&(struct due){.walked = wh_explanation_new()}, sizeof *due);
        g_hash_table_insert(dues, (void *)actor, due);
    }
    return due;
}

static uint64_t grain_for(const struct wh_resource *resource, uint64_t time_ns)
{
    return wh_scale(time_ns, WH_SLICE_NS, resource->process->history.slices.period_ns) /
               WH_MOST_INSTANTS +
           1;
}

/* Only within the slices is the history whole. */
static void walk(struct wh_explanation *explanation, const struct wh_actor *actor, uint64_t from_ns,
                 uint64_t to_ns, uint64_t grain_ns)
{
    struct wh_slices slices = actor->thread->process->history.slices;
    to_ns = MIN(to_ns, actor->thread->process->end_ns);
    if (slices.period_ns == WH_SLICE_NS) {
        wh_explain(explanation, actor, from_ns, to_ns, grain_ns);
        return;
    }
    for (uint64_t at_ns = wh_next_in_slice(slices, from_ns); at_ns < to_ns;
         at_ns = wh_next_in_slice(slices, wh_slice_end(slices, at_ns)))
        wh_explain(explanation, actor, at_ns, MIN(to_ns, wh_slice_end(slices, at_ns)), grain_ns);
}

/* A chain that only the tallies vouch for. */
static void add_unwalked(struct wh_explanation *explanation, struct wh_link waiter,
                         struct wh_link next, enum wh_outcome outcome, uint64_t time_ns)
{
    union wh_draft draft = {.part = {.outcome = outcome, .length = next.actor ? 2 : 1}};
    draft.part.links[0] = waiter;
    draft.part.links[1] = next;
    wh_explanation_add(explanation, &draft.part, time_ns);
}

static void walk_to_holders(GHashTable *dues, const struct wh_resource *resource, enum wh_op op)
{
    g_autoptr(wh_explanation) all = wh_explanation_new();
    uint64_t grain_ns = grain_for(resource, resource->total[op].wait_ns);
    WH_EACH (const struct wh_example, wait, resource->known_waits)
        if (wait->op == op)
            walk(all, wait->actor, wait->start_ns, wh_example_end(wait), grain_ns);
    WH_EACH (const struct wh_part, part, all->parts)
        if (part->length > 1 && wh_is_within(part->links[0].resource, resource))
            wh_explanation_add(due_to(dues, part->links[1].actor)->walked, part, part->time_ns);
}

/* Resources are in order of their waits. */
static const struct wh_resource *busiest_gil(const struct wh_process *process)
{
    WH_EACH (const struct wh_resource, resource, process->resources)
        if (resource->category == WH_CATEGORY_GIL)
            return resource;
    return NULL;
}

static void add_sample(struct wh_explanation *explanation, const struct wh_tally *sample,
                       const struct due *due, uint64_t time_ns)
{
    const struct wh_resource *gil =
        sample->state == WH_GIL_WAIT ? busiest_gil(sample->actor->thread->process) : NULL;
    struct wh_link holder = {sample->actor, sample->state == WH_GIL_WAIT ? gil : sample->waits_for,
                             .stack = sample->stack};
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    WH_EACH (struct wh_part, part, due->walked->parts)
        if (holder.resource && part->links[1].resource == holder.resource)
            g_ptr_array_add(alike, part);
    if (!wh_explanation_share(explanation, alike, time_ns))
        add_unwalked(explanation, (struct wh_link){.resource = sample->resource}, holder,
                     holder.resource                ? WH_GAP_NO_WAKER
                     : wh_is_waiting(sample->state) ? WH_GAP_UNSEEN
                     : sample->state == WH_BLOCKED  ? WH_WAS_BLOCKED
                                                    : WH_RAN,
                     time_ns);
}

void wh_explain_by_holders(struct wh_explanation *explanation, const struct wh_resource *resource,
                           enum wh_op op, uint64_t time_ns)
{
    g_autoptr(GHashTable) dues = g_hash_table_new_full(NULL, NULL, NULL, free_due);
    uint64_t all_ns = 0, before_ns = explanation->time_ns;
    bool is_blamed = op == WH_OP_ACQUIRE && resource->blames->len;
    WH_EACH (const struct wh_tally, blame, resource->blames)
        due_to(dues, blame->actor)->time_ns += blame->time_ns;
    WH_EACH (const struct wh_tally, sample, wh_samples_for(resource, op)) {
        if (sample->op == op) {
            due_to(dues, sample->actor)->sampled_ns += sample->time_ns;
            all_ns += sample->time_ns;
        }
    }
    walk_to_holders(dues, resource, op);

    uint64_t waited_ns = resource->total[op].wait_ns;
    WH_EACH (const struct wh_tally, sample, wh_samples_for(resource, op)) {
        const struct due *due = due_to(dues, sample->actor);
        uint64_t due_ns = is_blamed ? wh_scale(time_ns, due->time_ns, waited_ns) : time_ns;
        if (sample->op == op)
            add_sample(explanation, sample, due,
                       wh_scale(due_ns, sample->time_ns, is_blamed ? due->sampled_ns : all_ns));
    }
    struct wh_link waiter = {.resource = resource};
    WH_EACH (const struct wh_tally, blame, resource->blames)
        if (is_blamed && !due_to(dues, blame->actor)->sampled_ns)
            add_unwalked(explanation, waiter, (struct wh_link){blame->actor, .stack = blame->stack},
                         WH_GAP_UNSEEN, wh_scale(time_ns, blame->time_ns, waited_ns));
    add_unwalked(explanation, waiter, (struct wh_link){0}, WH_GAP_NO_WAKER,
                 wh_minus(time_ns, explanation->time_ns - before_ns));
}

static void add_open_waits(struct wh_explanation *explanation, const struct wh_resource *resource,
                           enum wh_op op, const struct wh_stack *line)
{
    const struct wh_moment *last = wh_final_moment(resource->process);
    g_autoptr(wh_explanation) walked = wh_explanation_new();
    uint64_t time_ns = 0, grain_ns = grain_for(resource, resource->total[op].wait_ns);
    WH_EACH_IN (const struct wh_open, wait, last->waits) {
        if (wait->resource != resource || wait->op != op || !wh_same_line(wait->stack, line))
            continue;
        uint64_t from_ns = MAX(wait->start_ns, resource->process->start_ns);
        walk(walked, wait->actor, from_ns, last->at_ns, grain_ns);
        time_ns += wh_minus(last->at_ns, from_ns);
    }
    if (!wh_explanation_share(explanation, walked->parts, time_ns))
        add_unwalked(explanation, (struct wh_link){.resource = resource, line}, (struct wh_link){0},
                     WH_GAP_NO_WAKER, time_ns);
}

void wh_explain_by_wakers(struct wh_explanation *explanation, const struct wh_resource *resource,
                          enum wh_op op, const struct wh_stack *line)
{
    g_autoptr(GHashTable) dues = g_hash_table_new_full(NULL, NULL, NULL, free_due);
    g_autoptr(GPtrArray) wakers = g_ptr_array_new();
    struct wh_link waiter = {.resource = resource, line};
    uint64_t all_ns = 0;
    WH_EACH (const struct wh_tally, hand_off, resource->hand_offs) {
        if (hand_off->op != op || !wh_same_line(hand_off->waiter_stack, line))
            continue;
        if (!hand_off->actor) {
            add_unwalked(explanation, waiter, (struct wh_link){0},
                         hand_off->gave_up ? WH_GAVE_UP : WH_GAP_NO_WAKER, hand_off->time_ns);
            continue;
        }
        if (!g_hash_table_contains(dues, hand_off->actor))
            g_ptr_array_add(wakers, hand_off->actor);
        due_to(dues, hand_off->actor)->time_ns += hand_off->time_ns;
        all_ns += hand_off->time_ns;
    }
    WH_EACH (const struct wh_example, wait, resource->known_waits) {
        const struct due *due = g_hash_table_lookup(dues, wait->waker);
        if (due && wait->op == op && wh_same_line(wait->stack, line))
            walk(due->walked, wait->actor, wait->start_ns, wh_example_end(wait),
                 grain_for(resource, all_ns));
    }
    WH_EACH (const struct wh_actor, waker, wakers) {
        const struct due *due = due_to(dues, waker);
        if (!wh_explanation_share(explanation, due->walked->parts, due->time_ns))
            add_unwalked(explanation, waiter, (struct wh_link){.actor = waker}, WH_GAP_UNSEEN,
                         due->time_ns);
    }
    add_open_waits(explanation, resource, op, line);
}
