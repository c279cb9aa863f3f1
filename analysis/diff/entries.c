/* Sums a report's rows by name and site, since pids and tids differ from run to run. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"

#include <math.h>
#include <string.h>

void wh_entry_free(void *pointer)
{
    struct wh_entry *entry = pointer;
    g_free(entry->name);
    g_free(entry->kind);
    g_free(entry->site);
    g_free(entry->resource);
    for (int i = 0; i < WH_MATCH_KEYS; i++)
        g_free(entry->keys[i]);
    g_free(entry);
}

char *wh_entry_label(const struct wh_entry *entry)
{
    return entry->site && !strstr(entry->name, entry->site)
               ? g_strdup_printf("%s (%s)", entry->name, entry->site)
               : g_strdup(entry->name);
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

struct wh_value wh_value_of(const struct wh_entry *entry, const struct wh_section *section,
                            int figure)
{
    if (entry)
        return entry->values[figure];
    return (struct wh_value){.amount = wh_is_quantile(&section->figures[figure]) ? -1 : 0};
}

static void add_row(struct wh_entry *entry, const struct wh_section *section, const json_t *row)
{
    for (int i = 0; section->figures[i].name; i++) {
        struct wh_value value = wh_value_in(row, &section->figures[i]);
        struct wh_value *sum = &entry->values[i];
        if (!entry->rows || wh_is_quantile(&section->figures[i])) {
            /* Percentiles cannot be merged: take the worst process's. */
            *sum = entry->rows && sum->amount > value.amount ? *sum : value;
            continue;
        }
        if (sum->amount < 0 || value.amount < 0 ||
            __builtin_add_overflow(sum->amount, value.amount, &sum->amount))
            sum->amount = -1;
        sum->below = sum->above = hypot(sum->above, value.above);
    }
    entry->rows++;
}

static int in_order(const void *first, const void *second)
{
    const struct wh_entry *a = *(struct wh_entry *const *)first;
    const struct wh_entry *b = *(struct wh_entry *const *)second;
    return WH_COMPARE(a->order, b->order);
}

GPtrArray *wh_entries_of(const struct wh_section *section, const json_t *report)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(wh_entry_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *rows = json_object_get(report, section->source);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct wh_entry *fresh = g_new0(struct wh_entry, 1);
        section->identify(json_array_get(rows, i), fresh);
        char *identity = g_strjoin("\x1f", fresh->name, fresh->kind ?: "", fresh->site, NULL);
        struct wh_entry *entry = g_hash_table_lookup(known, identity) ?: fresh;
        g_hash_table_insert(known, identity, entry);
        add_row(entry, section, json_array_get(rows, i));
        if (entry == fresh)
            g_ptr_array_add(entries, entry);
        else
            wh_entry_free(fresh);
    }
    g_ptr_array_sort(entries, in_order);
    if (section->complete)
        section->complete(entries, report);
    return entries;
}
