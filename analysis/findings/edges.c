#include "analysis/findings/edges.h"

#include "analysis/findings/phrases.h"
#include "analysis/model/words.h"

enum {
    MOST_TOLD = 3
};

void wh_add_edge(struct wh_finding *finding, struct wh_edge edge, uint64_t time_ns)
{
    struct wh_party culprit = {edge.actor, time_ns,
                               .stack = edge.last_stack ?: edge.want_stack ?: edge.hold_stack,
                               .acquired_stack = edge.holds ? edge.hold_stack : NULL};
    g_array_append_val(finding->edges, edge);
    g_array_append_val(finding->culprits.list, culprit);
}

static guint count_edges(const struct wh_finding *finding)
{
    return finding->edges->len + finding->culprits.omitted;
}

static void tell_edge(struct wh_finding *finding, guint index)
{
    const struct wh_edge *edge = &g_array_index(finding->edges, struct wh_edge, index);
    const struct wh_actor *first = g_array_index(finding->edges, struct wh_edge, 0).actor;
    const struct wh_process *process = edge->actor->thread->process;
    wh_append(&finding->summary, "%s%s", index ? "; " : "", edge->actor->name);
    if (process != first->thread->process && g_str_equal(edge->actor->name, first->name))
        wh_append(&finding->summary, " of process %u", process->pid);
    wh_append(&finding->summary, " %s%s%s", edge->hold_words ?: "",
              edge->hold_words && edge->want_words ? " and " : "", edge->want_words ?: "");
}

void wh_tell_edges(struct wh_finding *finding, bool goes_on_about_last)
{
    guint before_last = count_edges(finding) - goes_on_about_last;
    for (guint i = 0; i < MIN(before_last, MOST_TOLD); i++)
        tell_edge(finding, i);
    if (before_last > MOST_TOLD)
        wh_append(&finding->summary, "; and so on through %s more",
                  wh_count(before_last - MOST_TOLD).text);
    if (goes_on_about_last)
        tell_edge(finding, finding->edges->len - 1);
}

void wh_tell_none_can_go_on(struct wh_finding *finding)
{
    guint count = count_edges(finding);
    wh_append(&finding->summary, ", so %s go on.",
              count == 1   ? "it cannot"
              : count == 2 ? "neither can"
                           : "none can");
}
