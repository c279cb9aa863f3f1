#include "analysis/findings/finding.h"

static void clear_edge(void *element)
{
    struct wh_edge *edge = element;
    g_free(edge->hold_words);
    g_free(edge->want_words);
}

void wh_roots_clear(struct wh_roots *roots)
{
    for (uint32_t i = 0; i < roots->count; i++) {
        g_array_unref(roots->list[i].actors.list);
        g_free(roots->list[i].chain);
    }
    *roots = (struct wh_roots){0};
}

void wh_finding_free(void *element)
{
    struct wh_finding *finding = element;
    g_free(finding->summary);
    g_free(finding->advice);
    g_free(finding->gain.change);
    WH_UNREF(g_array, finding->culprits.list, finding->victims.list, finding->edges);
    wh_roots_clear(&finding->roots);
    g_free(finding);
}

struct wh_finding *wh_finding_new(const char *kind, const struct wh_process *process,
                                  const struct wh_resource *resource)
{
    struct wh_finding finding = {kind,
                                 process,
                                 resource,
                                 .culprits.list = WH_ARRAY_OF(struct wh_party),
                                 .victims.list = WH_ARRAY_OF(struct wh_party),
                                 .edges = WH_ARRAY_OF(struct wh_edge)};
    g_array_set_clear_func(finding.edges, clear_edge);
    return g_memdup2(&finding, sizeof finding);
}
