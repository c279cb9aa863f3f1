#include "analysis/model/ledger.h"

void wh_snapshot_free(void *pointer)
{
    struct wh_snapshot *snapshot = pointer;
    g_array_unref(snapshot->waits);
    g_array_unref(snapshot->holds);
    g_free(snapshot);
}

static struct wh_snapshot *next_snapshot(struct wh_ledger *ledger)
{
    if (!ledger->next_snapshot) {
        ledger->next_snapshot = g_new0(struct wh_snapshot, 1);
        ledger->next_snapshot->waits = g_array_new(FALSE, FALSE, sizeof(struct wh_open));
        ledger->next_snapshot->holds = g_array_new(FALSE, FALSE, sizeof(struct wh_open));
    }
    return ledger->next_snapshot;
}

#define OPEN(event)                                                                          \
    .thread = wh_thread_by_id(ledger, (event)->thread),                                      \
    .resource = wh_resource_by_id(ledger, (event)->resource), .instance = (event)->instance, \
    .start_ns = (event)->start_ns, .stack = wh_stack_by_id(ledger, (event)->stack), .keyframes = 1

void wh_snapshot_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    struct wh_snapshot *snapshot = next_snapshot(ledger);
    bool is_wait = event->type == WH_EVENT_open_wait;
    struct wh_open open;
    if (is_wait) {
        const struct wh_open_wait_event *wait = &event->open_wait;
        open = (struct wh_open){
            OPEN(wait),
            .op = wait->op,
            .state = wait->state,
            .timed = wait->timed,
            .holder = wh_thread_by_id(ledger, wait->holder),
            .holder_stack = wh_stack_by_id(ledger, wait->holder_stack),
            .executor = wait->executor,
        };
    } else {
        const struct wh_open_hold_event *hold = &event->open_hold;
        open = (struct wh_open){
            OPEN(hold),
            .loan = hold->loan,
            .running_stack = wh_stack_by_id(ledger, hold->running_stack),
        };
    }
    if (open.thread && open.resource)
        g_array_append_val(is_wait ? snapshot->waits : snapshot->holds, open);
}

static guint hash_open(const void *pointer)
{
    const struct wh_open *open = pointer;
    return (open->thread->id * 2654435761U + open->instance) * 40503U + (guint)open->start_ns;
}

static gboolean same_open(const void *first, const void *second)
{
    const struct wh_open *a = first;
    const struct wh_open *b = second;
    return a->thread == b->thread && a->resource == b->resource && a->instance == b->instance &&
           a->start_ns == b->start_ns && a->op == b->op && a->holder == b->holder &&
           a->loan == b->loan;
}

/* Counts on what is unchanged. Returns whether a standing wait of `before` is gone. */
static bool carry_over(GArray *now, GArray *before)
{
    if (!before->len)
        return false;
    g_autoptr(GHashTable) present = g_hash_table_new(hash_open, same_open);
    WH_EACH_IN (struct wh_open, open, now)
        g_hash_table_add(present, open);
    bool standing_ended = false;
    WH_EACH_IN (struct wh_open, old, before) {
        struct wh_open *open = g_hash_table_lookup(present, old);
        if (open) {
            open->keyframes = old->keyframes + 1;
            open->running_stack = open->running_stack ?: old->running_stack;
        } else if (old->keyframes >= WH_STANDING_KEYFRAMES && !old->timed && old->op != WH_OP_GET) {
            standing_ended = true;
        }
    }
    return standing_ended;
}

void wh_snapshot_commit(struct wh_ledger *ledger, uint64_t at_ns)
{
    struct wh_snapshot *snapshot = next_snapshot(ledger);
    ledger->next_snapshot = NULL;
    snapshot->at_ns = at_ns;

    GPtrArray *kept = ledger->process.snapshots;
    if (kept->len) {
        struct wh_snapshot *previous = kept->pdata[kept->len - 1];
        carry_over(snapshot->holds, previous->holds);
        if (!carry_over(snapshot->waits, previous->waits))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (kept->len > WH_SNAPSHOTS_KEPT)
            g_ptr_array_remove_index(kept, 0);
    }
    g_ptr_array_add(kept, snapshot);
}

static void close_opens(GArray *opens, uint64_t at_ns)
{
    WH_EACH_IN (struct wh_open, open, opens) {
        open->resource = wh_folded(open->resource);
        open->duration_ns = wh_minus(at_ns, open->start_ns);
    }
}

/* A wait that never ended is in no histogram, and is often the longest. */
static void count_as_longest(const struct wh_open *wait)
{
    bool is_measured = wait->resource->category != WH_CATEGORY_LOCK || wait->op == WH_OP_ACQUIRE;
    if (!is_measured || (wait->resource->category == WH_CATEGORY_QUEUE && wait->op != WH_OP_GET &&
                         wait->op != WH_OP_PUT))
        return;
    struct wh_histogram *histogram =
        &wait->resource->histograms[wait->op == WH_OP_PUT ? WH_MEASURE_PUT_WAIT : WH_MEASURE_WAIT];
    histogram->longest_ns = MAX(histogram->longest_ns, wait->duration_ns);
}

void wh_snapshots_close(struct wh_ledger *ledger)
{
    GPtrArray *snapshots = ledger->process.snapshots;
    WH_EACH (struct wh_snapshot, snapshot, snapshots) {
        close_opens(snapshot->waits, snapshot->at_ns);
        close_opens(snapshot->holds, snapshot->at_ns);
    }
    const struct wh_snapshot *last = snapshots->pdata[snapshots->len - 1];
    WH_EACH_IN (struct wh_open, wait, last->waits)
        count_as_longest(wait);
}
