/* The list of rules, and the ranking of what they find. */
#include "analysis/findings/findings.h"

#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

/* In the order they run: a rule leaves out what those above it have explained. */
#define EACH_RULE(X)      \
    X(deadlock)           \
    X(gc_pause)           \
    X(gil_stall)          \
    X(gil_contention)     \
    X(lock_contention)    \
    X(queue_full)         \
    X(pool_exhausted)     \
    X(saturated_executor) \
    X(lock_order)

#define DECLARE(name) extern const struct wh_rule wh_##name##_rule;
EACH_RULE(DECLARE)
#define ADDRESS(name) &wh_##name##_rule,
static const struct wh_rule *const rules[] = {EACH_RULE(ADDRESS)};

bool wh_is_judged(const struct wh_resource *resource, enum wh_op op)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++)
        if (rules[row]->judges && rules[row]->judges(resource, op))
            return true;
    return false;
}

static void tell_roots(struct wh_finding *finding)
{
    if (!finding->roots.count)
        return;
    g_autofree char *name = wh_name_resource(finding->upstream);
    g_autofree char *roots = wh_describe_roots(&finding->roots);
    wh_append(&finding->summary, " Of the wait for %s, %s.", name, roots);
}

/* Says what makes the cost more or less than it seems. */
static void qualify(struct wh_finding *finding, const struct wh_recording *recording)
{
    if (finding->stopped_ns > finding->cost_ns / 10)
        wh_append(&finding->summary, " For %s of that, the whole process was stopped.",
                  wh_duration(finding->stopped_ns).text);
    if (finding->oldest_ns)
        wh_append(&finding->summary, " The waiting began before the %s, %s before its end.",
                  recording->options.window.given ? "window" : "recording",
                  wh_duration(finding->oldest_ns).text);
}

static GPtrArray *examine(const struct wh_process *process)
{
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    struct wh_inquiry inquiry = {
        .process = process,
        .findings = g_ptr_array_new_with_free_func(wh_finding_free),
        .explained = explained,
    };
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++) {
        const struct wh_rule *rule = rules[row];
        inquiry.kind = rule->kind;
        if (rule->in_process)
            rule->in_process(&inquiry);
        for (guint i = 0; rule->in_resource && i < process->resources->len; i++)
            if (!g_hash_table_contains(explained, process->resources->pdata[i]))
                rule->in_resource(&inquiry, process->resources->pdata[i]);
    }
    wh_follow_chains(&inquiry);
    WH_EACH (struct wh_finding, finding, inquiry.findings) {
        tell_roots(finding);
        qualify(finding, process->recording);
    }
    return inquiry.findings;
}

static enum wh_tier tier_of(const char *kind)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++) {
        if (g_str_equal(rules[row]->kind, kind))
            return rules[row]->tier;
    }
    return WH_TIER_DELAY;
}

bool wh_is_bad_at_any_cost(const char *kind)
{
    return tier_of(kind) != WH_TIER_DELAY;
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    const struct wh_finding *a = *(void *const *)left, *b = *(void *const *)right;
    return (int)tier_of(a->kind) - (int)tier_of(b->kind) ?: WH_COMPARE(b->harm_ns, a->harm_ns);
}

GPtrArray *wh_find(const struct wh_recording *recording)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(wh_finding_free);
    for (guint i = 0; i < recording->processes->len; i++)
        g_ptr_array_extend_and_steal(findings, examine(recording->processes->pdata[i]));
    g_ptr_array_sort(findings, worst_first);
    return findings;
}
