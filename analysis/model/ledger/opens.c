/* Keeps the moments that analysis/model/moment.h describes. */
#include "analysis/model/ledger/take.h"

void wh_open_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    const struct wh_open_hold_event *hold = &event->open_hold;
    bool is_wait = event->type == WH_EVENT_open_wait;
    struct wh_kept_open open = {event->open_wait, .keyframes = 1};
    if (!is_wait)
        open = (struct wh_kept_open){{hold->thread, hold->resource, hold->instance,
                                      .start_ns = hold->start_ns, hold->stack,
                                      .inferred = hold->inferred},
                                     hold->loan,
                                     hold->running_stack,
                                     1};
    if (open.loan)
        wh_lap_note_loan(ledger, hold);
    if (open.event.thread && wh_by_id(ledger->resources, open.event.resource))
        g_array_append_val(is_wait ? ledger->next.waits : ledger->next.holds, open);
}

static guint hash_open(const void *pointer)
{
    const struct wh_open_wait_event *open = pointer;
    return (open->thread * 2654435761U + open->instance) * 40503U + (guint)open->start_ns;
}

static gboolean same_open(const void *first, const void *second)
{
    const struct wh_open_wait_event *a = first, *b = second;
    return a->thread == b->thread && a->resource == b->resource && a->instance == b->instance &&
           a->start_ns == b->start_ns && a->op == b->op && a->holder == b->holder &&
           ((const struct wh_kept_open *)first)->loan ==
               ((const struct wh_kept_open *)second)->loan;
}

/* Counts on what is unchanged. Returns whether a standing wait of `before` is gone. */
static bool carry_over(GArray *now, GArray *before)
{
    if (!before->len)
        return false;
    g_autoptr(GHashTable) present = g_hash_table_new(hash_open, same_open);
    WH_EACH_IN (struct wh_kept_open, open, now)
        g_hash_table_add(present, open);
    bool standing_ended = false;
    WH_EACH_IN (struct wh_kept_open, old, before) {
        struct wh_kept_open *open = g_hash_table_lookup(present, old);
        if (open) {
            open->keyframes = old->keyframes + 1;
            open->running_stack = open->running_stack ?: old->running_stack;
        } else if (old->keyframes >= WH_STANDING_KEYFRAMES && !old->event.timed &&
                   old->event.op != WH_OP_GET) {
            standing_ended = true;
        }
    }
    return standing_ended;
}

void wh_moment_commit(struct wh_ledger *ledger)
{
    struct wh_kept_moment *moment = g_memdup2(&ledger->next, sizeof *moment);
    moment->at_ns = ledger->keyframe_ns;
    if (moment->survey)
        g_array_ref(moment->survey); /* it stands until the next */
    ledger->next.waits = WH_ARRAY_OF(struct wh_kept_open);
    ledger->next.holds = WH_ARRAY_OF(struct wh_kept_open);
    ledger->next.syscalls = WH_ARRAY_OF(struct wh_syscall_event);

    GPtrArray *kept = ledger->moments;
    if (kept->len) {
        struct wh_kept_moment *previous = kept->pdata[kept->len - 1];
        carry_over(moment->holds, previous->holds);
        if (!carry_over(moment->waits, previous->waits))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (kept->len > WH_MOMENTS_KEPT)
            g_ptr_array_remove_index(kept, 0);
    }
    g_ptr_array_add(kept, moment);
}
