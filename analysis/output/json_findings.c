/* The findings of the JSON report. */
#include "analysis/findings/findings.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/unexplained.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"
#include "analysis/replay/critical_path.h"

json_t *wh_json_resource_name(const struct wh_resource *resource)
{
    if (!resource)
        return json_null();
    return json_pack("{ss so}", "kind", wh_kind_name(resource->kind), "name",
                     wh_json_text(resource->label));
}

static json_t *row_of(const struct wh_actor *actor)
{
    json_t *row = wh_json_row_of(actor->thread->process);
    WH_SET(row, "process_name", wh_json_known_text(actor->thread->process->name));
    return row;
}

static json_t *party_json(const struct wh_party *party,
                          json_t *(*stack_json)(const struct wh_stack *))
{
    json_t *row = row_of(party->actor);
    WH_SET(row, "tid", wh_json_number(party->actor->thread->tid));
    WH_SET(row, "thread", wh_json_actor_name(party->actor));
    WH_SET(row, "task", wh_json_task_name(party->actor));
    WH_SET(row, "request", wh_json_text(party->request));
    WH_SET(row, "time_ns", wh_json_number(party->time_ns));
    WH_SET(row, "stack", stack_json(party->stack));
    if (party->native_stack)
        WH_SET(row, "native_stack", wh_json_stack(party->native_stack));
    return row;
}

json_t *wh_json_culprit(const struct wh_party *party)
{
    json_t *row = party_json(party, wh_json_stack);
    WH_SET(row, "acquired_stack", wh_json_stack(party->acquired_stack));
    return row;
}

static json_t *parties_json(const struct wh_parties *parties, bool culprits,
                            json_t *(*stack_json)(const struct wh_stack *))
{
    json_t *list = json_array();
    WH_EACH_IN (const struct wh_party, party, parties->list)
        json_array_append_new(list,
                              culprits ? wh_json_culprit(party) : party_json(party, stack_json));
    return list;
}

static json_t *edges_json(const GArray *edges)
{
    json_t *list = json_array();
    WH_EACH_IN (const struct wh_edge, edge, edges) {
        json_t *row = row_of(edge->actor);
        WH_SET(row, "thread", wh_json_actor_name(edge->actor));
        WH_SET(row, "task", wh_json_task_name(edge->actor));
        WH_SET(row, "request", wh_json_text(edge->request));
        if (edge->episode)
            WH_SET(row, "episode", wh_json_text(edge->episode));
        WH_SET(row, "holds", wh_json_resource_name(edge->holds));
        WH_SET(row, "hold_stack", wh_json_stack(edge->hold_stack));
        WH_SET(row, "wants", wh_json_resource_name(edge->wants));
        WH_SET(row, "want_stack", wh_json_stack(edge->want_stack));
        if (edge->native_stack)
            WH_SET(row, "native_stack", wh_json_stack(edge->native_stack));
        WH_SET(row, "from", wh_json_actor_name(edge->from));
        WH_SET(row, "from_task", wh_json_task_name(edge->from));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *threads_json(const struct wh_parties *parties)
{
    json_t *threads = parties_json(parties, false, wh_json_table_stack);
    for (size_t i = 0; i < json_array_size(threads); i++)
        json_object_del(json_array_get(threads, i), "stack");
    return threads;
}

static json_t *chain_json(const struct wh_part *chain)
{
    json_t *list = json_array();
    for (const struct wh_link *link = chain->links; link < chain->links + chain->length; link++)
        json_array_append_new(
            list, json_pack("{so so so so so}", "thread", wh_json_actor_name(link->actor), "task",
                            wh_json_task_name(link->actor), "process_name",
                            link->actor ? wh_json_known_text(link->actor->thread->process->name)
                                        : json_null(),
                            "waits_for", wh_json_resource_name(link->resource), "stack",
                            wh_json_table_stack(link->stack)));
    return list;
}

static json_t *roots_json(const struct wh_roots *roots)
{
    static const char *const states[] = {[WH_RAN] = "running",
                                         [WH_WAS_BLOCKED] = "blocked",
                                         [WH_GAVE_UP] = "gave_up",
                                         [WH_STILL_WAITS] = "waiting"};
    if (!roots->time_ns)
        return json_null();
    json_t *list = json_array();
    for (const struct wh_root *root = roots->list; root < roots->list + roots->count; root++) {
        json_t *row = json_object();
        WH_SET(row, "time_ns", wh_json_number(root->time_ns));
        WH_SET(row, "state", json_string(states[root->chain->outcome]));
        WH_SET(row, "doing", wh_json_text(wh_root_doing(root)));
        WH_SET(row, "stack", wh_json_table_stack(wh_root_link(root)->stack));
        WH_SET(row, "threads", threads_json(&root->actors));
        WH_SET(row, "more_threads", wh_json_number(root->actors.omitted));
        WH_SET(row, "chain", chain_json(root->chain));
        json_array_append_new(list, row);
    }
    return json_pack("{so so so so}", "time_ns", wh_json_number(roots->time_ns), "gave_up_ns",
                     wh_json_number(roots->gave_up_ns), "unexplained_ns",
                     wh_json_number(roots->unexplained_ns), "roots", list);
}

static json_t *incident_json(const struct wh_incident *worst)
{
    if (!worst->duration_ns)
        return json_null();
    json_t *row = json_object();
    WH_SET(row, "start_ns", wh_json_number(worst->start_ns));
    WH_SET(row, "duration_ns", wh_json_number(worst->duration_ns));
    WH_SET(row, "holder", wh_json_actor_name(worst->holder));
    WH_SET(row, "holder_task", wh_json_task_name(worst->holder));
    WH_SET(row, "waiter", wh_json_actor_name(worst->waiter));
    WH_SET(row, "waiter_task", wh_json_task_name(worst->waiter));
    return row;
}

json_t *wh_json_gain(const struct wh_gain *gain)
{
    if (!gain->change)
        return json_null();
    return json_pack("{so so so so so}", "change", wh_json_text(gain->change), "recorded_ns",
                     wh_json_number(gain->recorded_ns), "predicted_ns",
                     wh_json_number(gain->predicted_ns), "low_ns", wh_json_number(gain->low_ns),
                     "high_ns", wh_json_number(gain->high_ns));
}

json_t *wh_json_finding(const struct wh_finding *finding)
{
    json_t *row = wh_json_row_of(finding->process);
    WH_SET(row, "kind", json_string(finding->kind));
    WH_SET(row, "cost_ns", wh_json_number(finding->cost_ns));
    WH_SET(row, "summary", wh_json_text(finding->summary));
    WH_SET(row, "advice", wh_json_text(finding->advice));
    WH_SET(row, "resource", wh_json_resource_name(finding->resource));
    WH_SET(row, "activity", json_string(wh_activity_name(finding->activity)));
    WH_SET(row, "culprits", parties_json(&finding->culprits, true, wh_json_stack));
    WH_SET(row, "victims", parties_json(&finding->victims, false, wh_json_stack));
    WH_SET(row, "more_culprits", wh_json_number(finding->culprits.omitted));
    WH_SET(row, "more_victims", wh_json_number(finding->victims.omitted));
    WH_SET(row, "more_culprits_ns", wh_json_number(finding->culprits.omitted_ns));
    WH_SET(row, "more_victims_ns", wh_json_number(finding->victims.omitted_ns));
    WH_SET(row, "edges", edges_json(finding->edges));
    WH_SET(row, "worst", incident_json(&finding->worst));
    WH_SET(row, "explanation", roots_json(&finding->roots));
    WH_SET(row, "prediction", wh_json_gain(&finding->gain));
    return row;
}

json_t *wh_json_findings(const struct wh_report *report)
{
    json_t *list = json_array();
    for (guint i = 0; i < report->findings->len; i++)
        json_array_append_new(list, wh_json_finding(report->findings->pdata[i]));
    return list;
}

static json_t *place_json(const struct wh_unexplained_place *place)
{
    json_t *row = json_object();
    WH_SET(row, "time_ns", wh_json_number(place->time_ns));
    WH_SET(row, "what", wh_json_text(place->words));
    WH_SET(row, "resource", wh_json_resource_name(place->resource));
    WH_SET(row, "unfinished", json_boolean(place->unfinished));
    WH_SET(row, "stack", wh_json_table_stack(place->stack));
    WH_SET(row, "threads", threads_json(&place->threads));
    WH_SET(row, "more_threads", wh_json_number(place->threads.omitted));
    WH_SET(row, "why", wh_json_text(place->why));
    WH_SET(row, "wakers", parties_json(&place->wakers, false, wh_json_table_stack));
    WH_SET(row, "explanation", roots_json(&place->roots));
    return row;
}

json_t *wh_json_unexplained(const struct wh_report *report)
{
    g_autoptr(wh_unexplained) unexplained = wh_unexplained_of(report->recording, report->findings);
    json_t *places = json_array();
    WH_EACH (const struct wh_unexplained_place, place, unexplained->places)
        json_array_append_new(places, place_json(place));
    return json_pack("{so sf so}", "time_ns", wh_json_number(unexplained->time_ns), "share",
                     unexplained->share, "places", places);
}

json_t *wh_json_critical_path(const struct wh_critical_path *path)
{
    if (!path)
        return json_null();
    json_t *parts = json_array();
    WH_EACH_IN (const struct wh_path_line, line, path->lines) {
        if (!line->time_ns)
            continue;
        json_t *part = json_object();
        WH_SET(part, "time_ns", wh_json_number(line->time_ns));
        WH_SET(part, "state", json_string(line->state));
        WH_SET(part, "resource", wh_json_resource_name(line->resource));
        WH_SET(part, "stack", wh_json_table_stack(line->stack));
        WH_SET(part, "threads", threads_json(&line->actors));
        WH_SET(part, "more_threads", wh_json_number(line->actors.omitted));
        json_array_append_new(parts, part);
    }
    json_t *row = wh_json_row_of(path->process);
    WH_SET(row, "time_ns", wh_json_number(path->time_ns));
    WH_SET(row, "parts", parts);
    WH_SET(row, "off_path", parties_json(&path->bystanders, false, wh_json_table_stack));
    WH_SET(row, "more_off_path", wh_json_number(path->bystanders.omitted));
    return row;
}
