/* lock_order: threads took locks in orders that form a ring, and nothing kept them apart. */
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
};

struct ring_search {
    struct wh_inquiry *inquiry;
    GHashTable *links; /* from a held lock, as a step, to a GArray of struct link */
    const struct link *ring[LONGEST_RING];
    guint length, steps;
    GHashTable *reported; /* resources */
    guint findings;
};

static guint lock_hash(gconstpointer step)
{
    const struct wh_lock_step *lock = step;
    return g_direct_hash(lock->resource) * 31 + lock->instance;
}

static gboolean same_lock(gconstpointer step, gconstpointer other)
{
    const struct wh_lock_step *a = step, *b = other;
    return a->resource == b->resource && a->instance == b->instance;
}

/* Two threads cannot both be there if they are one, or if both hold the same outer lock. */
static bool can_coincide(const struct wh_lock_order *a, const struct wh_lock_order *b)
{
    for (uint32_t i = 0; i + 1 < a->length; i++)
        for (uint32_t j = 0; j + 1 < b->length; j++)
            if (same_lock(&a->steps[i], &b->steps[j]))
                return false;
    return a->actor != b->actor;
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
        known &= g_hash_table_contains(search->reported, lock) ||
                 g_hash_table_contains(search->inquiry->explained, lock);
        breakable &= wh_has(lock, WH_BREAKS_CYCLES);
        shared &= wh_has(lock, WH_HAS_READERS); /* they may all have been read locks */
    }
    return !known && !breakable && !shared;
}

static void report(struct ring_search *search)
{
    struct wh_finding *finding = wh_finding_add(search->inquiry, NULL);
    search->findings++;
    for (guint i = 0; i < search->length; i++) {
        const struct link *link = search->ring[i];
        g_hash_table_add(search->reported, link->held->resource);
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
        };
        g_array_append_val(finding->edges, edge);
        struct wh_party culprit = {edge.actor, 0, .stack = edge.want_stack, edge.hold_stack};
        g_array_append_val(finding->culprits.list, culprit);
        if (link->held->resource == link->taken->resource)
            wh_append(&finding->summary, "%s%s took one %s and then another", i ? ", " : "",
                      edge.actor->name, link->held->resource->label);
        else
            wh_append(&finding->summary, "%s%s took %s and then %s", i ? ", " : "",
                      edge.actor->name, held, taken);
    }
    wh_append(&finding->summary, ": these orders conflict, and deadlock if they ever overlap.");
    finding->advice = g_strdup("This run got away with it. Take these locks in one order "
                               "everywhere, or release one before taking the next.");
}

static void extend(struct ring_search *search, guint length)
{
    const struct wh_lock_step *reached = search->ring[length - 1]->taken;
    if (length == search->length) {
        if (same_lock(reached, search->ring[0]->held) && is_news(search))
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
            possible = can_coincide(search->ring[j]->order, next->order);
        search->ring[length] = next;
        if (possible)
            extend(search, length + 1);
    }
}

static GArray *list_links(const struct wh_process *process)
{
    GArray *links = WH_ARRAY_OF(struct link);
    WH_EACH (const struct wh_lock_order, order, process->lock_orders) {
        for (uint32_t j = 0; j + 1 < order->length; j++) {
            struct link link = {order, &order->steps[j], &order->steps[order->length - 1]};
            if (!same_lock(link.held, link.taken) && !wh_is_signal(link.held->resource))
                g_array_append_val(links, link);
        }
    }
    return links;
}

static void find(struct wh_inquiry *inquiry)
{
    g_autoptr(GArray) all = list_links(inquiry->process);
    g_autoptr(GHashTable) by_held =
        g_hash_table_new_full(lock_hash, same_lock, NULL, (GDestroyNotify)g_array_unref);
    WH_EACH_IN (const struct link, link, all) {
        if (!g_hash_table_contains(by_held, link->held))
            g_hash_table_insert(by_held, (void *)link->held,
                                g_array_new(false, false, sizeof *link));
        g_array_append_vals(g_hash_table_lookup(by_held, link->held), link, 1);
    }

    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    struct ring_search search = {.inquiry = inquiry, .links = by_held, .reported = reported};
    for (search.length = 2; search.length <= LONGEST_RING; search.length++) {
        for (guint i = 0; i < all->len; i++) {
            search.ring[0] = &g_array_index(all, struct link, i);
            extend(&search, 1);
        }
    }
}

const struct wh_rule wh_lock_order_rule = {"lock_order", WH_TIER_RISK, .in_process = find};
