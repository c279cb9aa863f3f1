#include "analysis/findings/backstage.h"

#include "analysis/findings/rule.h"

static bool is_in_module(const struct wh_stack *stack)
{
    for (; stack; stack = stack->caller)
        if (g_str_has_suffix(stack->function->file, "/whoheld/_recording.py") ||
            g_str_has_suffix(stack->function->file, "/whoheld/_companion.py"))
            return true;
    return false;
}

bool wh_is_backstage(const struct wh_actor *actor, const struct wh_stack *stack)
{
    return (actor && actor->thread->in_harness) || is_in_module(stack);
}

/* The program's threads may have a trifling part in what the harness suffers, as for the GIL. */
static bool has_only_such_victims(const struct wh_finding *finding)
{
    uint64_t backstage_ns = 0, others_ns = finding->victims.omitted_ns;
    WH_EACH_IN (const struct wh_party, victim, finding->victims.list)
        *(wh_is_backstage(victim->actor, victim->stack) ? &backstage_ns : &others_ns) +=
            victim->time_ns;
    return backstage_ns && others_ns < WH_LEAST_NS && !finding->edges->len;
}

/* With only one thread of its own in it, the program has nothing to change. */
static bool shares_gil_with_harness(const struct wh_finding *finding)
{
    if (!finding->resource || finding->resource->category != WH_CATEGORY_GIL)
        return false;
    const struct wh_thread *own = NULL;
    bool has_harness = false;
    const GArray *sides[] = {finding->culprits.list, finding->victims.list};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        WH_EACH_IN (const struct wh_party, party, sides[i]) {
            const struct wh_thread *thread = party->actor->thread;
            if (!thread->in_harness && own && own != thread)
                return false;
            has_harness |= thread->in_harness;
            own = thread->in_harness ? own : thread;
        }
    }
    return has_harness;
}

static bool is_harness_loop(const struct wh_finding *finding)
{
    const struct wh_harness *harness = finding->process->recording->options.harness;
    return g_str_equal(finding->kind, "loop_blocked") && finding->victims.list->len &&
           wh_harness_has_loop(harness, wh_party_at(&finding->victims, 0)->actor->thread->tid);
}

static bool is_modules_doing(const struct wh_finding *finding)
{
    return finding->culprits.list->len && is_in_module(wh_party_at(&finding->culprits, 0)->stack);
}

void wh_drop_backstage(GPtrArray *findings)
{
    for (guint i = findings->len; i-- > 0;) {
        const struct wh_finding *finding = findings->pdata[i];
        if (has_only_such_victims(finding) || shares_gil_with_harness(finding) ||
            is_harness_loop(finding) || is_modules_doing(finding))
            g_ptr_array_remove_index(findings, i);
    }
}
