/* What earlier rules have found, so that one cause gets one finding. */
#include "analysis/findings/roots.h"
#include "analysis/findings/rule.h"

bool wh_is_found(const struct wh_inquiry *inquiry, const struct wh_resource *resource)
{
    WH_EACH (const struct wh_finding, finding, inquiry->findings)
        if (finding->resource == resource && !g_str_equal(finding->kind, "lock_contention"))
            return true;
    return false;
}

static bool has_party_at(const struct wh_parties *parties, const struct wh_stack *line)
{
    WH_EACH_IN (const struct wh_party, party, parties->list)
        if (party->stack && wh_same_line(party->stack, line))
            return true;
    return false;
}

static struct wh_finding *finding_at(const struct wh_inquiry *inquiry, const struct wh_stack *stack,
                                     bool victims_count)
{
    WH_EACH (struct wh_finding, finding, inquiry->findings) {
        if (!stack || (finding->resource && finding->resource->category == WH_CATEGORY_GIL))
            continue;
        if (has_party_at(&finding->culprits, stack) ||
            (victims_count && has_party_at(&finding->victims, stack)))
            return finding;
        for (uint32_t i = 0; i < finding->roots.count; i++)
            if (wh_same_line(wh_root_link(&finding->roots.list[i])->stack, stack))
                return finding;
    }
    return NULL;
}

struct wh_finding *wh_finding_that_blames(const struct wh_inquiry *inquiry,
                                          const struct wh_stack *stack)
{
    return finding_at(inquiry, stack, false);
}

bool wh_is_named(const struct wh_inquiry *inquiry, const struct wh_stack *stack)
{
    return finding_at(inquiry, stack, true);
}
