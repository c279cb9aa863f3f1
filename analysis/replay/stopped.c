#include "analysis/replay/stopped.h"

/* How long a thread that computes takes to notice that it is to stop. */
static const uint64_t NOTICE_NS = 15000000;

/* Then the queue tells when it ends. */
static bool has_items(const struct wh_course *course)
{
    WH_EACH_IN (const struct wh_dealings, dealings, course->dealings)
        if (wh_has(dealings->resource, WH_HAS_DEPTH) && !wh_lends(dealings->resource))
            return true;
    return false;
}

/* No statement lies between the two, so nothing can have been told to stop there. */
static bool follows_at_once(const struct wh_example *first, const struct wh_example *second)
{
    const struct wh_stack *a = wh_stack_user_frame(first->stack);
    const struct wh_stack *b = wh_stack_user_frame(second->stack);
    return !a || !b || (a->function == b->function && b->line - a->line <= 1);
}

static bool stops_on_cue(const struct wh_course *course, struct wh_period joins, guint joined)
{
    const struct wh_thread *thread = course->thread;
    uint64_t took_ns = wh_length(joins);
    uint64_t nap_ns = thread->time_ns[WH_BLOCKED] / MAX(thread->gil_voluntary, 8);
    return took_ns <= NOTICE_NS * joined + nap_ns + nap_ns / 2 &&
           thread->end_ns - thread->start_ns >= 5 * took_ns;
}

GHashTable *wh_stopped_among(const struct wh_courses *courses)
{
    GHashTable *stopped = g_hash_table_new(NULL, NULL);
    const struct wh_course *joiner = courses->main;
    g_autoptr(GPtrArray) lasting = g_ptr_array_new();
    WH_EACH (struct wh_course, course, courses->all)
        if (course != joiner && course->thread->ended && !has_items(course) &&
            course->thread->end_ns - course->thread->start_ns >= 10 * NOTICE_NS)
            g_ptr_array_add(lasting, course);
    struct wh_example **waits = (void *)joiner->waits->pdata;
    for (guint first = 0, end; first < joiner->waits->len; first = end) {
        for (end = first + 1; wh_is_join(waits[first]) && end < joiner->waits->len &&
                              wh_is_join(waits[end]) &&
                              follows_at_once(waits[end - 1], waits[end]);)
            end++;
        struct wh_period joins = {waits[first]->start_ns, wh_example_end(waits[end - 1])};
        if (!wh_is_join(waits[first]) ||
            wh_length(joins) > (joins.to_ns - joiner->thread->start_ns) / 5)
            continue;
        WH_EACH (const struct wh_course, course, lasting)
            if (course->thread->end_ns >= joins.from_ns && course->thread->end_ns <= joins.to_ns &&
                stops_on_cue(course, joins, end - first))
                g_hash_table_add(stopped, (void *)course);
    }
    return stopped;
}
