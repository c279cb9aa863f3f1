/* A holder that was itself waiting is not the root culprit: the blame moves up the chain. */
#include "analysis/explain/totals.h"
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

#include <string.h>

/* With this much of its holds spent waiting upstream, a finding says nothing of its own. */
static const double ECHO_SHARE = 0.8;

/* What the holder waited for in this part, unless that is another of the same sort. */
static const struct wh_resource *upstream_of(const struct wh_part *part)
{
    const struct wh_resource *awaited = part->length > 1 ? part->links[1].resource : NULL;
    return wh_whole_of(awaited) == wh_whole_of(part->links[0].resource) ? NULL : awaited;
}

void wh_look_upstream(struct wh_finding *finding, enum wh_op op)
{
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain_by_holders(explanation, finding->resource, op, finding->cost_ns);
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t seen_ns = 0, most_ns = 0;
    WH_EACH (const struct wh_part, part, explanation->parts) {
        const struct wh_resource *upstream = upstream_of(part);
        if (part->length > 1 && (part->links[1].resource || !wh_is_gap(part->outcome)))
            seen_ns += part->time_ns;
        if (!upstream)
            continue;
        if (!g_hash_table_contains(sums, upstream))
            g_hash_table_insert(sums, (void *)upstream, g_new0(uint64_t, 1));
        uint64_t *sum_ns = g_hash_table_lookup(sums, upstream);
        *sum_ns += part->time_ns;
        if (*sum_ns > most_ns) {
            most_ns = *sum_ns;
            finding->upstream = upstream;
        }
    }
    finding->upstream_share = wh_share(most_ns, seen_ns);

    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    WH_EACH (struct wh_part, part, explanation->parts)
        if (finding->activity == WH_DOING_WAIT && most_ns && upstream_of(part) == finding->upstream)
            g_ptr_array_add(parts, part);
    finding->roots = wh_roots_of(parts, 1);
}

static bool is_echo(const struct wh_finding *finding, const struct wh_finding *cause)
{
    /* The GIL's cost stays the GIL's alone, and a task's delay is no thread's wait. */
    return finding->upstream_share >= ECHO_SHARE && cause->resource->category != WH_CATEGORY_GIL &&
           !finding->delays_work && !cause->delays_work;
}

static void add_victim(struct wh_parties *victims, const struct wh_party *victim)
{
    WH_EACH_IN (struct wh_party, known, victims->list) {
        if (known->actor == victim->actor) {
            if (victim->time_ns > known->time_ns)
                known->stack = victim->stack;
            known->time_ns += victim->time_ns;
            return;
        }
    }
    g_array_append_vals(victims->list, victim, 1);
}

static void absorb(struct wh_finding *cause, const struct wh_finding *echo)
{
    WH_EACH_IN (struct wh_party, culprit, cause->culprits.list) {
        double share = wh_share(culprit->time_ns, cause->cost_ns);
        culprit->time_ns += (uint64_t)(share * (double)echo->cost_ns);
    }
    WH_EACH_IN (const struct wh_party, victim, echo->victims.list)
        add_victim(&cause->victims, victim);
    cause->victims.omitted += echo->victims.omitted;
    cause->victims.omitted_ns += echo->victims.omitted_ns;
    wh_rank_parties(&cause->victims);
    cause->cost_ns += echo->cost_ns;

    g_autofree char *middle = wh_name_parties(&echo->culprits);
    g_autofree char *waited = wh_victims_waited(echo);
    g_autofree char *name = wh_name_resource(echo->resource);
    cause->summary[strlen(cause->summary) - 1] = '\0';
    wh_append(&cause->summary, "; behind %s, %s for %s.", middle, waited, name);
}

/* How many findings lie upstream; WH_LONGEST_CHAIN if they go round in a circle. */
static int depth_of(const struct wh_finding *finding, GHashTable *by_resource)
{
    int depth = 0;
    while (depth < WH_LONGEST_CHAIN &&
           (finding = g_hash_table_lookup(by_resource, finding->upstream)))
        depth++;
    return depth;
}

void wh_follow_chains(struct wh_inquiry *inquiry)
{
    GPtrArray *findings = inquiry->findings;
    g_autoptr(GHashTable) by_resource = g_hash_table_new(NULL, NULL);
    WH_EACH (struct wh_finding, finding, findings) {
        const struct wh_finding *rival = g_hash_table_lookup(by_resource, finding->resource);
        if (finding->resource && (!rival || finding->harm_ns > rival->harm_ns))
            g_hash_table_insert(by_resource, (void *)finding->resource, finding);
    }

    /* From the far end of each chain, so that harm arrives at its root. */
    g_autoptr(GPtrArray) echoes = g_ptr_array_new();
    for (int depth = WH_LONGEST_CHAIN - 1; depth > 0; depth--) {
        WH_EACH (struct wh_finding, finding, findings) {
            if (!finding->resource || depth_of(finding, by_resource) != depth)
                continue;
            struct wh_finding *cause = g_hash_table_lookup(by_resource, finding->upstream);
            bool echo = is_echo(finding, cause);
            double passed_ns = finding->harm_ns * (echo ? 1 : finding->upstream_share);
            cause->harm_ns += passed_ns;
            finding->harm_ns -= passed_ns;
            if (echo) {
                absorb(cause, finding);
                g_ptr_array_add(echoes, finding);
            }
        }
    }
    for (guint i = 0; i < echoes->len; i++)
        g_ptr_array_remove(findings, echoes->pdata[i]);
}
