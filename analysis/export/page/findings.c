#include "analysis/findings/findings.h"

#include "analysis/export/page/page.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/unexplained.h"
#include "analysis/model/words.h"
#include "analysis/picture/chain.h"

enum {
    MOST_FINDINGS = 100,
    MOST_UNEXPLAINED = 12,
};

static json_t *sighting(struct wh_page *page, const struct wh_actor *actor,
                        const struct wh_stack *stack)
{
    return json_pack("{sI sI}", "actor", wh_page_actor(page, actor), "stack",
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

/*
 * The index of the edge whose actor this one waits for, or -1. One thread can make several links of
 * a lock order, so the search starts at the next. With no single thread to wait for, any of the
 * ring could end the wait.
 */
static int awaited_by(const GArray *edges, guint index)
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

static json_t *edges_json(struct wh_page *page, const GArray *edges)
{
    json_t *list = json_array();
    for (guint i = 0; i < edges->len; i++) {
        const struct wh_edge *edge = &g_array_index(edges, struct wh_edge, i);
        json_t *row = sighting(page, edge->actor, edge->want_stack ?: edge->last_stack);
        WH_SET(row, "hold_stack", json_integer(wh_page_quoted_stack(page, edge->hold_stack)));
        WH_SET(row, "awaits", json_integer(awaited_by(edges, i)));
        WH_SET(row, "hold_words", wh_json_text(edge->hold_words));
        WH_SET(row, "want_words", wh_json_text(edge->want_words));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *chain_json(struct wh_page *page, const struct wh_root *root, json_t *share)
{
    json_t *links = json_array();
    for (const struct wh_link *link = root->chain->links; link <= wh_root_link(root); link++) {
        bool is_unseen = link == wh_root_link(root) && root->chain->outcome == WH_GAP_UNSEEN;
        g_autofree char *words = is_unseen ? g_strdup("was awaited") : wh_describe_link(root, link);
        json_t *row = sighting(page, link->actor, link->stack);
        WH_SET(row, "words", wh_json_text(words));
        json_array_append_new(links, row);
    }
    return json_pack("{so so}", "share", share, "links", links);
}

/* A finding that took over the victims of others has no roots, but its incident has the chain. */
static json_t *chains_json(struct wh_page *page, const struct wh_finding *finding)
{
    const struct wh_roots *roots = &finding->roots;
    json_t *chains = json_array();
    for (const struct wh_root *root = roots->list; root < roots->list + roots->count; root++)
        if (root->chain->length > 1)
            json_array_append_new(
                chains, chain_json(page, root, json_real(wh_share(root->time_ns, roots->time_ns))));
    g_autofree struct wh_part *chain =
        json_array_size(chains) ? NULL : wh_chain_of_incident(finding);
    if (chain && chain->length > 2 && !chain->links[chain->length - 1].resource)
        json_array_append_new(chains,
                              chain_json(page, &(struct wh_root){.chain = chain}, json_null()));
    return chains;
}

json_t *wh_page_parties(struct wh_page *page, const struct wh_parties *parties)
{
    json_t *list = json_array();
    WH_EACH_IN (const struct wh_party, party, parties->list) {
        json_t *row = sighting(page, party->actor, party->stack);
        WH_SET(row, "time_ns", wh_json_number(party->time_ns));
        WH_SET(row, "request", wh_json_text(party->request));
        json_array_append_new(list, row);
    }
    return json_pack("{so so}", "list", list, "omitted", wh_json_number(parties->omitted));
}

static json_t *finding_json(struct wh_page *page, const struct wh_finding *finding)
{
    const struct wh_incident *worst = &finding->worst;
    json_t *row = wh_json_row_of(finding->process);
    WH_SET(row, "kind", json_string(finding->kind));
    WH_SET(row, "cost_ns", wh_json_number(finding->cost_ns));
    WH_SET(row, "summary", wh_json_text(finding->summary));
    WH_SET(row, "advice", wh_json_text(finding->advice));
    WH_SET(row, "focus", wh_page_add_focus(page, wh_focus_of_finding(finding)));
    WH_SET(row, "holder", side(page, worst->holder, worst->holder_stack, &finding->culprits));
    WH_SET(row, "waiter", side(page, worst->waiter, worst->waiter_stack, &finding->victims));
    WH_SET(row, "delays_work", json_boolean(finding->delays_work));
    WH_SET(row, "edges", edges_json(page, finding->edges));
    WH_SET(row, "chains", chains_json(page, finding));
    WH_SET(row, "culprits", wh_page_parties(page, &finding->culprits));
    WH_SET(row, "victims", wh_page_parties(page, &finding->victims));
    WH_SET(row, "prediction", wh_json_gain(&finding->gain));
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
