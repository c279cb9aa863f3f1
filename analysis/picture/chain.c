#include "analysis/picture/chain.h"

#include "analysis/explain/walk.h"

enum {
    INSTANTS = 64,
    MOST_VICTIMS = 16,
};

struct wh_part *wh_chain_during(const struct wh_actor *victim, uint64_t start_ns,
                                uint64_t duration_ns)
{
    g_autoptr(wh_explanation) explanation = wh_explanation_new();
    wh_explain(explanation, wh_waiter_in(victim), start_ns, start_ns + duration_ns,
               duration_ns / INSTANTS + 1);
    const struct wh_part *chief = NULL;
    WH_EACH (const struct wh_part, part, explanation->parts)
        if (part->length > 1 && (!chief || part->time_ns > chief->time_ns))
            chief = part;
    if (!chief || chief->time_ns < duration_ns / 4)
        return NULL;
    return g_memdup2(chief, sizeof *chief + chief->length * sizeof *chief->links);
}

static bool passes(const struct wh_part *chain, const struct wh_actor *waiter)
{
    for (uint32_t i = 0; i < chain->length; i++)
        if (chain->links[i].actor == wh_waiter_in(waiter) && chain->links[i].resource)
            return true;
    return false;
}

struct wh_part *wh_chain_of_incident(const struct wh_finding *finding)
{
    const struct wh_incident *worst = &finding->worst;
    if (!worst->waiter)
        return NULL;
    struct wh_part *longest = wh_chain_during(worst->waiter, worst->start_ns, worst->duration_ns);
    const GArray *victims = finding->victims.list;
    for (guint i = 0; longest && i < MIN(victims->len, MOST_VICTIMS); i++) {
        struct wh_part *chain = wh_chain_during(g_array_index(victims, struct wh_party, i).actor,
                                                worst->start_ns, worst->duration_ns);
        bool is_longer = chain && chain->length > longest->length && passes(chain, worst->waiter);
        g_free(is_longer ? longest : chain);
        longest = is_longer ? chain : longest;
    }
    return longest;
}
