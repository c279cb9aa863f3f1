/* The list of rules, and the ranking of what they find. */
#include "analysis/findings/findings.h"

#include "analysis/findings/backstage.h"
#include "analysis/findings/native.h"
#include "analysis/findings/requests.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

/* In the order they run: a rule leaves out what those above it have explained. */
#define EACH_RULE(X)   \
    X(deadlock)        \
    X(dead_holder)     \
    X(process_cycle)   \
    X(open_output)     \
    X(lost_work)       \
    X(gc_pause)        \
    X(gil_stall)       \
    X(gil_contention)  \
    X(lock_contention) \
    X(loop_blocked)    \
    X(queue_full)      \
    X(pool_exhausted)  \
    X(handed_loans)    \
    X(busy_workers)    \
    X(backlog)         \
    X(starved)         \
    X(oversubscribed)  \
    X(busy_listeners)  \
    X(hang)            \
    X(slow_peer)       \
    X(slow_result)     \
    X(lock_order)      \
    X(lock_order_by_site)

#define DECLARE(name) extern const struct wh_rule wh_##name##_rule;
EACH_RULE(DECLARE)
#define ADDRESS(name) &wh_##name##_rule,
static const struct wh_rule *const rules[] = {EACH_RULE(ADDRESS)};

const char *wh_kind_of_rule(size_t rule)
{
    return rule < G_N_ELEMENTS(rules) ? rules[rule]->kind : NULL;
}

bool wh_is_judged(const struct wh_resource *resource, enum wh_op op)
{
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++)
        if (rules[row]->judges && rules[row]->judges(resource, op))
            return true;
    return false;
}

static void tell_roots(struct wh_finding *finding)
{
    if (!finding->roots.count || !finding->upstream || finding->has_own_roots)
        return;
    g_autofree char *name = wh_name_resource(finding->upstream);
    g_autofree char *roots = wh_describe_roots(&finding->roots);
    wh_append(&finding->summary, " Of the wait for %s, %s.", name, roots);
}

/* Whatever the kind, a culprit that died of an exception is where to look first. */
static void tell_exception(struct wh_finding *finding)
{
    const struct wh_incident *worst = &finding->worst;
    WH_EACH_IN (const struct wh_party, culprit, finding->culprits.list) {
        const struct wh_thread *thread = culprit->actor->thread;
        bool came_later =
            worst->duration_ns && thread->end_ns >= worst->start_ns + worst->duration_ns;
        if (!thread->exception || !thread->ended || came_later)
            continue;
        g_autofree char *place = wh_stack_place(thread->exception_stack);
        wh_append(&finding->summary, " %s died of %s at %s.", culprit->actor->name,
                  thread->exception, place);
        return;
    }
}

/* Says what makes the cost more or less than it seems. */
static void qualify(struct wh_finding *finding, const struct wh_recording *recording)
{
    if (finding->stopped_ns > finding->cost_ns / 10)
        wh_append(&finding->summary, " For %s of that, the whole process was stopped.",
                  wh_duration(finding->stopped_ns).text);
    if (finding->oldest_ns)
        wh_append(&finding->summary, " The waiting began before the %s, %s before its end.",
                  wh_window_noun(&recording->options.window), wh_duration(finding->oldest_ns).text);
}

/* What processes share is examined once, as a whole, and reported where it was waited for most. */
static void examine_resource(struct wh_inquiry *inquiry, const struct wh_rule *rule,
                             const struct wh_resource *resource)
{
    const struct wh_resource *whole = wh_whole_of(resource);
    if (whole->process != resource->process || whole->id != resource->id ||
        g_hash_table_contains(inquiry->explained, resource) ||
        g_hash_table_contains(inquiry->explained, whole))
        return;
    guint first = inquiry->findings->len;
    rule->in_resource(inquiry, whole);
    for (guint i = first; i < inquiry->findings->len; i++) {
        struct wh_finding *finding = inquiry->findings->pdata[i];
        if (finding->resource == whole)
            finding->resource = resource;
    }
}

static void apply(const struct wh_rule *rule, struct wh_inquiry *inquiry)
{
    const struct wh_process *process = inquiry->process;
    inquiry->kind = rule->kind;
    if (rule->needs_tracer && process->from_outside)
        return;
    if (rule->in_process)
        rule->in_process(inquiry);
    for (guint i = 0; rule->in_resource && i < process->resources->len; i++)
        examine_resource(inquiry, rule, process->resources->pdata[i]);
}

static GPtrArray *conclude(struct wh_inquiry *inquiry)
{
    wh_follow_chains(inquiry);
    WH_EACH (struct wh_finding, finding, inquiry->findings) {
        wh_tell_native(finding);
        tell_roots(finding);
        tell_exception(finding);
        qualify(finding, inquiry->process->recording);
    }
    return inquiry->findings;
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

bool wh_is_hang(const char *kind)
{
    return tier_of(kind) == WH_TIER_HANG;
}

static int worst_first(gconstpointer left, gconstpointer right)
{
    const struct wh_finding *a = *(void *const *)left, *b = *(void *const *)right;
    return (int)tier_of(a->kind) - (int)tier_of(b->kind) ?: WH_COMPARE(b->harm_ns, a->harm_ns);
}

GPtrArray *wh_find(const struct wh_recording *recording)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(wh_finding_free);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) inquiries = WH_ARRAY_OF(struct wh_inquiry);
    WH_EACH (const struct wh_process, process, recording->processes) {
        struct wh_inquiry inquiry = {.process = process,
                                     .findings = g_ptr_array_new_with_free_func(wh_finding_free),
                                     .explained = explained};
        g_array_append_val(inquiries, inquiry);
    }
    for (size_t row = 0; row < G_N_ELEMENTS(rules); row++) {
        struct wh_inquiry overall = {
            .kind = rules[row]->kind, .findings = findings, .explained = explained};
        if (rules[row]->in_recording)
            rules[row]->in_recording(&overall, recording);
        WH_EACH_IN (struct wh_inquiry, inquiry, inquiries)
            apply(rules[row], inquiry);
    }
    WH_EACH_IN (struct wh_inquiry, inquiry, inquiries)
        g_ptr_array_extend_and_steal(findings, conclude(inquiry));
    wh_drop_backstage(findings);
    WH_EACH (struct wh_finding, finding, findings)
        wh_name_requests(finding);
    g_ptr_array_sort(findings, worst_first);
    return findings;
}
