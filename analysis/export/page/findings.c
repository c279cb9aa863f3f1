#include "analysis/findings/findings.h"

#include "analysis/export/page/page.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/unexplained.h"
#include "analysis/model/words.h"
#include "analysis/picture/evidence.h"

enum {
    MOST_FINDINGS = 100,
    MOST_UNEXPLAINED = 12,
};

static json_t *sighting(struct wh_page *page, const struct wh_actor *actor,
                        const struct wh_stack *stack)
{
    return json_pack("{sI sI}", "thread", wh_page_actor(page, actor), "stack",
                     wh_page_quoted_stack(page, stack));
}

/* Where the incident lacks a thread or a stack, the worst party stands in, and says so. */
static json_t *side(struct wh_page *page, const struct wh_actor *actor,
                    const struct wh_stack *stack, const struct wh_parties *parties)
{
    const struct wh_party *usual = NULL;
    WH_EACH_IN (const struct wh_party, party, parties->list) {
        if (!usual && (!actor || party->actor == actor))
            usual = party;
    }
    if (!actor && !usual)
        return json_null();
    bool stands_in = usual && (!actor || !stack);
    json_t *object =
        stands_in ? sighting(page, usual->actor, usual->stack) : sighting(page, actor, stack);
    WH_SET(object, "usual", json_boolean(stands_in));
    return object;
}

static json_t *edges_json(struct wh_page *page, const GArray *edges)
{
    json_t *list = json_array();
    for (guint i = 0; i < edges->len; i++) {
        const struct wh_edge *edge = &g_array_index(edges, struct wh_edge, i);
        json_t *row = sighting(page, edge->actor, edge->want_stack ?: edge->last_stack);
        WH_SET(row, "hold_stack", json_integer(wh_page_quoted_stack(page, edge->hold_stack)));
        WH_SET(row, "awaits", json_integer(wh_edge_awaited(edges, i)));
        WH_SET(row, "hold_words", wh_json_text(edge->hold_words));
        WH_SET(row, "want_words", wh_json_text(edge->want_words));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *chain_json(struct wh_page *page, const struct wh_roots *roots)
{
    json_t *list = json_array();
    const struct wh_root *root = &roots->list[0];
    for (uint32_t i = 0; roots->count && i < root->chain->length; i++) {
        const struct wh_link *link = &root->chain->links[i];
        g_autofree char *deed = wh_describe_link(root, link);
        g_autofree char *words = g_strdup_printf("%s %s", wh_link_name(link), deed);
        json_array_append_new(list, json_pack("{so sI}", "words", wh_json_text(words), "stack",
                                              wh_page_stack(page, link->stack)));
    }
    return list;
}

static json_t *finding_json(struct wh_page *page, const struct wh_finding *finding)
{
    const struct wh_incident *worst = &finding->worst;
    json_t *row = wh_json_row_of(finding->process);
    WH_SET(row, "kind", json_string(finding->kind));
    WH_SET(row, "cost_ns", wh_json_number(finding->cost_ns));
    WH_SET(row, "summary", wh_json_text(finding->summary));
    WH_SET(row, "advice", wh_json_text(finding->advice));
    WH_SET(row, "start_ns", wh_json_number(worst->start_ns));
    WH_SET(row, "duration_ns", wh_json_number(worst->duration_ns));
    WH_SET(row, "holder", side(page, worst->holder, worst->holder_stack, &finding->culprits));
    WH_SET(row, "waiter", side(page, worst->waiter, worst->waiter_stack, &finding->victims));
    WH_SET(row, "edges", edges_json(page, finding->edges));
    WH_SET(row, "chain", chain_json(page, &finding->roots));
    return row;
}

json_t *wh_page_findings(struct wh_page *page)
{
    const GPtrArray *findings = page->report->findings;
    json_t *list = json_array();
    for (guint i = 0; i < MIN(findings->len, MOST_FINDINGS); i++)
        json_array_append_new(list, finding_json(page, findings->pdata[i]));
    if (findings->len > MOST_FINDINGS)
        wh_page_say_merged(page, "Only the worst %d of %s findings are listed.", MOST_FINDINGS,
                           wh_count(findings->len).text);
    return list;
}

json_t *wh_page_unexplained(struct wh_page *page)
{
    const struct wh_report *report = page->report;
    g_autoptr(wh_unexplained) unexplained = wh_unexplained_of(report->recording, report->findings);
    json_t *places = json_array();
    for (guint i = 0; unexplained->matters && i < MIN(unexplained->places->len, MOST_UNEXPLAINED);
         i++) {
        const struct wh_unexplained_place *place = unexplained->places->pdata[i];
        g_autofree char *names = wh_name_parties(&place->threads);
        json_array_append_new(
            places, json_pack("{so so so so sb sI}", "threads", wh_json_text(names), "why",
                              wh_json_text(place->why), "what", wh_json_text(place->words),
                              "time_ns", wh_json_number(place->time_ns), "unfinished",
                              place->unfinished, "stack", wh_page_stack(page, place->stack)));
    }
    return json_pack("{ss ss so}", "no_findings", wh_say_no_findings(report->recording), "summary",
                     unexplained->summary, "places", places);
}

json_t *wh_page_marks(struct wh_page *page, const struct wh_timeline *timeline)
{
    const GPtrArray *findings = page->report->findings;
    json_t *marks = json_array();
    for (guint i = 0; i < MIN(findings->len, MOST_FINDINGS); i++) {
        const struct wh_finding *finding = findings->pdata[i];
        if (finding->process != timeline->process)
            continue;
        g_autoptr(GArray) waits = wh_waits_of_finding(timeline, finding);
        WH_EACH_IN (struct wh_lane_wait, wait, waits)
            json_array_append_new(marks, WH_ROW(i, wh_page_actor(page, wait->actor), wait->index));
    }
    return marks;
}
