/* The table of rules, and the ranking of what they find. */
#include "analysis/findings/rule.h"

enum tier {
    TIER_HANG,
    TIER_DELAY,
    TIER_RISK,
};

/* In the order they run: a rule leaves out what those above it have explained. */
static const struct rule {
    const char *kind;
    enum tier tier;
    void (*in_process)(struct wh_inquiry *);
    void (*in_resource)(struct wh_inquiry *, const struct wh_resource *);
} RULES[] = {
    {"deadlock", TIER_HANG, .in_process = wh_find_deadlocks},
    {"gc_pause", TIER_DELAY, .in_resource = wh_find_gc_pause},
    {"gil_stall", TIER_DELAY, .in_resource = wh_find_gil_stalls},
    {"gil_contention", TIER_DELAY, .in_resource = wh_find_gil_contention},
    {"lock_contention", TIER_DELAY, .in_resource = wh_find_lock_contention},
    {"queue_full", TIER_DELAY, .in_resource = wh_find_full_queue},
    {"pool_exhausted", TIER_DELAY, .in_resource = wh_find_exhausted_pool},
    {"pool_exhausted", TIER_DELAY, .in_resource = wh_find_saturated_executor},
    {"lock_order", TIER_RISK, .in_process = wh_find_lock_orders},
};

static void clear_edge(void *element)
{
    struct wh_edge *edge = element;
    g_free(edge->hold_words);
    g_free(edge->want_words);
}

static void free_finding(void *element)
{
    struct wh_finding *finding = element;
    g_free(finding->summary);
    g_free(finding->advice);
    g_array_unref(finding->culprits.list);
    g_array_unref(finding->victims.list);
    g_array_unref(finding->edges);
    g_free(finding);
}

struct wh_finding *wh_finding_add(struct wh_inquiry *inquiry, const struct wh_resource *resource)
{
    struct wh_finding *finding = g_new0(struct wh_finding, 1);
    finding->kind = inquiry->kind;
    finding->process = inquiry->process;
    finding->resource = resource;
    finding->culprits.list = g_array_new(false, false, sizeof(struct wh_party));
    finding->victims.list = g_array_new(false, false, sizeof(struct wh_party));
    finding->edges = g_array_new(false, false, sizeof(struct wh_edge));
    g_array_set_clear_func(finding->edges, clear_edge);
    g_ptr_array_add(inquiry->findings, finding);
    return finding;
}

static GPtrArray *examine(const struct wh_process *process)
{
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    struct wh_inquiry inquiry = {
        .process = process,
        .findings = g_ptr_array_new_with_free_func(free_finding),
        .explained = explained,
    };
    for (const struct rule *rule = RULES; rule < RULES + G_N_ELEMENTS(RULES); rule++) {
        inquiry.kind = rule->kind;
        if (rule->in_process)
            rule->in_process(&inquiry);
        for (guint i = 0; rule->in_resource && i < process->resources->len; i++)
            if (!g_hash_table_contains(explained, process->resources->pdata[i]))
                rule->in_resource(&inquiry, process->resources->pdata[i]);
    }
    wh_follow_chains(&inquiry);
    return inquiry.findings;
}

static enum tier tier_of(const struct wh_finding *finding)
{
    const struct rule *rule = RULES;
    while (rule->kind != finding->kind)
        rule++;
    return rule->tier;
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    const struct wh_finding *a = *(void *const *)left, *b = *(void *const *)right;
    int by_tier = (int)tier_of(a) - (int)tier_of(b);
    return by_tier ? by_tier : (a->harm_ns < b->harm_ns) - (a->harm_ns > b->harm_ns);
}

GPtrArray *wh_find(const struct wh_recording *recording)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(free_finding);
    for (guint i = 0; i < recording->processes->len; i++)
        g_ptr_array_extend_and_steal(findings, examine(recording->processes->pdata[i]));
    g_ptr_array_sort(findings, worst_first);
    return findings;
}
