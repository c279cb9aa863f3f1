/* gil_stall: one line kept the GIL without a break, or stopped the world. A finding a line. */
#include "analysis/findings/pauses.h"

static enum wh_activity activity_at(const struct wh_resource *gil, const struct wh_stack *line)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    WH_EACH (struct wh_tally, sample, gil->blame_samples) {
        if (wh_same_line(sample->stack, line))
            g_ptr_array_add(samples, sample);
    }
    return wh_conduct_of(samples).mostly;
}

static const char *advice_for(const struct wh_finding *finding)
{
    if (finding->activity == WH_DOING_SLEEP || finding->activity == WH_DOING_IO ||
        finding->activity == WH_DOING_WAIT)
        return "This call blocks in native code without letting go of the GIL. Release it there "
               "(Py_BEGIN_ALLOW_THREADS; ctypes.CDLL rather than PyDLL), or call it in another "
               "process.";
    return "Python cannot switch threads inside one C call or operator, so moving it to a thread "
           "does not help. Split the work into smaller pieces, run it in another process, or use "
           "a library that releases the GIL.";
}

static void find_stall(struct wh_inquiry *inquiry, const struct wh_resource *gil,
                       const GPtrArray *blames)
{
    const struct wh_tally *first = blames->pdata[0];
    const struct wh_stack *line = wh_stack_user_frame(first->stack);
    struct wh_finding *finding = wh_find_pause(inquiry, gil, blames, line);
    if (!finding)
        return;

    g_autofree char *culprits = wh_name_parties(&finding->culprits);
    g_autofree char *at = wh_at_place(&finding->culprits);
    g_autofree char *effect = wh_pause_effect(finding);
    finding->activity = activity_at(gil, line);
    const struct wh_wording *wording = wh_wording_of(gil->kind);
    finding->summary =
        g_strdup_printf("%s %s%s%s.", culprits, wording->stalled ?: wording->paused, at, effect);
    finding->advice = g_strdup(wording->stall_advice ?: advice_for(finding));
}

static void find(struct wh_inquiry *inquiry, const struct wh_resource *gil)
{
    if (gil->category != WH_CATEGORY_GIL)
        return;
    unsigned causes = wh_is_gil(gil) ? WH_BIT(WH_CAUSE_STALL) : ~WH_BIT(WH_CAUSE_GC);
    g_autoptr(GPtrArray) blames = wh_select(gil->blames, (struct wh_match){.causes = causes});

    g_autoptr(GHashTable) by_line = g_hash_table_new(wh_line_hash, wh_line_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    WH_EACH (struct wh_tally, blame, blames) {
        const struct wh_stack *line = wh_stack_user_frame(blame->stack);
        GPtrArray *group = g_hash_table_lookup(by_line, line);
        if (!group) {
            group = g_ptr_array_new();
            g_hash_table_insert(by_line, (void *)line, group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, blame);
    }
    for (guint i = 0; i < groups->len; i++)
        find_stall(inquiry, gil, groups->pdata[i]);
}

const struct wh_rule wh_gil_stall_rule = {"gil_stall", WH_TIER_DELAY, .in_resource = find};
