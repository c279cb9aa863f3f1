#include "analysis/picture/evidence.h"

#include "analysis/model/each.h"

/*
 * One thread can make several links of a lock order, so the search starts at the next. With no
 * single thread to wait for, any of the ring could end the wait.
 */
int wh_edge_awaited(const GArray *edges, guint index)
{
    const struct wh_edge *edge = &g_array_index(edges, struct wh_edge, index);
    if (!edge->from && !edge->wants)
        return -1;
    for (guint step = 1; step <= edges->len; step++) {
        guint next = (index + step) % edges->len;
        const struct wh_edge *other = &g_array_index(edges, struct wh_edge, next);
        if (edge->from ? other->actor == edge->from : other->holds == edge->wants)
            return (int)next;
    }
    if (edge->from)
        return -1;
    return index + 1 < edges->len ? (int)index + 1 : 0;
}

/* Adds the actor's wait that shares most with the incident. A NULL resource is any. */
static void add_wait(GArray *found, const struct wh_timeline *timeline,
                     const struct wh_incident *incident, const struct wh_actor *actor,
                     const struct wh_resource *resource)
{
    WH_EACH (struct wh_lane, lane, timeline->lanes) {
        struct wh_lane_wait best = {actor, 0};
        uint64_t most_ns = 0;
        for (guint i = 0; lane->actor == actor && i < lane->waits->len; i++) {
            const struct wh_example *wait = &g_array_index(lane->waits, struct wh_bar, i).example;
            uint64_t shared_ns =
                wh_overlap(incident->start_ns, incident->start_ns + incident->duration_ns, wait);
            if (shared_ns > most_ns && (!resource || wait->resource == resource)) {
                most_ns = shared_ns;
                best.index = i;
            }
        }
        if (most_ns)
            g_array_append_val(found, best);
    }
}

GArray *wh_waits_of_finding(const struct wh_timeline *timeline, const struct wh_finding *finding)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct wh_lane_wait));
    WH_EACH_IN (const struct wh_edge, edge, finding->edges) {
        if (edge->wants)
            add_wait(found, timeline, &finding->worst, wh_waiter_in(edge->actor), edge->wants);
    }
    if (!found->len)
        add_wait(found, timeline, &finding->worst, finding->worst.waiter, finding->resource);
    return found;
}
