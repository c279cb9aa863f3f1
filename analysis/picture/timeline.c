#include "analysis/picture/timeline.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

static GArray *new_bars(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct wh_bar));
}

static void free_lane(void *pointer)
{
    struct wh_lane *lane = pointer;
    g_array_unref(lane->stretches);
    g_array_unref(lane->waits);
    g_array_unref(lane->gcs);
    g_array_unref(lane->mixes);
    g_array_unref(lane->timed);
    g_free(lane);
}

/* An example can have begun before its thread was recorded. */
static void place(struct wh_timeline *timeline, GHashTable *lanes, struct wh_bar bar)
{
    struct wh_example *example = &bar.example;
    uint64_t end_ns = MIN(wh_example_end(example), timeline->process->recording->duration_ns);
    example->start_ns =
        MAX(example->start_ns,
            example->actor->measured ? example->actor->start_ns : timeline->process->start_ns);
    example->duration_ns = wh_minus(end_ns, example->start_ns);
    if (!example->duration_ns)
        return;
    struct wh_lane *lane = g_hash_table_lookup(lanes, example->actor);
    if (example->type == WH_EXAMPLE_HOLD)
        g_array_append_val(timeline->holds, bar);
    else if (lane && example->type == WH_EXAMPLE_WAIT)
        g_array_append_val(lane->waits, bar);
    else if (lane)
        g_array_append_val(example->type == WH_EXAMPLE_GC ? lane->gcs : lane->stretches, bar);
}

static void place_open(struct wh_timeline *timeline, GHashTable *lanes, enum wh_example_type type,
                       const struct wh_open *open, uint64_t at_ns)
{
    place(timeline, lanes, (struct wh_bar){wh_open_example(open, type, at_ns), .unfinished = true});
}

/* A stretch is sent when it ends, so one that a single open wait accounts for is added here. */
static void add_open_stretch(struct wh_lane *lane)
{
    const struct wh_bar *waits = (const void *)lane->waits->data;
    guint count = lane->waits->len;
    if (!count || !waits[count - 1].unfinished || (count > 1 && waits[count - 2].unfinished))
        return;
    struct wh_bar stretch = waits[count - 1];
    uint64_t end_ns = MIN(wh_example_end(&stretch.example), lane->actor->end_ns);
    WH_EACH_IN (struct wh_bar, earlier, lane->stretches)
        stretch.example.start_ns = MAX(stretch.example.start_ns, wh_example_end(&earlier->example));
    stretch.example.type = WH_EXAMPLE_STRETCH;
    stretch.example.duration_ns = wh_minus(end_ns, stretch.example.start_ns);
    if (stretch.example.duration_ns)
        g_array_append_val(lane->stretches, stretch);
}

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_bar *)a)->example.start_ns,
                      ((const struct wh_bar *)b)->example.start_ns);
}

static void add_lane(struct wh_timeline *timeline, GHashTable *lanes, const struct wh_actor *actor,
                     const struct wh_detail *detail)
{
    if (!actor->measured || (detail->actors && !g_hash_table_contains(detail->actors, actor)))
        return;
    struct wh_lane *lane = g_new(struct wh_lane, 1);
    *lane = (struct wh_lane){actor,
                             new_bars(),
                             new_bars(),
                             new_bars(),
                             WH_ARRAY_OF(struct wh_mix),
                             WH_ARRAY_OF(struct wh_timed)};
    g_ptr_array_add(timeline->lanes, lane);
    g_hash_table_insert(lanes, (void *)actor, lane);
}

/* A wait that the loop ended is told as a stretch too, and stretches must not overlap. */
static void finish_task_lane(struct wh_lane *lane)
{
    g_array_sort(lane->waits, earliest_first);
    g_autoptr(GArray) all = lane->stretches;
    g_array_prepend_vals(all, lane->waits->data, lane->waits->len);
    g_array_sort(all, earliest_first);
    lane->stretches = new_bars();
    uint64_t end_ns = 0;
    WH_EACH_IN (struct wh_bar, bar, all) {
        struct wh_example *stretch = &bar->example;
        if (wh_example_end(stretch) <= end_ns)
            continue;
        uint64_t start_ns = MAX(stretch->start_ns, end_ns);
        end_ns = wh_example_end(stretch);
        stretch->type = WH_EXAMPLE_STRETCH;
        stretch->start_ns = start_ns;
        stretch->duration_ns = end_ns - start_ns;
        g_array_append_vals(lane->stretches, bar, 1);
    }
}

struct wh_timeline *wh_timeline_new(const struct wh_process *process,
                                    const struct wh_detail *detail)
{
    struct wh_timeline *timeline = g_new(struct wh_timeline, 1);
    *timeline = (struct wh_timeline){process, g_ptr_array_new_with_free_func(free_lane),
                                     .holds = new_bars()};
    g_autoptr(GHashTable) lanes = g_hash_table_new(NULL, NULL);
    WH_EACH (struct wh_thread, thread, process->threads) {
        add_lane(timeline, lanes, &thread->actor, detail);
        WH_EACH (const struct wh_role, role, process->roles)
            for (guint i = 0; role->actor.thread == thread && i < role->actors->len; i++)
                add_lane(timeline, lanes, role->actors->pdata[i], detail);
    }

    WH_EACH_IN (struct wh_example, example, process->timeline) {
        if (example->duration_ns >= detail->least_ns[example->type] ||
            (detail->spared && g_hash_table_contains(detail->spared, example)))
            place(timeline, lanes, (struct wh_bar){.example = *example});
        else
            timeline->left_out[example->type]++;
    }
    WH_EACH_IN (struct wh_timed, timed, process->timed) {
        struct wh_lane *lane = g_hash_table_lookup(lanes, &timed->thread->actor);
        if (timed->duration_ns < detail->least_timed_ns)
            timeline->timed_left_out++;
        else if (lane)
            g_array_append_vals(lane->timed, timed, 1);
    }
    const struct wh_moment *last = wh_final_moment(process);
    WH_EACH_IN (struct wh_open, wait, last->waits)
        place_open(timeline, lanes, WH_EXAMPLE_WAIT, wait, last->at_ns);
    WH_EACH_IN (struct wh_open, hold, last->holds) {
        if (!hold->loan)
            place_open(timeline, lanes, WH_EXAMPLE_HOLD, hold, last->at_ns);
    }

    WH_EACH (struct wh_lane, lane, timeline->lanes) {
        if (lane->actor->role) {
            finish_task_lane(lane);
            continue;
        }
        add_open_stretch(lane);
        g_array_sort(lane->waits, earliest_first);
        wh_mix_lane(lane, MAX(detail->stride, 1));
    }
    wh_sort_holds(timeline->holds);
    return timeline;
}

void wh_timeline_free(struct wh_timeline *timeline)
{
    g_ptr_array_unref(timeline->lanes);
    g_array_unref(timeline->holds);
    g_free(timeline);
}
