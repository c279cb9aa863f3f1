/* gc_pause: the garbage collector kept the GIL, or stopped the world. */
#include "analysis/findings/pauses.h"

static void find(struct wh_inquiry *inquiry, const struct wh_resource *gil)
{
    if (gil->category != WH_CATEGORY_GIL)
        return;
    g_autoptr(GPtrArray) blames =
        wh_select(gil->blames, (struct wh_match){.causes = WH_BIT(WH_CAUSE_GC)});
    struct wh_finding *finding = wh_find_pause(inquiry, gil, blames, NULL);
    if (!finding)
        return;

    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *at = wh_at_place(&finding->culprits);
    g_autofree char *effect = wh_pause_effect(finding);
    finding->activity = WH_DOING_GC;
    finding->summary = g_strdup_printf("Garbage collections in %s%s %s%s.", culprits, at,
                                       wh_wording_of(gil->kind)->paused, effect);
    finding->advice = g_strconcat("A full collection visits every container that is alive. Collect "
                                  "less often (gc.set_threshold), or keep fewer objects.",
                                  wh_wording_of(gil->kind)->gc_advice, NULL);
}

const struct wh_rule wh_gc_pause_rule = {"gc_pause", WH_TIER_DELAY, .in_resource = find};
