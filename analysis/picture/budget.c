#include "analysis/picture/budget.h"

#include "analysis/model/each.h"
#include "analysis/model/numbers.h"

/* Together these come to about 10 MB. */
enum {
    MOST_LANES = 1000,
    MOST_TASK_LANES = 100,
    MOST_LANES_A_ROLE = 16,
    MOST_MIXES = 50000,
    MOST_TIMED = 20000,
    MOST_SPARED = 5000,
};
static const guint MOST_EXAMPLES[WH_EXAMPLE_TYPES] = {
    [WH_EXAMPLE_STRETCH] = 100000,
    [WH_EXAMPLE_WAIT] = 50000,
    [WH_EXAMPLE_HOLD] = 40000,
    [WH_EXAMPLE_GC] = 10000,
};

static int largest_first(const void *a, const void *b)
{
    return WH_COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

uint64_t wh_least_kept(GArray *values, guint most)
{
    if (values->len <= most)
        return 0;
    g_array_sort(values, largest_first);
    return g_array_index(values, uint64_t, most) + 1;
}

static uint64_t activity_of(const struct wh_thread *thread)
{
    return thread->cpu_ns + thread->lock_held_ns + thread->time_ns[WH_GIL_WAIT] +
           thread->time_ns[WH_LOCK_WAIT];
}

static int most_active_first(const void *a, const void *b)
{
    return WH_COMPARE(activity_of(*(struct wh_thread *const *)b),
                      activity_of(*(struct wh_thread *const *)a));
}

/* A task's lane lies under its thread's. */
static void admit(GHashTable *chosen, const struct wh_actor *actor)
{
    if (!actor->measured || g_hash_table_size(chosen) >= MOST_LANES)
        return;
    g_hash_table_add(chosen, &actor->thread->actor);
    g_hash_table_add(chosen, (void *)actor);
}

/* The first of each role, then the second, and so on. */
static void admit_tasks(GHashTable *chosen, const struct wh_recording *recording)
{
    guint most = g_hash_table_size(chosen) + MOST_TASK_LANES;
    for (guint rank = 0; rank < MOST_LANES_A_ROLE; rank++)
        WH_EACH (const struct wh_process, process, recording->processes)
            WH_EACH (const struct wh_role, role, process->roles)
                if (rank < role->actors->len && g_hash_table_size(chosen) < most)
                    admit(chosen, role->actors->pdata[rank]);
}

static GHashTable *choose_actors(const struct wh_recording *recording, const GArray *focuses)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (const struct wh_focus, focus, focuses)
        WH_EACH_IN (const struct wh_focus_actor, who, focus->actors)
            admit(chosen, who->actor);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    WH_EACH (struct wh_process, process, recording->processes)
        g_ptr_array_extend(threads, process->threads, NULL, NULL);
    g_ptr_array_sort(threads, most_active_first);
    WH_EACH (struct wh_thread, thread, threads)
        admit(chosen, &thread->actor);
    admit_tasks(chosen, recording);
    return chosen;
}

static bool is_involved(const struct wh_focus *focus, const struct wh_example *example)
{
    WH_EACH_IN (const struct wh_focus_actor, who, focus->actors)
        if (example->actor == who->actor ||
            (example->type == WH_EXAMPLE_HOLD && example->resource == who->resource))
            return true;
    return false;
}

/* A reader looks there first. */
static void spare(struct wh_detail *detail, const struct wh_process *process,
                  const struct wh_focus *focus)
{
    WH_EACH_IN (struct wh_example, example, process->timeline) {
        if (example->start_ns >= focus->start_ns + focus->duration_ns ||
            g_hash_table_size(detail->spared) == MOST_SPARED)
            return;
        if (wh_example_end(example) > focus->start_ns &&
            example->duration_ns < detail->least_ns[example->type] && is_involved(focus, example))
            g_hash_table_add(detail->spared, example);
    }
}

static uint64_t least_duration(const struct wh_recording *recording, GHashTable *actors,
                               enum wh_example_type type)
{
    g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH_IN (struct wh_example, example, process->timeline) {
            if (example->type == type &&
                (type == WH_EXAMPLE_HOLD || g_hash_table_contains(actors, example->actor)))
                g_array_append_val(durations, example->duration_ns);
        }
    }
    return wh_least_kept(durations, MOST_EXAMPLES[type]);
}

static uint64_t least_timed(const struct wh_recording *recording)
{
    g_autoptr(GArray) durations = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    WH_EACH (struct wh_process, process, recording->processes) {
        WH_EACH_IN (struct wh_timed, timed, process->timed)
            g_array_append_val(durations, timed->duration_ns);
    }
    return wh_least_kept(durations, MOST_TIMED);
}

struct wh_detail wh_detail_for_page(const struct wh_recording *recording, const GArray *focuses)
{
    struct wh_detail detail = {.actors = choose_actors(recording, focuses),
                               .spared = g_hash_table_new(NULL, NULL)};
    for (int type = 0; type < WH_EXAMPLE_TYPES; type++)
        detail.least_ns[type] = least_duration(recording, detail.actors, type);
    WH_EACH_IN (const struct wh_focus, focus, focuses)
        WH_EACH (const struct wh_process, process, recording->processes)
            spare(&detail, process, focus);
    detail.least_timed_ns = least_timed(recording);
    uint64_t mixes = 0;
    WH_EACH_VALUE (const struct wh_actor, actor, detail.actors)
        mixes += actor->role ? 0 : actor->thread->mixes->len;
    detail.stride = (guint)(mixes / MOST_MIXES + 1);
    return detail;
}

void wh_detail_clear(struct wh_detail *detail)
{
    g_clear_pointer(&detail->actors, g_hash_table_unref);
    g_clear_pointer(&detail->spared, g_hash_table_unref);
}
