#include "analysis/picture/focus.h"

#include "analysis/picture/chain.h"
#include "analysis/requests/telling.h"

enum {
    MOST_ACTORS = 64,
    MOST_BYSTANDERS = 4,
    MOST_PARTS = 3,
};

static void add(struct wh_focus *focus, const struct wh_actor *actor, bool waits,
                const struct wh_resource *resource)
{
    if (!actor || focus->actors->len == MOST_ACTORS)
        return;
    struct wh_focus_actor who = {wh_waiter_in(actor), waits, resource};
    WH_EACH_IN (const struct wh_focus_actor, other, focus->actors)
        if (other->actor == who.actor)
            return;
    g_array_append_val(focus->actors, who);
}

static void add_chain(struct wh_focus *focus, const struct wh_part *chain)
{
    for (uint32_t i = 0; chain && i < chain->length; i++)
        add(focus, chain->links[i].actor, chain->links[i].resource != NULL,
            chain->links[i].resource);
}

static const struct wh_actor *worst_of(const struct wh_parties *parties)
{
    return parties->list->len ? g_array_index(parties->list, struct wh_party, 0).actor : NULL;
}

struct wh_focus wh_focus_of_finding(const struct wh_finding *finding)
{
    const struct wh_incident *worst = &finding->worst;
    struct wh_focus focus = {worst->start_ns, worst->duration_ns,
                             WH_ARRAY_OF(struct wh_focus_actor)};
    WH_EACH_IN (const struct wh_edge, edge, finding->edges)
        add(&focus, edge->actor, edge->wants != NULL, edge->wants);
    if (finding->edges->len) {
        for (guint i = 0, most = focus.actors->len + MOST_BYSTANDERS;
             i < finding->victims.list->len && focus.actors->len < most; i++)
            add(&focus, g_array_index(finding->victims.list, struct wh_party, i).actor, true, NULL);
        return focus;
    }
    g_autofree struct wh_part *chain = wh_chain_of_incident(finding);
    if (chain && (chain->length > 2 || finding->roots.count))
        add_chain(&focus, chain);
    add(&focus, worst->waiter ?: worst_of(&finding->victims), worst->waiter != NULL,
        finding->resource);
    add(&focus, worst->holder ?: worst_of(&finding->culprits), false, NULL);
    return focus;
}

struct wh_focus wh_focus_of_request(const struct wh_request *request, const GArray *story)
{
    struct wh_focus focus = {request->start_ns, request->duration_ns - request->earlier_ns,
                             WH_ARRAY_OF(struct wh_focus_actor)};
    const struct wh_request_part *parts = (const void *)story->data;
    const struct wh_resource *awaited = story->len && !parts->delay ? parts->resource : NULL;
    add(&focus, request->actor, awaited != NULL, awaited);
    g_autofree struct wh_part *chain =
        wh_chain_during(request->actor, focus.start_ns, focus.duration_ns);
    add_chain(&focus, chain);
    for (guint i = 0; i < MIN(story->len, MOST_PARTS); i++) {
        const struct wh_request_culprit *culprit = wh_worst_culprit(&parts[i], false);
        if (culprit && parts[i].time_ns >= request->duration_ns / 10)
            add(&focus, culprit->party.actor, false, NULL);
    }
    return focus;
}

void wh_focus_clear(void *focus)
{
    g_array_unref(((struct wh_focus *)focus)->actors);
}

int wh_wait_in_focus(const struct wh_focus *focus, const struct wh_focus_actor *who,
                     const struct wh_lane *lane)
{
    int best = -1;
    /* Of one who was held up in I/O, any wait at all would be some trifle. */
    uint64_t most_ns = who->resource ? 0 : focus->duration_ns / 10;
    for (guint i = 0; who->waits && i < lane->waits->len; i++) {
        const struct wh_example *wait = &g_array_index(lane->waits, struct wh_bar, i).example;
        uint64_t shared_ns =
            wh_overlap(focus->start_ns, focus->start_ns + focus->duration_ns, wait);
        if (shared_ns > most_ns &&
            (!who->resource || wh_whole_of(wait->resource) == wh_whole_of(who->resource))) {
            most_ns = shared_ns;
            best = (int)i;
        }
    }
    return best;
}
