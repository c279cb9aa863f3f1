/* Keeps the worst waits, holds and collections, and all of them for a timeline. */
#include "analysis/model/ledger.h"

enum {
    SORTS = WH_OPS + WH_COUNT_OF(cause),
    SPARE_SPANS = 128,
};

static guint sort_of(const struct wh_span *span)
{
    return span->type == WH_SPAN_HOLD ? WH_OPS + span->cause : span->op;
}

static int worst_first(const void *a, const void *b)
{
    const struct wh_span *first = a;
    const struct wh_span *second = b;
    return WH_COMPARE(second->caused_ns, first->caused_ns)
               ?: WH_COMPARE(second->duration_ns, first->duration_ns)
               ?: WH_COMPARE(first->start_ns, second->start_ns);
}

static int earliest_first(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_span *)a)->start_ns, ((const struct wh_span *)b)->start_ns);
}

/* Returns how many are left. */
static guint prune(GArray *spans)
{
    if (spans->len <= 1)
        return spans->len;
    g_array_sort(spans, worst_first);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guint of_sort[SORTS] = {0};
    guint kept = 0;
    WH_EACH_IN (struct wh_span, span, spans) {
        guint sort = sort_of(span);
        if (of_sort[sort] >= WH_WORST_KEPT + WH_WORST_THREADS)
            continue;
        bool threads_worst = g_hash_table_add(seen, (char *)span->thread + sort);
        if (threads_worst || of_sort[sort] < WH_WORST_KEPT) {
            of_sort[sort]++;
            g_array_index(spans, struct wh_span, kept++) = *span;
        }
    }
    g_array_set_size(spans, kept);
    return kept;
}

static void offer(GArray *spans, guint *kept, const struct wh_span *span)
{
    g_array_append_vals(spans, span, 1);
    if (spans->len > 2 * *kept + SPARE_SPANS)
        *kept = prune(spans);
}

#define SPAN(sort, event)                                              \
    .type = (sort), .thread = wh_thread_by_id(ledger, (event).thread), \
    .start_ns = (event).start_ns, .duration_ns = (event).duration_ns

static struct wh_span span_of(struct wh_ledger *ledger, const struct wh_event *event)
{
    switch (event->type) {
    case WH_EVENT_wait:
        return (struct wh_span){
            SPAN(WH_SPAN_WAIT, event->wait),
            .resource = wh_resource_by_id(ledger, event->wait.resource),
            .instance = event->wait.instance,
            .op = event->wait.op,
            .state = event->wait.state,
            .stack = wh_stack_by_id(ledger, event->wait.stack),
            .gave_up = event->wait.gave_up,
            .waker = wh_thread_by_id(ledger, event->wait.waker),
            .waker_stack = wh_stack_by_id(ledger, event->wait.waker_stack),
            .awake_ns =
                wh_minus(event->wait.start_ns + event->wait.duration_ns, event->wait.woken_ns),
        };
    case WH_EVENT_hold:
        return (struct wh_span){
            SPAN(WH_SPAN_HOLD, event->hold),
            .resource = wh_resource_by_id(ledger, event->hold.resource),
            .instance = event->hold.instance,
            .cause = event->hold.cause,
            .caused_ns = event->hold.caused_ns,
            .stack = wh_stack_by_id(ledger, event->hold.stack),
            .running_stack = wh_stack_by_id(ledger, event->hold.running_stack),
        };
    case WH_EVENT_gc:
        return (struct wh_span){
            SPAN(WH_SPAN_GC, event->gc),
            .generation = event->gc.generation,
            .stack = wh_stack_by_id(ledger, event->gc.stack),
        };
    default:
        return (struct wh_span){
            SPAN(WH_SPAN_STRETCH, event->stretch),
            .state = event->stretch.state,
            .stack = wh_stack_by_id(ledger, event->stretch.stack),
        };
    }
}

void wh_span_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    struct wh_process *process = &ledger->process;
    bool keep_timeline = process->recording->options.keep_timeline;
    if (event->type == WH_EVENT_stretch && !keep_timeline)
        return;
    struct wh_span span = span_of(ledger, event);
    bool needs_resource = span.type == WH_SPAN_WAIT || span.type == WH_SPAN_HOLD;
    if (!span.thread || (needs_resource && !span.resource))
        return;
    if (keep_timeline)
        g_array_append_val(process->timeline, span);
    if (span.type == WH_SPAN_WAIT)
        offer(span.resource->worst_waits, &wh_family_of(span.resource)->waits_kept, &span);
    else if (span.type == WH_SPAN_HOLD)
        offer(span.resource->worst_holds, &wh_family_of(span.resource)->holds_kept, &span);
    else if (span.type == WH_SPAN_GC)
        offer(process->worst_gcs, &ledger->gcs_kept, &span);
}

static void move_spans(GArray *to, GArray *from)
{
    WH_EACH_IN (struct wh_span, span, from)
        span->resource = wh_folded(span->resource);
    g_array_append_vals(to, from->data, from->len);
    g_array_set_size(from, 0);
}

void wh_spans_close(struct wh_ledger *ledger)
{
    struct wh_process *process = &ledger->process;
    WH_EACH_VALUE (struct wh_resource_family, family, ledger->families) {
        move_spans(family->folded->worst_waits, family->resource.worst_waits);
        move_spans(family->folded->worst_holds, family->resource.worst_holds);
    }
    WH_EACH (struct wh_resource, resource, process->resources) {
        prune(resource->worst_waits);
        prune(resource->worst_holds);
    }
    if (prune(process->worst_gcs))
        process->gc.longest_ns = g_array_index(process->worst_gcs, struct wh_span, 0).duration_ns;
    WH_EACH_IN (struct wh_span, span, process->timeline)
        span->resource = wh_folded(span->resource);
    g_array_sort(process->timeline, earliest_first);
}
