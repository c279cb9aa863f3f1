/* Sums a report's rows by name and site, since pids and tids differ from run to run. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"

static void free_entry(void *pointer)
{
    struct wh_entry *entry = pointer;
    g_free(entry->name);
    g_free(entry->kind);
    g_free(entry->site);
    for (int i = 0; i < WH_MATCH_KEYS; i++)
        g_free(entry->keys[i]);
    g_free(entry);
}

static int64_t value_of(const json_t *row, const struct wh_figure *figure)
{
    const json_t *value = figure->state
                              ? json_object_get(json_object_get(row, "time_ns"), figure->state)
                              : json_object_get(row, figure->name);
    return wh_whole_number(value);
}

static void add_row(struct wh_entry *entry, const struct wh_section *section, const json_t *row)
{
    for (int i = 0; section->figures[i].name; i++) {
        enum wh_figure_kind kind = section->figures[i].kind;
        int64_t value = value_of(row, &section->figures[i]);
        int64_t *sum = &entry->values[i];
        if (!entry->rows)
            *sum = value;
        else if (kind == WH_FIGURE_CALL_TIME || kind == WH_FIGURE_CALL_COST)
            *sum = MAX(*sum, value); /* percentiles cannot be merged: take the worst process's */
        else if (*sum < 0 || value < 0 || __builtin_add_overflow(*sum, value, sum))
            *sum = -1;
    }
    entry->rows++;
}

static int in_order(const void *first, const void *second)
{
    const struct wh_entry *a = *(struct wh_entry *const *)first;
    const struct wh_entry *b = *(struct wh_entry *const *)second;
    return WH_COMPARE(a->order, b->order);
}

GPtrArray *wh_entries_of(const struct wh_section *section, const struct wh_side *side)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *rows = json_object_get(side->report, section->source);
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
            free_entry(fresh);
    }
    g_ptr_array_sort(entries, in_order);
    if (section->complete)
        section->complete(entries, side);
    return entries;
}
