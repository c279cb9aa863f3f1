/* The board's locks and queues. */
#include "analysis/findings/rule.h"
#include "analysis/live/figures.h"
#include "analysis/live/rows.h"

enum {
    MOST_OPEN_STACKS = 8
};

/* Whoever made others wait longest. */
static const struct wh_actor *worst_holder(const struct wh_resource *resource, enum wh_op op)
{
    g_autoptr(wh_times) holders = wh_times_new();
    bool is_blamed = op == WH_OP_ACQUIRE && resource->blames->len;
    WH_EACH (const struct wh_tally, tally,
             is_blamed ? resource->blames : wh_samples_for(resource, op)) {
        if (tally->actor && (is_blamed || tally->op == op))
            wh_times_add(holders, tally->actor, tally->time_ns);
    }
    uint64_t most_ns = wh_times_most(holders);
    WH_EACH_IN (const struct wh_party, holder, holders->parties) {
        if (holder->time_ns == most_ns)
            return holder->actor;
    }
    return NULL;
}

static const struct wh_stack *heaviest_stack_of(const GPtrArray *tallies,
                                                const struct wh_actor *actor)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    WH_EACH (struct wh_tally, tally, tallies) {
        if (tally->actor == actor)
            g_ptr_array_add(own, tally);
    }
    return wh_heaviest_stack(own);
}

/* The worst, and where it spent its holds. If nobody waited, whoever has it now. */
static struct wh_party holder_of(const struct wh_resource *resource, enum wh_op op)
{
    struct wh_party holder = {.actor = worst_holder(resource, op)};
    if (holder.actor)
        holder.stack = heaviest_stack_of(wh_samples_for(resource, op), holder.actor)
                           ?: heaviest_stack_of(resource->blames, holder.actor);
    WH_EACH_IN (const struct wh_open, hold, wh_final_moment(resource->process)->holds) {
        if (hold->resource == resource && !holder.stack &&
            (!holder.actor || hold->actor == holder.actor))
            holder = (struct wh_party){hold->actor, .stack = hold->running_stack ?: hold->stack};
    }
    return holder;
}

static void add_open_stacks(struct wh_board_section *section, const struct wh_resource *resource,
                            const GArray *opens, const char *verb)
{
    guint count = 0;
    WH_EACH_IN (const struct wh_open, open, opens) {
        if (open->resource == resource && count++ < MOST_OPEN_STACKS)
            wh_detail_stack(section, open->stack, "%s %s, for %s so far:", open->actor->name, verb,
                            wh_duration(open->duration_ns).text);
    }
    if (count > MOST_OPEN_STACKS)
        wh_detail(section, WH_STYLE_BOLD, "And %u more.", count - MOST_OPEN_STACKS);
}

static void add_details(struct wh_board_section *section, const struct wh_resource *resource,
                        struct wh_party holder)
{
    wh_detail(section, WH_STYLE_BOLD, "%s, a %s of process %u", resource->label,
              *resource->type ? resource->type : wh_kind_name(resource->kind),
              resource->process->pid);
    if (holder.actor)
        wh_detail_stack(section, holder.stack, "Where %s was while it had it:", holder.actor->name);
    const struct wh_moment *now = wh_final_moment(resource->process);
    add_open_stacks(section, resource, now->holds, "took it here and has kept it");
    add_open_stacks(section, resource, now->waits, "waits here");
    if (resource->site)
        wh_detail_stack(section, resource->site,
                        resource->adopted ? "It was first seen at:" : "It was made at:");
}

static void begin_row(struct wh_board_section *section, const struct wh_resource *resource,
                      enum wh_style style)
{
    g_autofree char *site = wh_frame_place(resource->site_frame);
    g_autofree char *name = g_strconcat(resource->label, " ", site, NULL);
    wh_row_begin(section, resource->process, name, style);
    wh_cell_text(section, resource->label);
}

static void end_row_with_holder(struct wh_board_section *section,
                                const struct wh_resource *resource, enum wh_op op)
{
    struct wh_party holder = holder_of(resource, op);
    wh_cell_text(section, holder.actor ? holder.actor->name : "");
    wh_cells_of_stack(section, holder.stack);
    if (section->with_details)
        add_details(section, resource, holder);
}

static enum wh_style style_of(const struct wh_report *report, const struct wh_resource *resource)
{
    WH_EACH (const struct wh_finding, finding, report->findings) {
        if (finding->resource == resource)
            return WH_STYLE_WARNING;
    }
    return WH_STYLE_PLAIN;
}

static void add_lock(struct wh_board_section *section, const struct wh_resource *lock)
{
    enum wh_op op = wh_lock_op(lock);
    const struct wh_usage *total = &lock->total[op];
    begin_row(section, lock, style_of(section->report, lock));
    wh_cell_duration(section, total->wait_ns);
    wh_cell_count(section, wh_count_waiters(lock, op));
    if (op == wh_take_op(lock))
        wh_cell_duration(section, lock->histograms[WH_MEASURE_WAIT].longest_ns);
    else
        wh_cell_unknown(section);
    if (!wh_has_hold_time(lock))
        wh_cell_unknown(section);
    else
        wh_cell_duration(section, wh_is_gil(lock) && lock->process->gils == 1
                                      ? lock->process->time_ns[WH_GIL_HELD]
                                      : total->held_ns);
    end_row_with_holder(section, lock, op);
}

json_t *wh_locks_section(struct wh_board_section *section)
{
    static const struct wh_board_column columns[] = {
        {"Locks", true, 9}, {"waited", false, 7}, {"waiters", false, 5}, {"longest", false, 2},
        {"held", false, 3}, {"holder", true, 6},  {"at", true, 8},       {"in", true, 1},
    };
    wh_section_begin(section, columns, G_N_ELEMENTS(columns), 1);
    WH_EACH (const struct wh_resource, resource, section->report->recording->resources) {
        const struct wh_usage *total = &resource->total[wh_lock_op(resource)];
        if (wh_counts_as_lock(resource) && (total->wait_ns || total->held_ns))
            add_lock(section, resource);
    }
    return wh_section_end(section);
}

static void add_queue(struct wh_board_section *section, const struct wh_resource *queue)
{
    begin_row(section, queue, style_of(section->report, queue));
    const struct wh_queue_totals *totals = &queue->queue;
    if (wh_has_depth(queue))
        wh_cell_count(section, totals->depth);
    else
        wh_cell_unknown(section);
    /* If nothing was put or got, what is there has sat throughout. */
    if (queue->waits_only)
        wh_cell_unknown(section);
    else
        wh_cell_duration(section, totals->mean_stay_ns ?: totals->stay_ns / MAX(totals->depth, 1));
    for (int i = 0; i < 2; i++) {
        if (queue->waits_only)
            wh_cell_unknown(section);
        else
            wh_cell_count(section, queue->total[i ? WH_OP_GET : WH_OP_PUT].acquisitions);
    }
    wh_cell_count(section, wh_count_busy_workers(queue));
    wh_cell_count(section, wh_count_waiters(queue, WH_OP_GET));
    end_row_with_holder(section, queue, wh_has(queue, WH_HAS_WORKERS) ? WH_OP_PUT : WH_OP_START);
}

json_t *wh_queues_section(struct wh_board_section *section)
{
    static const struct wh_board_column columns[] = {
        {"Queues", true, 9}, {"depth", false, 8}, {"items sat", false, 5}, {"put", false, 2},
        {"got", false, 2},   {"busy", false, 6},  {"idle", false, 4},      {"worker", true, 3},
        {"at", true, 7},     {"in", true, 1},
    };
    wh_section_begin(section, columns, G_N_ELEMENTS(columns), 1);
    WH_EACH (const struct wh_resource, resource, section->report->recording->resources) {
        if (wh_counts_as_queue(resource) && !wh_counts_as_lock(resource))
            add_queue(section, resource);
    }
    return wh_section_end(section);
}
