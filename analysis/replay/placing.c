/* Gives times to gets, puts and loans. Each lap says how many there were, but few say when. */
#include "analysis/replay/writing.h"

#include <math.h>

/* A thread takes less than this to end. */
static const uint64_t ENDING_NS = 3000000;

int wh_time_compare(const void *a, const void *b)
{
    return WH_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* One that is still open did not, and an executor's word to end is not counted as an item. */
bool wh_ends_with_item(const struct wh_example *wait)
{
    const struct wh_thread *thread = wait->actor->thread;
    bool is_last = thread->end_ns < wh_example_end(wait) + ENDING_NS;
    if (wait->gave_up || (is_last && !wait->waker))
        return false;
    return !(is_last && thread->ended && wh_has(wait->resource, WH_HAS_WORKERS));
}

GArray *wh_known_times(const struct wh_course *course, const struct wh_dealings *dealings)
{
    GArray *times = WH_ARRAY_OF(uint64_t);
    WH_EACH (const struct wh_example, wait, course->waits) {
        uint64_t end_ns = wh_example_end(wait);
        if (wait->resource == dealings->resource && wait->op == dealings->op &&
            wh_ends_with_item(wait))
            g_array_append_val(times, end_ns);
    }
    return times;
}

static uint64_t cuts_in(double length, double cell)
{
    return length > cell ? (uint64_t)ceil(length / cell) - 1 : 0;
}

/* Adds `count` readings between the edges, so that the longest distance is as short as can be. */
static void fill(const GArray *edges, uint64_t count, GArray *readings)
{
    const double *edge = (void *)edges->data;
    double low = 0, cell = edge[edges->len - 1] - edge[0] + 1;
    uint64_t placed = 0;
    for (int round = 0; round < 40 && placed < count; round++) {
        double middle = (low + cell) / 2;
        uint64_t cuts = 0;
        for (guint i = 1; i < edges->len; i++)
            cuts += cuts_in(edge[i] - edge[i - 1], middle);
        if (cuts > count) {
            low = middle;
        } else {
            cell = middle;
            placed = cuts;
        }
    }
    for (guint i = 1; i < edges->len; i++) {
        double length = edge[i] - edge[i - 1];
        uint64_t cuts = cuts_in(length, cell) + (i == edges->len - 1 ? count - placed : 0);
        for (uint64_t cut = 1; cut <= cuts; cut++) {
            double reading = edge[i - 1] + length * (double)cut / (double)(cuts + 1);
            g_array_append_val(readings, reading);
        }
    }
}

/* When the lap's last one was, or 0. A consumer that never found it empty ends on a last item. */
static uint64_t last_in(const struct wh_course *course, const struct wh_actor_lap *lap)
{
    const struct wh_thread *thread = course->thread;
    if (lap->op != WH_OP_GET || !thread->ended || lap->lap.to_ns != thread->end_ns ||
        thread->tid == thread->process->pid || wh_is_lender(lap->resource) ||
        wh_has(lap->resource, WH_HAS_WORKERS))
        return lap->lap.taken_ns;
    const struct wh_usage *gets = &lap->resource->total[WH_OP_GET];
    return gets->failed_tries || gets->timeouts ? 0 : thread->end_ns;
}

static void place_lap(const struct wh_course *course, const struct wh_actor_lap *lap,
                      const uint64_t *known, guint known_count, GArray *times)
{
    const struct wh_axis *axis = &course->axis;
    uint64_t count = lap->lap.count, last_ns = last_in(course, lap);
    double before =
        times->len ? (double)wh_axis_reading(axis, g_array_index(times, uint64_t, times->len - 1))
                   : -INFINITY;
    guint first = times->len;
    g_array_append_vals(times, known, known_count);
    if (last_ns && known_count < count &&
        (!known_count || wh_axis_length(axis, known[known_count - 1], last_ns) > WH_SAME_NS))
        g_array_append_val(times, last_ns);
    guint anchors = times->len - first;
    if (anchors == count)
        return;

    double from = (double)wh_axis_reading(axis, lap->lap.from_ns);
    double to = (double)wh_axis_reading(axis, last_ns ?: lap->lap.to_ns);
    double cell = (to - from) / (double)(last_ns && count > 1 ? count - 1 : count);
    g_autoptr(GArray) edges = WH_ARRAY_OF(double);
    /* Work follows a get or a loan, and comes before or after a put. */
    double lead = lap->op == WH_OP_PUT ? cell / 2 : 0;
    double edge = MAX(MIN(before, from), from - cell + lead);
    g_array_append_val(edges, edge);
    for (guint i = first; i < times->len; i++) {
        double reading = (double)wh_axis_reading(axis, g_array_index(times, uint64_t, i));
        edge = MAX(edge, reading);
        g_array_append_val(edges, edge);
    }
    if (!last_ns) {
        edge = MAX(edge, to + lead);
        g_array_append_val(edges, edge);
    }
    g_autoptr(GArray) readings = WH_ARRAY_OF(double);
    fill(edges, count - anchors, readings);
    WH_EACH_IN (const double, reading, readings) {
        uint64_t at_ns = wh_axis_time(axis, (uint64_t)CLAMP(*reading, from, to));
        at_ns = MAX(at_ns, lap->lap.from_ns);
        g_array_append_val(times, at_ns);
    }
    qsort(&g_array_index(times, uint64_t, first), count, sizeof(uint64_t), wh_time_compare);
}

GArray *wh_place(const struct wh_course *course, const struct wh_dealings *dealings, GArray *known)
{
    g_array_sort(known, wh_time_compare);
    const uint64_t *all = (void *)known->data;
    GArray *times = WH_ARRAY_OF(uint64_t);
    guint next = 0;
    WH_EACH_LAP (lap, dealings) {
        if (!lap->lap.count)
            continue;
        while (next < known->len && all[next] + WH_SAME_NS < lap->lap.from_ns)
            next++;
        guint first = next;
        while (next < known->len && next - first < lap->lap.count && all[next] <= lap->lap.to_ns)
            next++;
        place_lap(course, lap, all ? all + first : NULL, next - first, times);
    }
    g_array_sort(times, wh_time_compare);
    return times;
}
