/* Counts requests, and keeps the slowest of each name and some of the rest. */
#include "analysis/model/durations.h"
#include "analysis/model/ledger/take.h"

enum {
    SLOWEST_KEPT = 256, /* of each name, as are... */
    OTHERS_KEPT = 128,
    WHOLE_A_NAME = 8,
    WHOLE_IN_ALL = 64,
};

static void free_account(void *pointer)
{
    struct wh_name_account *account = pointer;
    g_array_unref(account->examples);
    g_free(account->durations);
    g_free(account);
}

struct wh_kept_requests wh_kept_requests_new(void)
{
    struct wh_kept_requests requests = {.open = WH_ARRAY_OF(struct wh_service_event)};
    for (size_t source = 0; source < G_N_ELEMENTS(requests.names); source++)
        requests.names[source] = g_hash_table_new_full(NULL, NULL, NULL, free_account);
    return requests;
}

void wh_kept_requests_clear(struct wh_kept_requests *requests)
{
    for (size_t source = 0; source < G_N_ELEMENTS(requests->names); source++)
        g_hash_table_unref(requests->names[source]);
    g_array_unref(requests->open);
}

static struct wh_name_account *account_of(struct wh_ledger *ledger, enum wh_source source,
                                          const char *name)
{
    struct wh_name_account *account = g_hash_table_lookup(ledger->requests.names[source], name);
    if (!account) {
        account = g_new(struct wh_name_account, 1);
        *account =
            (struct wh_name_account){name, source, NULL, WH_ARRAY_OF(struct wh_kept_request)};
        g_hash_table_insert(ledger->requests.names[source], (void *)name, account);
    }
    return account;
}

static int longest_first(const void *first, const void *second)
{
    const struct wh_request_event *a = first, *b = second;
    return WH_COMPARE(b->duration_ns, a->duration_ns) ?: WH_COMPARE(a->start_ns, b->start_ns);
}

static void prune(GArray *examples)
{
    g_array_sort(examples, longest_first);
    struct wh_kept_request *others = &g_array_index(examples, struct wh_kept_request, SLOWEST_KEPT);
    for (guint i = 0; i < OTHERS_KEPT; i++)
        others[i] = others[i * (examples->len - SLOWEST_KEPT) / OTHERS_KEPT];
    g_array_set_size(examples, SLOWEST_KEPT + OTHERS_KEPT);
}

static void take_request(struct wh_ledger *ledger, const struct wh_request_event *event)
{
    struct wh_kept_request kept = {.event = *event};
    uint32_t waits = MIN(MIN(event->resources.length, event->states.length),
                         MIN(event->waited_us.length, WH_MOST_REQUEST_WAITS));
    for (uint32_t i = 0; i < waits; i++) {
        kept.waits[i].resource = event->resources.items[i];
        kept.waits[i].state = event->states.items[i];
        kept.waits[i].waited_us = event->waited_us.items[i];
    }
    kept.event.resources = kept.event.states = kept.event.waited_us = (struct wh_list){0};
    GArray *examples = account_of(ledger, event->source, event->name)->examples;
    if (event->thread)
        g_array_append_val(examples, kept);
    if (examples->len >= 2 * (SLOWEST_KEPT + OTHERS_KEPT))
        prune(examples);
}

static void take_tally(struct wh_ledger *ledger, const struct wh_request_tally_event *event)
{
    if (!event->count)
        return;
    struct wh_durations more = {.count = event->count,
                                .total_ns = event->time_ns,
                                .shortest_ns = event->shortest_ns,
                                .longest_ns = event->longest_ns};
    wh_durations_add_tally(&account_of(ledger, event->source, event->name)->durations, &more,
                           event->buckets, event->counts);
}

static void take_service(struct wh_ledger *ledger, const struct wh_service_event *event)
{
    struct wh_kept_requests *requests = &ledger->requests;
    if (!event->open) {
        wh_history_take(ledger, &(struct wh_kept_example){WH_EVENT_service, .service = *event});
        return;
    }
    if (requests->open_ns != ledger->keyframe_ns)
        g_array_set_size(requests->open, 0);
    requests->open_ns = ledger->keyframe_ns;
    g_array_append_vals(requests->open, event, 1);
}

void wh_request_take(struct wh_ledger *ledger, const struct wh_event *event)
{
    if (event->type == WH_EVENT_request)
        take_request(ledger, &event->request);
    else if (event->type == WH_EVENT_request_tally)
        take_tally(ledger, &event->request_tally);
    else if (event->service.thread)
        take_service(ledger, &event->service);
}

static int by_start(const void *a, const void *b)
{
    return WH_COMPARE(((const struct wh_period *)a)->from_ns,
                      ((const struct wh_period *)b)->from_ns);
}

static void add_period(GArray *periods, const struct wh_request_event *event)
{
    struct wh_period period = {event->start_ns, event->start_ns + event->duration_ns};
    g_array_append_val(periods, period);
}

static void join_overlapping(GArray *periods)
{
    g_array_sort(periods, by_start);
    struct wh_period *last = (void *)periods->data;
    WH_EACH_IN (const struct wh_period, period, periods) {
        if (period->from_ns > last->to_ns)
            *++last = *period;
        last->to_ns = MAX(last->to_ns, period->to_ns);
    }
    g_array_set_size(periods, (guint)(last + 1 - (struct wh_period *)(void *)periods->data));
}

GArray *wh_periods_of_slowest(const struct wh_kept_requests *requests, uint64_t recent_ns)
{
    GArray *periods = WH_ARRAY_OF(struct wh_period);
    g_autoptr(GArray) rest = WH_ARRAY_OF(struct wh_kept_request);
    for (size_t source = 0; source < G_N_ELEMENTS(requests->names); source++) {
        WH_EACH_VALUE (struct wh_name_account, account, requests->names[source]) {
            g_array_sort(account->examples, longest_first);
            for (guint i = 0; i < MIN(account->examples->len, WHOLE_IN_ALL); i++) {
                const struct wh_kept_request *kept =
                    &g_array_index(account->examples, struct wh_kept_request, i);
                if (i < WHOLE_A_NAME)
                    add_period(periods, &kept->event);
                g_array_append_vals(rest, kept, 1);
            }
        }
    }
    g_array_sort(rest, longest_first);
    for (guint i = 0; i < MIN(rest->len, WHOLE_IN_ALL); i++)
        add_period(periods, &g_array_index(rest, struct wh_kept_request, i).event);
    WH_EACH_IN (const struct wh_service_event, open, requests->open)
        if (requests->open_ns >= recent_ns)
            g_array_append_vals(periods, &(struct wh_period){open->start_ns, UINT64_MAX}, 1);
    g_array_append_vals(periods, &(struct wh_period){recent_ns, UINT64_MAX}, 1);
    join_overlapping(periods);
    return periods;
}
