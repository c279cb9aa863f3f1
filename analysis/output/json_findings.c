/* The findings of the JSON report. */
#include "analysis/findings/findings.h"
#include "analysis/model/words.h"
#include "analysis/output/json.h"

static json_t *thread_name(const struct wh_thread *thread)
{
    return wh_json_text(thread ? thread->name : NULL);
}

static json_t *resource_json(const struct wh_resource *resource)
{
    if (!resource)
        return json_null();
    return json_pack("{ss so}", "kind", wh_kind_name(resource->kind), "name",
                     wh_json_text(resource->label));
}

static json_t *parties_json(const struct wh_parties *parties, bool culprits)
{
    json_t *list = json_array();
    for (guint i = 0; i < parties->list->len; i++) {
        const struct wh_party *party = &g_array_index(parties->list, struct wh_party, i);
        json_t *row = json_pack(
            "{so so so so so}", "pid", wh_json_number(party->thread->process->pid), "tid",
            wh_json_number(party->thread->tid), "thread", thread_name(party->thread), "time_ns",
            wh_json_number(party->time_ns), "stack", wh_json_stack(party->stack));
        if (culprits)
            json_object_set_new(row, "acquired_stack", wh_json_stack(party->acquired_stack));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *edges_json(const GArray *edges)
{
    json_t *list = json_array();
    for (guint i = 0; i < edges->len; i++) {
        const struct wh_edge *edge = &g_array_index(edges, struct wh_edge, i);
        json_t *row = json_object();
        json_object_set_new(row, "pid", wh_json_number(edge->thread->process->pid));
        json_object_set_new(row, "thread", thread_name(edge->thread));
        json_object_set_new(row, "holds", resource_json(edge->holds));
        json_object_set_new(row, "hold_stack", wh_json_stack(edge->hold_stack));
        json_object_set_new(row, "wants", resource_json(edge->wants));
        json_object_set_new(row, "want_stack", wh_json_stack(edge->want_stack));
        json_object_set_new(row, "from", thread_name(edge->from));
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *instance_json(const struct wh_instance *worst)
{
    if (!worst->duration_ns)
        return json_null();
    json_t *row = json_object();
    json_object_set_new(row, "start_ns", wh_json_number(worst->start_ns));
    json_object_set_new(row, "duration_ns", wh_json_number(worst->duration_ns));
    json_object_set_new(row, "holder", thread_name(worst->holder));
    json_object_set_new(row, "waiter", thread_name(worst->waiter));
    return row;
}

static json_t *finding_json(const struct wh_finding *finding)
{
    json_t *row = json_object();
    json_object_set_new(row, "kind", json_string(finding->kind));
    json_object_set_new(row, "pid", wh_json_number(finding->process->pid));
    json_object_set_new(row, "cost_ns", wh_json_number(finding->cost_ns));
    json_object_set_new(row, "summary", wh_json_text(finding->summary));
    json_object_set_new(row, "advice", wh_json_text(finding->advice));
    json_object_set_new(row, "resource", resource_json(finding->resource));
    json_object_set_new(row, "activity", json_string(wh_activity_name(finding->activity)));
    json_object_set_new(row, "culprits", parties_json(&finding->culprits, true));
    json_object_set_new(row, "victims", parties_json(&finding->victims, false));
    json_object_set_new(row, "more_culprits", wh_json_number(finding->culprits.omitted));
    json_object_set_new(row, "more_victims", wh_json_number(finding->victims.omitted));
    json_object_set_new(row, "edges", edges_json(finding->edges));
    json_object_set_new(row, "worst", instance_json(&finding->worst));
    return row;
}

json_t *wh_json_findings(const struct wh_report *report)
{
    json_t *list = json_array();
    for (guint i = 0; i < report->findings->len; i++)
        json_array_append_new(list, finding_json(report->findings->pdata[i]));
    return list;
}
