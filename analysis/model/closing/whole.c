/* Adds up the resources that several processes have for one object, and blames across them. */
#include "analysis/model/closing/closing.h"
#include "analysis/model/shared.h"

/* The tracer keeps no example of a shorter hold, unless its own process waited for it. */
static const uint64_t BRIEF_NS = 1000000;

static void copy_all(GPtrArray *to, const GPtrArray *from, size_t size)
{
    WH_EACH (const void, element, from)
        g_ptr_array_add(to, g_memdup2(element, size));
}

static void add_member(struct wh_resource *whole, struct wh_resource *member)
{
    member->whole = whole;
    whole->instances = MAX(whole->instances, member->instances);
    whole->waits_only |= member->waits_only;
    if (member->taker)
        wh_note_taker(whole, member->taker, member->had_other_takers);
    whole->contentions += member->contentions;
    whole->wait_ns += member->wait_ns;
    for (int op = 0; op < WH_OPS; op++)
        wh_usage_add(&whole->total[op], &member->total[op]);
    copy_all(whole->usages, member->usages, sizeof(struct wh_usage));
    copy_all(whole->waits, member->waits, sizeof(struct wh_tally));
    copy_all(whole->hand_offs, member->hand_offs, sizeof(struct wh_tally));
    copy_all(whole->blame_samples, member->blame_samples, sizeof(struct wh_tally));
    copy_all(whole->user_samples, member->user_samples, sizeof(struct wh_tally));
    /* Each process that takes from a queue reads the depth of all of it. */
    if (member->queue.stay_ns > whole->queue.stay_ns) {
        whole->queue = member->queue;
        whole->queue.depths = NULL;
    }
    g_array_append_vals(whole->worst_waits, member->worst_waits->data, member->worst_waits->len);
    g_array_append_vals(whole->worst_holds, member->worst_holds->data, member->worst_holds->len);
    g_ptr_array_extend(whole->known_waits, member->known_waits, NULL, NULL);
}

/* Of one waiter. */
struct waiter_balance {
    uint64_t waited_ns, known_ns, blamed_ns;
};

static struct waiter_balance *balance_of(GHashTable *balances, const struct wh_actor *waiter)
{
    if (!g_hash_table_contains(balances, waiter))
        g_hash_table_insert(balances, (void *)waiter, g_new0(struct waiter_balance, 1));
    return g_hash_table_lookup(balances, waiter);
}

/* Charges each piece of the waits that the history has to whoever held the object then. */
static void lay_waits_over_holds(struct wh_resource *whole, GHashTable *balances)
{
    g_autoptr(GHashTable) blames = wh_tally_index_new();
    g_autoptr(GHashTable) samples = wh_tally_index_new();
    WH_EACH (const struct wh_example, wait, whole->known_waits) {
        if (wait->op != WH_OP_ACQUIRE)
            continue;
        for (uint64_t at_ns = wait->start_ns, until_ns; at_ns < wh_example_end(wait);
             at_ns = until_ns) {
            until_ns = wh_example_end(wait);
            const struct wh_process *process = wait->resource->process;
            const struct wh_example *hold = wh_hold_at(wait, at_ns, &until_ns);
            /* A holder that cannot tell that it is awaited is not sampled as a culprit. */
            struct wh_tally sample = {0};
            if (hold && !hold->resource->blame_samples->len) {
                sample = wh_conduct_at(hold->actor, at_ns, &until_ns);
                sample.resource = whole;
                sample.stack = sample.stack ?: hold->running_stack;
            }
            /* Outside the slices, a missing hold may only have been dropped. */
            if (hold || wh_next_in_slice(process->history.slices, at_ns) == at_ns)
                balance_of(balances, wait->actor)->known_ns += until_ns - at_ns;
            if (!hold)
                continue;
            struct wh_tally key = {whole, hold->actor, .waiter = wait->actor, .stack = hold->stack};
            wh_tally_add(blames, whole->blames, key, 1, until_ns - at_ns);
            if (sample.stack)
                wh_tally_add(samples, whole->blame_samples, sample, 1, until_ns - at_ns);
        }
    }
}

/* What is left of each wait goes to those whose holds are too brief for examples, by hold time. */
static void blame_brief_holders(struct wh_resource *whole, GHashTable *balances)
{
    g_autoptr(GPtrArray) holders = g_ptr_array_new();
    uint64_t all_ns = 0;
    WH_EACH (struct wh_usage, usage, whole->usages) {
        if (usage->op == WH_OP_ACQUIRE && usage->held_ns < BRIEF_NS * usage->acquisitions) {
            g_ptr_array_add(holders, usage);
            all_ns += usage->held_ns;
        }
    }
    WH_EACH (const struct wh_usage, holder, holders) {
        struct wh_tally blame = {whole, holder->actor, .count = holder->acquisitions};
        WH_EACH_VALUE (const struct waiter_balance, balance, balances) {
            if (balance == balance_of(balances, holder->actor))
                continue;
            /* Its hand-overs aside, it cannot have kept one waiter out for longer than it held. */
            blame.time_ns +=
                MIN(2 * holder->held_ns, wh_scale(wh_minus(balance->waited_ns, balance->blamed_ns),
                                                  holder->held_ns, MAX(all_ns, 1)));
        }
        if (blame.time_ns)
            g_ptr_array_add(whole->blames, g_memdup2(&blame, sizeof blame));
    }
}

/* A process's own blame is no use here: it charges a stranger's hold to the next of its own. */
static void blame_across(struct wh_resource *whole)
{
    g_autoptr(GHashTable) balances = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WH_EACH (const struct wh_usage, usage, whole->usages)
        if (usage->op == WH_OP_ACQUIRE)
            balance_of(balances, usage->actor)->waited_ns += usage->wait_ns;
    lay_waits_over_holds(whole, balances);
    WH_EACH (struct wh_tally, blame, whole->blames) {
        struct waiter_balance *balance = balance_of(balances, blame->waiter);
        blame->time_ns = wh_scale(balance->waited_ns, blame->time_ns, balance->known_ns);
        balance->blamed_ns += blame->time_ns;
    }
    blame_brief_holders(whole, balances);
    g_ptr_array_sort(whole->blames, wh_tally_compare);
    whole->unattributed_ns = whole->total[WH_OP_ACQUIRE].wait_ns;
    WH_EACH (const struct wh_tally, blame, whole->blames)
        whole->unattributed_ns = wh_minus(whole->unattributed_ns, blame->time_ns);
}

/* One with a name, or else the one that saw it made. */
static int worth_as_title(const struct wh_resource *member)
{
    return 2 * (*member->name != '\0') + !member->adopted;
}

void wh_close_whole(GPtrArray *members)
{
    const struct wh_resource *worst = members->pdata[0], *title = worst;
    WH_EACH (const struct wh_resource, member, members) {
        worst = member->wait_ns > worst->wait_ns ? member : worst;
        title = worth_as_title(member) > worth_as_title(title) ? member : title;
    }
    struct wh_resource *whole = wh_whole_add(worst->process, members);
    whole->id = worst->id;
    whole->kind = title->kind;
    whole->category = title->category;
    whole->name = title->name;
    whole->label = title->label;
    whole->type = title->type;
    whole->site = title->site;
    whole->site_frame = title->site_frame;
    whole->capacity = title->capacity;
    WH_EACH (struct wh_resource, member, members) {
        add_member(whole, member);
        if (!*member->name) {
            member->name = whole->name;
            member->label = whole->label;
        }
    }
    uint64_t items =
        MAX(whole->total[WH_OP_PUT].acquisitions, whole->total[WH_OP_GET].acquisitions);
    whole->queue.mean_stay_ns = items ? whole->queue.stay_ns / items : 0;
    if (whole->category == WH_CATEGORY_LOCK)
        blame_across(whole);
    g_ptr_array_sort(whole->blame_samples, wh_tally_compare);
}
