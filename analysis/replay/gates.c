/* Writes the holds of locks and the loans of pools: known ones where they were, the rest evenly. */
#include "analysis/replay/writing.h"

#include <math.h>

enum {
    LEAST_SAMPLES = 8
};

/* Of the run. A lock that was held and awaited for less cannot come to matter. */
static const double LEAST_SHARE = 0.005;
/* Of a stack's samples. In fewer, the sampler only just missed a release. */
static const double LEAST_SHARE_HELD = 0.1;

/* The gates of one resource: one for each instance that is known. */
struct gates {
    GHashTable *by_instance;
    uint32_t first, awaited; /* those that were waited for come first */
    double effort_share;     /* of a hold, the part in which its holder did not wait itself */
};

struct gating {
    struct wh_writing *writing;
    GHashTable *gates; /* by resource */
    double merged;     /* how many unknown holds of a lock become one */
    GRand *chance;
};

static enum wh_op op_of(const struct wh_resource *resource)
{
    return wh_is_lender(resource) ? wh_borrow_op(resource) : WH_OP_ACQUIRE;
}

static bool is_gate(const struct wh_resource *resource)
{
    const struct wh_usage *total = &resource->total[op_of(resource)];
    bool is_lock = wh_is_plain_lock(resource) && wh_has(resource, WH_IS_HELD) &&
                   !wh_has(resource, WH_HAS_READERS | WH_CROSSES_PROCESSES) &&
                   !resource->waits_only;
    return (is_lock || wh_is_lender(resource)) &&
           wh_share(total->held_ns + total->wait_ns,
                    resource->process->end_ns - resource->process->start_ns) >= LEAST_SHARE;
}

static uint32_t capacity_of(const struct wh_resource *resource)
{
    if (!wh_is_lender(resource))
        return 1;
    if (wh_has_slots(resource) && resource->capacity)
        return resource->capacity;
    double lent = wh_share(resource->total[op_of(resource)].held_ns,
                           resource->process->end_ns - resource->process->start_ns);
    double most =
        MAX((double)resource->queue.max_depth, lent) / (double)MAX(resource->instances, 1);
    return (uint32_t)CLAMP(ceil(most), 1, G_MAXINT);
}

static uint32_t gate_for(struct gating *gating, const struct wh_resource *resource,
                         uint32_t instance)
{
    const struct gates *gates = g_hash_table_lookup(gating->gates, resource);
    GArray *all = gating->writing->script->gates;
    void *key = GUINT_TO_POINTER(resource->instances > 1 ? instance : 0), *index;
    if (g_hash_table_lookup_extended(gates->by_instance, key, NULL, &index))
        return GPOINTER_TO_UINT(index);
    const struct wh_usage *total = &resource->total[op_of(resource)];
    bool lends = wh_is_lender(resource);
    struct wh_gate gate = {resource, capacity_of(resource), lends,
                           MIN(wh_share(total->contentions, total->acquisitions), 1) *
                               (lends ? 1 : gating->merged)};
    g_hash_table_insert(gates->by_instance, key, GUINT_TO_POINTER(all->len));
    return g_array_append_val(all, gate)->len - 1;
}

/* Of several instances, only those that somebody waited for are known to be shared. */
static uint32_t guess_gate(struct gating *gating, const struct wh_resource *resource)
{
    const struct gates *gates = g_hash_table_lookup(gating->gates, resource);
    return gates->first + (uint32_t)g_rand_int_range(gating->chance, 0, (gint32)gates->awaited);
}

static void free_gates(void *gates)
{
    g_hash_table_unref(((struct gates *)gates)->by_instance);
    g_free(gates);
}

/* Of nested holds, the shorter is the inner. */
static void note_held_at(struct wh_writing *writing, const struct wh_stack *stack,
                         const struct wh_resource *resource)
{
    const struct wh_resource *other = g_hash_table_lookup(writing->held_at, stack);
    if (stack &&
        (!other || resource->total[op_of(resource)].held_ns < other->total[op_of(other)].held_ns))
        g_hash_table_insert(writing->held_at, (void *)stack, (void *)resource);
}

static uint64_t add_count(GHashTable *counts, const void *key, uint64_t count)
{
    count += GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key));
    g_hash_table_insert(counts, (void *)key, GSIZE_TO_POINTER(count));
    return count;
}

/* Notes where it is held. Returns the share of the samples in which the holder did not wait. */
static double read_samples(struct wh_writing *writing, const struct wh_resource *resource,
                           GHashTable *all_counts)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    uint64_t all = 0, waiting = 0;
    WH_EACH (const struct wh_tally, sample, wh_samples_for(resource, op_of(resource))) {
        if (sample->op != op_of(resource))
            continue;
        all += sample->count;
        if (wh_is_waiting(sample->state))
            waiting += sample->count;
        else if ((double)add_count(counts, sample->stack, sample->count) >=
                 LEAST_SHARE_HELD * (double)add_count(all_counts, sample->stack, 0))
            note_held_at(writing, sample->stack, resource);
    }
    g_hash_table_remove_all(counts);
    const struct wh_process *process = resource->process;
    WH_EACH_IN (const struct wh_example, hold, process->history.strands[WH_STRAND_HOLDS]) {
        if (hold->resource != resource)
            continue;
        uint64_t count = MAX(wh_scale(hold->duration_ns, process->sample_hz, 1000000000), 1);
        if ((double)add_count(counts, hold->running_stack, count) >=
            LEAST_SHARE_HELD * (double)add_count(all_counts, hold->running_stack, 0))
            note_held_at(writing, hold->running_stack, resource);
    }
    return all >= LEAST_SAMPLES ? 1 - wh_share(waiting, all) : 1;
}

static void add_gates(struct gating *gating, const struct wh_resource *resource,
                      GHashTable *sample_counts)
{
    struct wh_writing *writing = gating->writing;
    struct gates *gates = g_new(struct gates, 1);
    *gates = (struct gates){g_hash_table_new(NULL, NULL), writing->script->gates->len,
                            .effort_share = read_samples(writing, resource, sample_counts)};
    g_hash_table_insert(gating->gates, (void *)resource, gates);
    g_hash_table_add(writing->played[op_of(resource)], (void *)resource);
    if (resource->instances <= 1)
        gate_for(gating, resource, 0);
    WH_EACH (const struct wh_example, wait, resource->known_waits)
        if (wait->op == op_of(resource))
            gate_for(gating, resource, wait->instance);
    gates->awaited = writing->script->gates->len - gates->first;
}

static void cue_hold(struct gating *gating, const struct wh_course *course, uint32_t gate,
                     struct wh_period period, bool is_guessed)
{
    struct wh_step step = {WH_STEP_TAKE, gate,
                           .resource =
                               WH_AT(gating->writing->script->gates, wh_gate, gate)->resource,
                           .at_ns = period.from_ns};
    wh_cue(gating->writing, course, step)->is_guessed = is_guessed;
    step.type = WH_STEP_GIVE;
    step.at_ns = MAX(period.to_ns, period.from_ns);
    wh_cue(gating->writing, course, step)->is_guessed = is_guessed;
}

static void cue_loans(struct gating *gating, const struct wh_course *course,
                      const struct wh_dealings *dealings, const struct gates *gates)
{
    g_autoptr(GArray) known = wh_known_times(course, dealings);
    g_autoptr(GArray) starts = wh_place(course, dealings, known);
    double held_ns = 0;
    WH_EACH_LAP (lap, dealings)
        held_ns += (double)lap->lap.held_ns * gates->effort_share;
    /* The axis still has the waits that are not known. */
    struct wh_period life = WH_LIFE_OF(course->thread);
    held_ns *= (double)wh_axis_length(&course->axis, life.from_ns, life.to_ns) /
               MAX(wh_effort_during(course, life), 1);
    for (guint i = 0; i < starts->len; i++) {
        uint64_t from_ns = g_array_index(starts, uint64_t, i);
        uint64_t next_ns =
            i + 1 < starts->len ? g_array_index(starts, uint64_t, i + 1) : life.to_ns;
        /* What does not fit before the next one goes to those that are left. */
        double length_ns = MIN(held_ns / (starts->len - i),
                               (double)wh_axis_length(&course->axis, from_ns, next_ns));
        held_ns -= length_ns;
        uint64_t to_ns = wh_axis_time(&course->axis, wh_axis_reading(&course->axis, from_ns) +
                                                         (uint64_t)length_ns);
        cue_hold(gating, course, guess_gate(gating, dealings->resource),
                 (struct wh_period){from_ns, to_ns}, true);
    }
}

/* A hold that is not known, before it has its place in a lap. */
struct guess {
    const struct wh_resource *resource;
    double order, effort_ns;
};

static int in_order(const void *a, const void *b)
{
    return WH_COMPARE(((const struct guess *)a)->order, ((const struct guess *)b)->order);
}

static void guess_holds(struct gating *gating, const struct wh_course *course,
                        const struct wh_dealings *dealings, struct wh_period period,
                        GArray *guesses)
{
    double count = 0, held_ns = 0;
    WH_EACH_LAP (lap, dealings) {
        double share = wh_share(wh_overlap(wh_lap_period(&lap->lap), period),
                                lap->lap.to_ns - lap->lap.from_ns);
        count += share * (double)lap->lap.count;
        held_ns += share * (double)lap->lap.held_ns;
    }
    if (count <= 0)
        return;
    for (guint i = wh_first_from(course->holds, period.to_ns), before = 0; i-- > 0 && before < 8;) {
        const struct wh_example *hold = course->holds->pdata[i];
        before += hold->start_ns < period.from_ns;
        if (hold->resource != dealings->resource)
            continue;
        count -= hold->start_ns >= period.from_ns;
        held_ns -= (double)wh_overlap(wh_period_of(hold), period);
    }
    if (count < 0.5 || held_ns <= 0)
        return;
    const struct gates *gates = g_hash_table_lookup(gating->gates, dealings->resource);
    uint64_t holds = (uint64_t)MAX(round(count / gating->merged), 1);
    for (uint64_t i = 0; i < holds; i++) {
        struct guess guess = {dealings->resource, ((double)i + 0.5) / (double)holds,
                              held_ns * gates->effort_share / (double)holds};
        g_array_append_val(guesses, guess);
    }
}

/* One after another, on an axis that stands still in the known holds too. */
static void cue_guesses(struct gating *gating, const struct wh_course *course,
                        const struct wh_axis *unheld, const struct wh_lap *lap, GArray *guesses)
{
    g_array_sort(guesses, in_order);
    double all_ns = 0;
    WH_EACH_IN (const struct guess, guess, guesses)
        all_ns += guess->effort_ns;
    double room_ns = (double)wh_axis_length(unheld, lap->from_ns, lap->to_ns);
    double scale = MIN(
        wh_share(wh_axis_length(&course->axis, lap->from_ns, lap->to_ns), wh_lap_effort_ns(lap)),
        room_ns / MAX(all_ns, 1));
    double gap_ns = MAX(room_ns - all_ns * scale, 0) / guesses->len;
    double reading = (double)wh_axis_reading(unheld, lap->from_ns) + gap_ns / 2;
    WH_EACH_IN (const struct guess, guess, guesses) {
        uint64_t from_ns = MAX(wh_axis_time(unheld, (uint64_t)reading), lap->from_ns);
        reading += guess->effort_ns * scale;
        cue_hold(gating, course, guess_gate(gating, guess->resource),
                 (struct wh_period){from_ns, wh_axis_time(unheld, (uint64_t)reading)}, true);
        reading += gap_ns;
    }
}

static void cue_course(struct gating *gating, const struct wh_course *course)
{
    g_auto(wh_axis) unheld = {0};
    wh_axis_add_stops(&unheld, &course->axis);
    WH_EACH (const struct wh_example, hold, course->holds) {
        if (!g_hash_table_contains(gating->gates, hold->resource) || wh_is_lender(hold->resource))
            continue;
        cue_hold(gating, course, gate_for(gating, hold->resource, hold->instance),
                 wh_period_of(hold), false);
        wh_axis_add_stop(&unheld, wh_period_of(hold));
    }
    wh_axis_finish(&unheld);

    g_autoptr(GPtrArray) locks = g_ptr_array_new();
    WH_EACH_IN (struct wh_dealings, dealings, course->dealings) {
        const struct gates *gates = g_hash_table_lookup(gating->gates, dealings->resource);
        if (!gates || !gates->awaited || dealings->op != op_of(dealings->resource))
            continue;
        if (wh_is_lender(dealings->resource))
            cue_loans(gating, course, dealings, gates);
        else
            g_ptr_array_add(locks, dealings);
    }
    WH_EACH_LAP (own, &course->own) {
        g_autoptr(GArray) guesses = WH_ARRAY_OF(struct guess);
        WH_EACH (const struct wh_dealings, dealings, locks)
            guess_holds(gating, course, dealings, wh_lap_period(&own->lap), guesses);
        if (guesses->len)
            cue_guesses(gating, course, &unheld, &own->lap, guesses);
    }
}

void wh_write_gates(struct wh_writing *writing)
{
    const struct wh_process *process = writing->courses->process;
    g_autoptr(GHashTable) gates = g_hash_table_new_full(NULL, NULL, NULL, free_gates);
    g_autoptr(GHashTable) sample_counts = g_hash_table_new(NULL, NULL);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    WH_EACH (const struct wh_tally, sample, process->samples)
        if (!wh_is_waiting(sample->state))
            add_count(sample_counts, sample->stack, sample->count);
    double holds = 0;
    WH_EACH (const struct wh_resource, resource, process->resources)
        if (is_gate(resource) && !wh_is_lender(resource))
            holds += (double)resource->total[WH_OP_ACQUIRE].acquisitions;
    struct gating gating = {writing, gates, MAX(16 * holds / (double)writing->most_steps, 1),
                            chance};
    WH_EACH (const struct wh_resource, resource, process->resources)
        if (is_gate(resource))
            add_gates(&gating, resource, sample_counts);
    WH_EACH (const struct wh_course, course, writing->courses->all)
        cue_course(&gating, course);
}
