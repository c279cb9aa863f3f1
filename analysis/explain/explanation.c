#include "analysis/explain/explanation.h"

#include "analysis/model/each.h"

#include <string.h>

static guint hash_part(const void *pointer)
{
    const struct wh_part *part = pointer;
    uint64_t hash = part->outcome;
    for (const struct wh_link *link = part->links; link < part->links + part->length; link++)
        hash = (hash + (uintptr_t)link->actor * 31 + (uintptr_t)link->stack) * 0x9e3779b97f4a7c15;
    return (guint)(hash >> 32);
}

static gboolean same_part(const void *first, const void *second)
{
    const struct wh_part *a = first, *b = second;
    return a->outcome == b->outcome && a->length == b->length &&
           memcmp(a->links, b->links, a->length * sizeof *a->links) == 0;
}

struct wh_explanation *wh_explanation_new(void)
{
    struct wh_explanation explanation = {0, g_ptr_array_new_with_free_func(g_free),
                                         g_hash_table_new(hash_part, same_part)};
    return g_memdup2(&explanation, sizeof explanation);
}

void wh_explanation_free(struct wh_explanation *explanation)
{
    g_hash_table_unref(explanation->set);
    g_ptr_array_unref(explanation->parts);
    g_free(explanation);
}

void wh_explanation_add(struct wh_explanation *explanation, const struct wh_part *part,
                        uint64_t time_ns)
{
    if (!time_ns)
        return;
    struct wh_part *own = g_hash_table_lookup(explanation->set, part);
    if (!own) {
        own = g_memdup2(part, sizeof *part + part->length * sizeof *part->links);
        own->time_ns = 0;
        g_hash_table_add(explanation->set, own);
        g_ptr_array_add(explanation->parts, own);
    }
    own->time_ns += time_ns;
    explanation->time_ns += time_ns;
}

bool wh_explanation_share(struct wh_explanation *explanation, const GPtrArray *parts,
                          uint64_t time_ns)
{
    uint64_t left_ns = 0;
    WH_EACH (const struct wh_part, part, parts)
        left_ns += part->time_ns;
    WH_EACH (const struct wh_part, part, parts) {
        uint64_t share_ns = wh_scale(time_ns, part->time_ns, left_ns);
        wh_explanation_add(explanation, part, share_ns);
        time_ns -= share_ns;
        left_ns -= part->time_ns;
    }
    return parts->len;
}
