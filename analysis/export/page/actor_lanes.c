/* The lanes of a process's threads and tasks, and their holds. */
#include "analysis/export/page/page.h"

#include "analysis/picture/holders.h"

enum {
    MOST_HOLDERS = 6,
    PER_MILLE = 1000,
};

/* Its process, and its place in that one's holds. */
static void add_hold_address(struct wh_page *page, json_t *row, const struct wh_bar *hold)
{
    if (!hold) {
        WH_EXTEND(row, -1, -1);
        return;
    }
    guint process = hold->example.resource->process->index;
    const struct wh_timeline *timeline = page->timelines->pdata[process];
    WH_EXTEND(row, process, hold - &g_array_index(timeline->holds, struct wh_bar, 0));
}

static void add_holders(struct wh_page *page, json_t *row, struct wh_holders *holders,
                        const struct wh_example *wait)
{
    g_autoptr(GArray) list = wh_holders_of(holders, wait);
    const struct wh_holder *all = (const void *)list->data;
    uint64_t trifle_ns = wait->duration_ns / (PER_MILLE / 5), others_ns = 0;
    guint listed = 0;
    while (listed < MIN(list->len, MOST_HOLDERS) && all[listed].time_ns > trifle_ns)
        listed++;
    for (guint i = listed; i < list->len; i++)
        others_ns += all[i].time_ns;
    WH_EXTEND(row, list->len - listed, wh_scale(PER_MILLE, others_ns, wait->duration_ns));
    for (guint i = 0; i < listed; i++) {
        WH_EXTEND(row, wh_page_actor(page, all[i].actor),
                  wh_scale(PER_MILLE, all[i].time_ns, wait->duration_ns),
                  all[i].estimated_ns > trifle_ns);
        add_hold_address(page, row, all[i].longest);
    }
}

static void add_fields(struct wh_page *page, json_t *row, struct wh_holders *holders,
                       const struct wh_bar *bar)
{
    const struct wh_example *example = &bar->example;
    switch (example->type) {
    case WH_EXAMPLE_WAIT:
        WH_EXTEND(row, wh_page_resource(page, example->resource),
                  wh_page_stack(page, example->stack), example->state, example->op,
                  example->gave_up, wh_page_actor(page, example->waker),
                  wh_page_stack(page, example->waker_stack),
                  example->waker ? wh_woken_at(example) - example->start_ns : 0);
        add_holders(page, row, holders, example);
        break;
    case WH_EXAMPLE_HOLD: {
        const struct wh_kept_waiting *kept = wh_kept_waiting_by(holders, bar);
        /* What a process charges for a shared lock is only what it saw of the waits. */
        WH_EXTEND(row, wh_page_resource(page, example->resource),
                  wh_page_stack(page, example->stack), wh_page_actor(page, example->actor),
                  wh_page_stack(page, example->running_stack),
                  example->resource->whole ? 0 : example->caused_ns,
                  wh_page_actor(page, kept ? kept->actor : NULL), kept ? kept->time_ns : 0);
        break;
    }
    case WH_EXAMPLE_GC:
        WH_EXTEND(row, wh_page_stack(page, example->stack), example->generation);
        break;
    case WH_EXAMPLE_STRETCH:
        WH_EXTEND(row, example->state, wh_page_sampled_stack(page, example->stack));
        break;
    }
}

static json_t *bars_json(struct wh_page *page, struct wh_holders *holders, const GArray *bars)
{
    struct wh_page_periods rows = {.list = json_array()};
    WH_EACH_IN (const struct wh_bar, bar, bars) {
        json_t *row = wh_page_add_period(&rows, bar->example.start_ns,
                                         wh_example_end(&bar->example), bar->unfinished);
        add_fields(page, row, holders, bar);
    }
    return rows.list;
}

json_t *wh_page_mixes(struct wh_page *page, const GArray *mixes)
{
    struct wh_page_periods rows = {.list = json_array()};
    WH_EACH_IN (const struct wh_mix, mix, mixes) {
        json_t *row = wh_page_add_period(&rows, mix->start_ns, mix->end_ns, false);
        WH_EXTEND(row, wh_page_sampled_stack(page, mix->stack), wh_mix_state(mix));
        for (int state = 0; state < WH_STATES; state++)
            WH_EXTEND(row, mix->time_ns[state]);
    }
    return rows.list;
}

static json_t *timed_json(struct wh_page *page, const GArray *calls)
{
    struct wh_page_periods rows = {.list = json_array()};
    WH_EACH_IN (const struct wh_timed, timed, calls)
        WH_EXTEND(
            wh_page_add_period(&rows, timed->start_ns, timed->start_ns + timed->duration_ns, false),
            wh_page_text(page, timed->timer->name), timed->wait_ns);
    return rows.list;
}

static json_t *lane_json(struct wh_page *page, struct wh_holders *holders,
                         const struct wh_lane *lane)
{
    json_t *row = lane->actor->role ? json_object() : wh_json_thread(lane->actor->thread);
    WH_SET(row, "actor", json_integer(wh_page_actor(page, lane->actor)));
    WH_SET(row, "life_ns", wh_json_number(lane->actor->end_ns - lane->actor->start_ns));
    WH_SET(row, "stretches", bars_json(page, holders, lane->stretches));
    WH_SET(row, "waits", bars_json(page, holders, lane->waits));
    WH_SET(row, "gcs", bars_json(page, holders, lane->gcs));
    WH_SET(row, "spans", timed_json(page, lane->timed));
    WH_SET(row, "mixes", wh_page_mixes(page, lane->mixes));
    return row;
}

void wh_page_add_actor_lanes(struct wh_page *page, const struct wh_timeline *timeline,
                             struct wh_holders *holders, json_t *row)
{
    json_t *lanes = json_array();
    WH_EACH (struct wh_lane, lane, timeline->lanes)
        json_array_append_new(lanes, lane_json(page, holders, lane));
    WH_SET(row, "lanes", lanes);
    WH_SET(row, "holds", bars_json(page, holders, timeline->holds));
}
