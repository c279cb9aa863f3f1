/* lock_order: threads took locks in orders that form a ring, and nothing kept them apart. */
#include "analysis/findings/lock_sites.h"
#include "analysis/findings/rule.h"

enum {
    LONGEST_RING = 5,
    MOST_FINDINGS = 20,
    MOST_STEPS = 2000000, /* the search is exponential at worst; short rings are sought first */
};

/* A thread held `held` when it took the last lock of `order`. */
struct link {
    const struct wh_lock_order *order;
    const struct wh_lock_step *held, *taken;
    uint64_t from, to; /* the identities of those two */
};

struct ring_search {
    struct wh_inquiry *inquiry;
    GHashTable *sites; /* where all locks of one site count as one: see lock_sites.h; else NULL */
    GHashTable *links; /* from the identity of a held lock to a GArray of struct link */
    const struct link *ring[LONGEST_RING];
    guint length, steps;
    GHashTable *reported; /* resources, or else sites */
    guint findings;
};

static void *group_of(const struct ring_search *search, const struct wh_resource *lock)
{
    return search->sites ? g_hash_table_lookup(search->sites, lock) : (void *)lock;
}

static uint64_t identity_of(const struct ring_search *search, const struct wh_lock_step *step)
{
    return search->sites ? (uintptr_t)group_of(search, step->resource)
                         : (uint64_t)step->resource->id << 32 | step->instance;
}

/* Two threads cannot both be there if they are one, or if both hold the same outer lock. */
static bool can_coincide(const struct ring_search *search, const struct wh_lock_order *a,
                         const struct wh_lock_order *b)
{
    for (uint32_t i = 0; i + 1 < a->length; i++)
        for (uint32_t j = 0; j + 1 < b->length; j++)
            if (identity_of(search, &a->steps[i]) == identity_of(search, &b->steps[j]))
                return false;
    return (a->episode && b->episode && a->episode != b->episode) ||
           (!search->sites && a->actor != b->actor);
}

/*
 * In the classic read-write lock, the first reader takes the writers' lock under the one that
 * guards the count, and keeps it. It takes that guard again to leave, and only the count makes this
 * safe.
 */
static bool counts_readers(const struct link *entering, const struct link *leaving)
{
    const struct wh_stack *kept = wh_stack_user_frame(leaving->held->stack);
    const struct wh_stack *guard = entering->held->resource->site_frame;
    const struct wh_stack *gate = entering->taken->resource->site_frame;
    if (!kept || !guard || !gate || guard->function != gate->function ||
        !wh_line_equal(kept, wh_stack_user_frame(entering->taken->stack)))
        return false;
    return entering->held->resource != entering->taken->resource &&
           wh_has(entering->taken->resource, WH_ANYONE_RELEASES) && entering->held->stack &&
           wh_stack_user_frame(entering->held->stack)->function == kept->function;
}

static bool is_news(const struct ring_search *search)
{
    const struct link *const *ring = search->ring;
    if (search->length == 2 &&
        (counts_readers(ring[0], ring[1]) || counts_readers(ring[1], ring[0])))
        return false;
    bool known = true, breakable = true, shared = true;
    for (guint i = 0; i < search->length; i++) {
        const struct wh_resource *lock = search->ring[i]->held->resource;
        known &= g_hash_table_contains(search->reported, group_of(search, lock)) ||
                 g_hash_table_contains(search->inquiry->explained, lock);
        breakable &= wh_has(lock, WH_BREAKS_CYCLES);
        shared &= wh_has(lock, WH_HAS_READERS); /* they may all have been read locks */
    }
    return !known && !breakable && !shared;
}

static void report(struct ring_search *search)
{
    search->inquiry->process = search->ring[0]->held->resource->process;
    struct wh_finding *finding = wh_finding_add(search->inquiry, NULL);
    search->findings++;
    for (guint i = 0; i < search->length; i++) {
        const struct link *link = search->ring[i];
        g_hash_table_add(search->reported, group_of(search, link->held->resource));
        g_autofree char *held = wh_name_resource(link->held->resource);
        g_autofree char *taken = wh_name_resource(link->taken->resource);
        struct wh_edge edge = {
            .actor = link->order->actor,
            .holds = link->held->resource,
            .hold_stack = link->held->stack,
            .wants = link->taken->resource,
            .want_stack = link->taken->stack,
            .from = search->ring[(i + 1) % search->length]->order->actor,
            .hold_words = g_strconcat("held ", held, NULL),
            .want_words = g_strconcat("then took ", taken, NULL),
            .episode = link->order->episode,
        };
        const char *who = edge.episode ?: edge.actor->name;
        g_array_append_val(finding->edges, edge);
        struct wh_party culprit = {edge.actor, 0, .stack = edge.want_stack, edge.hold_stack};
        g_array_append_val(finding->culprits.list, culprit);
        if (link->held->resource == link->taken->resource)
            wh_append(&finding->summary, "%s%s took one %s and then another", i ? ", " : "", who,
                      link->held->resource->label);
        else
            wh_append(&finding->summary, "%s%s took %s and then %s", i ? ", " : "", who, held,
                      taken);
    }
    wh_append(&finding->summary, ": these orders conflict, and deadlock if they ever overlap.");
    if (search->sites)
        wh_append(&finding->summary, " That takes the same objects on each side, and these were "
                                     "only made at the same lines.");
    finding->advice = g_strdup("This run got away with it. Take these locks in one order "
                               "everywhere, or release one before taking the next.");
}

static void extend(struct ring_search *search, guint length)
{
    const uint64_t *reached = &search->ring[length - 1]->to;
    if (length == search->length) {
        if (*reached == search->ring[0]->from && is_news(search))
            report(search);
        return;
    }
    const GArray *links = g_hash_table_lookup(search->links, reached);
    for (guint i = 0; links && i < links->len; i++) {
        if (++search->steps > MOST_STEPS || search->findings == MOST_FINDINGS)
            return;
        const struct link *next = &g_array_index(links, struct link, i);
        bool possible = true;
        for (guint j = 0; possible && j < length; j++)
            possible = can_coincide(search, search->ring[j]->order, next->order);
        search->ring[length] = next;
        if (possible)
            extend(search, length + 1);
    }
}

static void add_links(GArray *links, const struct ring_search *search,
                      const struct wh_lock_order *order)
{
    const struct wh_lock_step *taken = &order->steps[order->length - 1];
    for (const struct wh_lock_step *held = order->steps; held < taken; held++) {
        struct link link = {order, held, taken, identity_of(search, held),
                            identity_of(search, taken)};
        if (link.from != link.to && !wh_is_signal(held->resource) &&
            (!search->sites ||
             (wh_stands_for_its_site(held->resource) && wh_stands_for_its_site(taken->resource))))
            g_array_append_val(links, link);
    }
}

static void search_rings(struct ring_search *search, const GArray *links)
{
    g_autoptr(GHashTable) by_held = search->links =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_array_unref);
    WH_EACH_IN (struct link, link, links) {
        if (!g_hash_table_contains(by_held, &link->from))
            g_hash_table_insert(by_held, &link->from, WH_ARRAY_OF(struct link));
        g_array_append_vals(g_hash_table_lookup(by_held, &link->from), link, 1);
    }
    for (search->length = 2; search->length <= LONGEST_RING; search->length++) {
        WH_EACH_IN (const struct link, link, links) {
            search->ring[0] = link;
            extend(search, 1);
        }
    }
}

static void find(struct wh_inquiry *inquiry)
{
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    struct ring_search search = {.inquiry = inquiry, .reported = reported};
    g_autoptr(GArray) links = WH_ARRAY_OF(struct link);
    WH_EACH (const struct wh_lock_order, order, inquiry->process->lock_orders)
        add_links(links, &search, order);
    search_rings(&search, links);
    WH_EACH_VALUE (void, lock, reported)
        g_hash_table_add(inquiry->explained, lock);
}

/* Thousands of episodes may repeat one order, and two of them tell as much as all. */
static bool is_repeat(GHashTable *episodes, const struct ring_search *search,
                      const struct wh_lock_order *order)
{
    g_autofree char *key = NULL;
    for (uint32_t i = 0; i < order->length; i++)
        wh_append(&key, "%p ", group_of(search, order->steps[i].resource));
    const char *only = NULL;
    bool is_known = g_hash_table_lookup_extended(episodes, key, NULL, (void **)&only);
    if (is_known && (!only || only == order->episode))
        return true;
    g_hash_table_insert(episodes, g_steal_pointer(&key), is_known ? NULL : (void *)order->episode);
    return false;
}

/* Each episode may make its own objects, and in a process of its own. */
static void find_by_site(struct wh_inquiry *inquiry, const struct wh_recording *recording)
{
    g_autoptr(GHashTable) sites = NULL;
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) episodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct ring_search search = {.inquiry = inquiry, .reported = reported};
    g_autoptr(GArray) links = WH_ARRAY_OF(struct link);
    WH_EACH (const struct wh_process, process, recording->processes) {
        WH_EACH (const struct wh_lock_order, order, process->lock_orders) {
            if (!order->episode)
                continue;
            search.sites = sites = sites ?: wh_lock_sites_of(recording);
            if (!is_repeat(episodes, &search, order))
                add_links(links, &search, order);
        }
    }
    WH_EACH (const struct wh_resource, resource, recording->resources)
        if (sites && g_hash_table_contains(inquiry->explained, resource))
            g_hash_table_add(reported, group_of(&search, resource));
    search_rings(&search, links);
}

const struct wh_rule wh_lock_order_rule = {"lock_order", WH_TIER_RISK, .in_process = find};
const struct wh_rule wh_lock_order_by_site_rule = {"lock_order", WH_TIER_RISK,
                                                   .in_recording = find_by_site};
