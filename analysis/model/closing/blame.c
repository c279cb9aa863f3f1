/* Holds blame to what was waited, and works out who blocked whom. */
#include "analysis/model/closing/closing.h"

struct balance {
    const struct wh_actor *waiter;
    uint64_t waited_ns;
    unsigned __int128 blamed_ns;
};

static struct balance *balance_of(GHashTable *balances, const struct wh_actor *waiter)
{
    struct balance *balance = g_hash_table_lookup(balances, waiter);
    if (!balance) {
        balance = g_new0(struct balance, 1);
        balance->waiter = waiter;
        g_hash_table_insert(balances, (void *)waiter, balance);
    }
    return balance;
}

static void scale(struct wh_tally *blame, const struct balance *balance)
{
    if (balance->blamed_ns > balance->waited_ns)
        blame->time_ns =
            (unsigned __int128)blame->time_ns * balance->waited_ns / balance->blamed_ns;
}

/* How long a holder can have kept one waiter out: its holds, and its delays in taking them up. */
static uint64_t most_blame_ns(const struct wh_usage *holder)
{
    static const uint64_t UNREAD_DELAY_NS = 50000000;
    const struct wh_thread *thread = holder->actor->thread;
    return 2 * (holder->held_ns + thread->time_ns[WH_GIL_WAIT] + thread->core_wait_ns) +
           thread->process->load.stopped_ns + UNREAD_DELAY_NS;
}

/*
 * The tracer charges the time between two holds to the second holder. If that is far too long for
 * a hand-over, it waited too, behind a holder that was not seen, such as another process.
 */
static void excuse_fellow_waiters(struct wh_resource *lock)
{
    if (lock->category != WH_CATEGORY_LOCK || lock->waits_only ||
        lock->process->missed[WH_LIMIT_HOLDS])
        return;
    g_autoptr(GHashTable) usages = g_hash_table_new(NULL, NULL);
    WH_EACH (struct wh_usage, usage, lock->usages)
        if (usage->op == WH_OP_ACQUIRE && !usage->abandoned)
            g_hash_table_insert(usages, usage->actor, usage);
    WH_EACH (struct wh_tally, blame, lock->blames) {
        const struct wh_usage *holder = g_hash_table_lookup(usages, blame->actor);
        if (holder && blame->waiter && blame->time_ns > most_blame_ns(holder))
            blame->time_ns = MAX(holder->held_ns, wh_minus(blame->time_ns, holder->wait_ns));
    }
}

/* Blame begins with the baseline keyframe, but a wait's total only when it is read within that. */
static const uint64_t BASELINE_SLACK_NS = 100000000;
static const uint64_t CLOCK_SLACK_NS = 1000000;

static void check(struct wh_closing *closing, const struct balance *balance, bool predates)
{
    /* A holder may be known only when a wait ends, and is then blamed for before the window too. */
    if (predates && closing->process->recording->options.window.from_ns)
        return;
    const uint64_t *missed = closing->process->missed;
    bool waits_are_whole =
        !closing->ledger->gaps && !missed[WH_LIMIT_USAGES] && !missed[WH_LIMIT_LOCKS];
    uint64_t slack_ns = balance->waited_ns / 100 + (predates ? BASELINE_SLACK_NS : CLOCK_SLACK_NS);
    closing->inconsistent += waits_are_whole && balance->blamed_ns > balance->waited_ns + slack_ns;
}

/* No thread can be blamed for more than another waited. An excess is counted, and cut. */
static void cap_blame_at_waits(struct wh_closing *closing, struct wh_resource *resource)
{
    g_autoptr(GHashTable) balances = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WH_EACH (struct wh_tally, blame, resource->blames)
        balance_of(balances, blame->waiter)->blamed_ns += blame->time_ns;
    WH_EACH (struct wh_usage, usage, resource->usages) {
        struct balance *balance = g_hash_table_lookup(balances, usage->actor);
        if (balance && usage->op == WH_OP_ACQUIRE)
            balance->waited_ns = usage->wait_ns;
    }
    WH_EACH_VALUE (const struct balance, balance, balances)
        if (balance->waiter)
            check(closing, balance, balance->waiter->thread->predates);
    WH_EACH (struct wh_tally, blame, resource->blames) {
        if (blame->waiter) {
            scale(blame, balance_of(balances, blame->waiter));
            resource->unattributed_ns -= blame->time_ns;
        }
    }
    /* Waiters beyond the tracer's limit can have waited only what is left. */
    struct balance *others = balance_of(balances, NULL);
    others->waited_ns = resource->unattributed_ns;
    check(closing, others, true);
    for (guint i = resource->blames->len; i-- > 0;) {
        struct wh_tally *blame = resource->blames->pdata[i];
        if (!blame->waiter) {
            scale(blame, others);
            resource->unattributed_ns -= blame->time_ns;
        }
        if (!blame->time_ns)
            g_ptr_array_remove_index_fast(resource->blames, i);
    }
    g_ptr_array_sort(resource->blames, wh_tally_compare);
}

struct doings {
    uint64_t all_ns;
    uint64_t time_ns[WH_COUNT_OF(activity)];
};

static GHashTable *doings_by_holder(const struct wh_resource *resource)
{
    GHashTable *holders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WH_EACH (struct wh_tally, sample, resource->blame_samples) {
        struct doings *doings = g_hash_table_lookup(holders, sample->actor);
        if (!doings) {
            doings = g_new0(struct doings, 1);
            g_hash_table_insert(holders, sample->actor, doings);
        }
        doings->all_ns += sample->time_ns;
        doings->time_ns[sample->activity] += sample->time_ns;
    }
    return holders;
}

static void add_blockages(struct wh_resource *resource)
{
    g_autoptr(GHashTable) holders = doings_by_holder(resource);
    g_autoptr(GHashTable) pairs = wh_blockage_set_new();
    WH_EACH (struct wh_tally, blame, resource->blames) {
        struct wh_blockage key = {resource, blame->actor, blame->waiter, 0, NULL, {0}};
        struct wh_blockage *blockage = g_hash_table_lookup(pairs, &key);
        if (!blockage) {
            const struct doings *doings = g_hash_table_lookup(holders, blame->actor);
            for (size_t i = 0; doings && i < G_N_ELEMENTS(key.doing); i++)
                key.doing[i] = wh_share(doings->time_ns[i], doings->all_ns);
            blockage = g_memdup2(&key, sizeof key);
            g_hash_table_add(pairs, blockage);
            g_ptr_array_add(resource->process->blockages, blockage);
        }
        /* Blames come longest first; few of the GIL's have a stack, and those are not typical. */
        if (!blockage->time_ns)
            blockage->stack = blame->stack;
        blockage->time_ns += blame->time_ns;
    }
}

/* A hold is timed only until its thread ends. The waits that met it tell how much longer it was. */
static void extend_abandoned_holds(struct wh_resource *lock)
{
    struct wh_usage *total = &lock->total[WH_OP_ACQUIRE];
    if (!total->abandoned)
        return;
    g_autoptr(GHashTable) longest = g_hash_table_new(NULL, NULL); /* blame, by holder */
    WH_EACH (struct wh_tally, blame, lock->blames)
        if (!g_hash_table_contains(longest, blame->actor))
            g_hash_table_insert(longest, blame->actor, blame);
    WH_EACH (struct wh_usage, usage, lock->usages) {
        const struct wh_tally *blame = g_hash_table_lookup(longest, usage->actor);
        if (!usage->abandoned || !blame || blame->time_ns <= usage->held_ns)
            continue;
        uint64_t more_ns = blame->time_ns - usage->held_ns;
        usage->held_ns += more_ns;
        total->held_ns += more_ns;
        usage->held_estimated = total->held_estimated = true;
        struct wh_histogram *holds = &lock->histograms[WH_MEASURE_HOLD];
        holds->longest_ns = MAX(holds->longest_ns, more_ns);
    }
}

void wh_close_blame(struct wh_closing *closing)
{
    WH_EACH (struct wh_resource, resource, closing->process->resources) {
        resource->unattributed_ns = resource->total[WH_OP_ACQUIRE].wait_ns;
        if (resource->blames->len) {
            excuse_fellow_waiters(resource);
            cap_blame_at_waits(closing, resource);
            add_blockages(resource);
            extend_abandoned_holds(resource);
        }
    }
    g_ptr_array_sort(closing->process->blockages, wh_blockage_compare);
}
