/* Sums a report's rows by name and site, since pids and tids differ from run to run. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"

#include <math.h>
#include <string.h>

void wh_item_free(void *pointer)
{
    struct wh_item *item = pointer;
    g_free(item->name);
    g_free(item->kind);
    g_free(item->site);
    g_free(item->resource);
    for (int i = 0; i < WH_MATCH_KEYS; i++)
        g_free(item->keys[i]);
    g_free(item);
}

char *wh_item_label(const struct wh_item *item)
{
    return item->site && !strstr(item->name, item->site)
               ? g_strdup_printf("%s (%s)", item->name, item->site)
               : g_strdup(item->name);
}

struct wh_value wh_value_in(const json_t *row, const struct wh_figure *figure)
{
    int64_t amount = wh_whole_number(
        figure->state ? json_object_get(json_object_get(row, "time_ns"), figure->state)
                      : json_object_get(row, figure->name));
    const json_t *range = json_object_get(json_object_get(row, "range"), figure->name);
    if (range)
        return (struct wh_value){amount,
                                 fdim((double)amount, json_number_value(json_array_get(range, 0))),
                                 fdim(json_number_value(json_array_get(range, 1)), (double)amount)};
    const json_t *scatter = json_object_get(json_object_get(row, "scatter"), figure->name);
    double margin = WH_DEVIATIONS * fdim(json_number_value(scatter), 0);
    return (struct wh_value){amount, margin, margin};
}

struct wh_value wh_value_of(const struct wh_item *item, const struct wh_section *section,
                            int figure)
{
    if (item)
        return item->values[figure];
    return (struct wh_value){.amount = wh_is_quantile(&section->figures[figure]) ? -1 : 0};
}

static void add_row(struct wh_item *item, const struct wh_section *section, const json_t *row)
{
    for (int i = 0; section->figures[i].name; i++) {
        struct wh_value value = wh_value_in(row, &section->figures[i]);
        struct wh_value *sum = &item->values[i];
        if (!item->rows || wh_is_quantile(&section->figures[i])) {
            /* Percentiles cannot be merged: take the worst process's. */
            *sum = item->rows && sum->amount > value.amount ? *sum : value;
            continue;
        }
        if (sum->amount < 0 || value.amount < 0 ||
            __builtin_add_overflow(sum->amount, value.amount, &sum->amount))
            sum->amount = -1;
        sum->below = sum->above = hypot(sum->above, value.above);
    }
    item->rows++;
}

static int in_order(const void *first, const void *second)
{
    const struct wh_item *a = *(struct wh_item *const *)first;
    const struct wh_item *b = *(struct wh_item *const *)second;
    return WH_COMPARE(a->order, b->order);
}

GPtrArray *wh_items_of(const struct wh_section *section, const json_t *report)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(wh_item_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *rows = json_object_get(report, section->source);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct wh_item *fresh = g_new0(struct wh_item, 1);
        section->identify(json_array_get(rows, i), fresh);
        char *identity = g_strjoin("\x1f", fresh->name, fresh->kind ?: "", fresh->site, NULL);
        struct wh_item *item = g_hash_table_lookup(known, identity) ?: fresh;
        g_hash_table_insert(known, identity, item);
        add_row(item, section, json_array_get(rows, i));
        if (item == fresh)
            g_ptr_array_add(items, item);
        else
            wh_item_free(fresh);
    }
    g_ptr_array_sort(items, in_order);
    if (section->complete)
        section->complete(items, report);
    return items;
}
