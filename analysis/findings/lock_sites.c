#include "analysis/findings/lock_sites.h"

#include "analysis/findings/rule.h"

/* A new lock that is taken at once and left so, as a signal, is in no order with any other. */
static bool is_left_held(const struct wh_resource *resource)
{
    const struct wh_usage *total = &resource->total[WH_OP_ACQUIRE];
    const GArray *holds = wh_final_moment(resource->process)->holds;
    WH_EACH_IN (const struct wh_open, hold, holds)
        if (hold->resource == resource && hold->keyframes > 1)
            return true;
    return total->foreign_releases || total->abandoned;
}

bool wh_stands_for_its_site(const struct wh_resource *resource)
{
    return wh_past_library(resource->site) && !resource->adopted &&
           !wh_has(resource, WH_IS_NATIVE) && !wh_has(resource, WH_CROSSES_PROCESSES) &&
           !is_left_held(resource);
}

/* Within a package, since each caller of its constructor makes the same lock. */
static char *site_of(const struct wh_resource *resource)
{
    const struct wh_stack *frame = wh_past_library(resource->site);
    return g_strdup_printf("%d %s:%u", resource->kind, frame ? frame->function->file : "",
                           frame ? frame->line : 0);
}

/* Those that make locks of several names, as a factory does. */
static void add_mixed_sites(GHashTable *mixed, const struct wh_process *process)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (const struct wh_resource, resource, process->resources) {
        char *site = site_of(resource);
        const char *name = g_hash_table_lookup(names, site);
        if (name && !g_str_equal(name, resource->name))
            g_hash_table_add(mixed, g_strdup(site));
        g_hash_table_insert(names, site, (void *)resource->name);
    }
}

GHashTable *wh_lock_sites_of(const struct wh_recording *recording)
{
    g_autoptr(GHashTable) mixed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WH_EACH (const struct wh_process, process, recording->processes)
        add_mixed_sites(mixed, process);

    GHashTable *sites = g_hash_table_new(NULL, NULL);
    WH_EACH (const struct wh_process, process, recording->processes) {
        WH_EACH (struct wh_resource, resource, process->resources) {
            /* A name comes from the first use, so it can differ between processes. */
            g_autofree char *site = site_of(resource);
            g_autofree char *key = g_strconcat(
                site, " ", g_hash_table_contains(mixed, site) ? resource->name : "", NULL);
            g_hash_table_insert(sites, resource, (void *)wh_intern(process->recording, key));
        }
    }
    return sites;
}
