/* Several recordings of one side become one: each figure is their median. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"

#include <math.h>

/* The deviation of normal values over their median distance from their median. */
static const double DEVIATION_A_DISTANCE = 1.48;

static int smallest_first(const void *a, const void *b)
{
    return WH_COMPARE(*(const double *)a, *(const double *)b);
}

double wh_median(GArray *numbers)
{
    g_array_sort(numbers, smallest_first);
    const double *sorted = (const double *)numbers->data;
    return (sorted[(numbers->len - 1) / 2] + sorted[numbers->len / 2]) / 2;
}

/* `sightings` has the item of each recording that has one. */
static struct wh_value combine(const GPtrArray *sightings, size_t recordings,
                               const struct wh_section *section, int figure)
{
    g_autoptr(GArray) amounts = g_array_new(FALSE, FALSE, sizeof(double));
    double below = 0, above = 0;
    for (size_t i = 0; i < recordings; i++) {
        struct wh_value value =
            wh_value_of(i < sightings->len ? sightings->pdata[i] : NULL, section, figure);
        if (value.amount >= 0)
            g_array_append_vals(amounts, &(double){(double)value.amount}, 1);
        below = hypot(below, value.below);
        above = hypot(above, value.above);
    }
    if (!amounts->len)
        return (struct wh_value){.amount = -1};
    double median = wh_median(amounts);
    WH_EACH_IN (double, amount, amounts)
        *amount = fabs(*amount - median);
    double between = WH_DEVIATIONS * DEVIATION_A_DISTANCE * wh_median(amounts) / sqrt(amounts->len);
    return (struct wh_value){(int64_t)MIN(median, 0x1p62), fmax(between, below / amounts->len),
                             fmax(between, above / amounts->len)};
}

/* What is new in `more` joins `items`. The rest is moved to `spare`. */
static void gather(GPtrArray *items, GPtrArray *more, GHashTable *sightings, GPtrArray *spare)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(struct wh_pair));
    wh_match_items(&(struct wh_comparison){.before = items, .after = more, .pairs = pairs});
    WH_EACH_IN (struct wh_pair, pair, pairs) {
        if (!pair->after)
            continue;
        void *first = (void *)(pair->before ?: pair->after);
        if (!pair->before)
            g_hash_table_insert(sightings, first, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(sightings, first), (void *)pair->after);
        g_ptr_array_add(pair->before ? spare : items, (void *)pair->after);
    }
    g_ptr_array_set_free_func(more, NULL);
}

GPtrArray *wh_items_of_side(const struct wh_section *section, const struct wh_side *side)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(wh_item_free);
    g_autoptr(GPtrArray) spare = g_ptr_array_new_with_free_func(wh_item_free);
    g_autoptr(GHashTable) sightings =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    size_t recordings = json_array_size(side->reports);
    for (size_t i = 0; i < recordings; i++) {
        g_autoptr(GPtrArray) more = wh_items_of(section, json_array_get(side->reports, i));
        gather(items, more, sightings, spare);
    }
    WH_EACH (struct wh_item, item, items) {
        for (int figure = 0; section->figures[figure].name; figure++)
            item->values[figure] =
                combine(g_hash_table_lookup(sightings, item), recordings, section, figure);
    }
    return items;
}
