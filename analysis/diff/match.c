/* Finds each item's partner. Those with one key pair off in order, if both sides have as many. */
#include "analysis/diff/diff.h"
#include "analysis/model/each.h"

static GHashTable *group(const GPtrArray *items, int key, GHashTable *partners)
{
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    WH_EACH (struct wh_item, item, items) {
        if (!item->keys[key] || g_hash_table_contains(partners, item))
            continue;
        GPtrArray *members = g_hash_table_lookup(groups, item->keys[key]);
        if (!members) {
            members = g_ptr_array_new();
            g_hash_table_insert(groups, item->keys[key], members);
        }
        g_ptr_array_add(members, item);
    }
    return groups;
}

static void match_by(const struct wh_comparison *comparison, int key, GHashTable *partners)
{
    g_autoptr(GHashTable) before = group(comparison->before, key, partners);
    g_autoptr(GHashTable) after = group(comparison->after, key, partners);
    WH_EACH_VALUE (GPtrArray, earlier, before) {
        const struct wh_item *first = earlier->pdata[0];
        const GPtrArray *later = g_hash_table_lookup(after, first->keys[key]);
        for (guint i = 0; later && later->len == earlier->len && i < earlier->len; i++) {
            g_hash_table_insert(partners, earlier->pdata[i], later->pdata[i]);
            g_hash_table_insert(partners, later->pdata[i], earlier->pdata[i]);
        }
    }
}

void wh_match_items(struct wh_comparison *comparison)
{
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    for (int key = 0; key < WH_MATCH_KEYS; key++)
        match_by(comparison, key, partners);
    WH_EACH (struct wh_item, item, comparison->before) {
        struct wh_pair pair = {.before = item, .after = g_hash_table_lookup(partners, item)};
        g_array_append_val(comparison->pairs, pair);
    }
    WH_EACH (struct wh_item, item, comparison->after) {
        if (!g_hash_table_contains(partners, item))
            g_array_append_vals(comparison->pairs, &(struct wh_pair){.after = item}, 1);
    }
}
