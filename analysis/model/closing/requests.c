/* Requests, whose names are merged over all processes, and the services of each process. */
#include "analysis/model/closing/closing.h"
#include "analysis/model/durations.h"
#include "analysis/model/services.h"

struct name_sum {
    struct wh_request_name *name;
    struct wh_durations *durations;
};

static void free_sum(void *sum)
{
    g_free(((struct name_sum *)sum)->durations);
    g_free(sum);
}

GHashTable *wh_requests_by_name_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_sum);
}

static struct wh_request request_of(struct wh_closing *closing, const struct wh_kept_request *kept)
{
    const struct wh_request_event *event = &kept->event;
    struct wh_request request = {
        .name = wh_intern(closing->process->recording, event->name),
        .source = event->source,
        .id = event->request,
        .actor = wh_actor_by_id(closing, event->thread),
        .responder =
            event->responder != event->thread ? wh_actor_by_id(closing, event->responder) : NULL,
        .start_ns = wh_since_start(closing, event->start_ns),
        .duration_ns = MIN(event->duration_ns, INT64_MAX / 4),
        .queue = wh_by_id(closing->resources, event->queue),
        .time_ns = {event->gil_held_ns, event->gil_wait_ns, event->lock_wait_ns,
                    event->queue_wait_ns, event->sync_wait_ns},
    };
    uint64_t end_ns = wh_since_start(closing, event->start_ns + request.duration_ns);
    request.earlier_ns = wh_minus(request.duration_ns, wh_minus(end_ns, request.start_ns));
    request.queued_ns = MIN(event->queued_ns, request.duration_ns);
    /* A task's steps include its thread's waits, so the GIL held comes last. */
    uint64_t left_ns = request.duration_ns - request.queued_ns;
    for (int state = WH_SYNC_WAIT; state >= WH_GIL_HELD; state--)
        left_ns -= request.time_ns[state] = MIN(request.time_ns[state], left_ns);
    request.time_ns[WH_BLOCKED] = left_ns;
    for (size_t i = 0; i < WH_MOST_REQUEST_WAITS; i++)
        if (kept->waits[i].state < WH_STATES && wh_is_waiting(kept->waits[i].state))
            request.waits[i] = (struct wh_request_wait){
                wh_by_id(closing->resources, kept->waits[i].resource), kept->waits[i].state,
                kept->waits[i].waited_us * UINT64_C(1000)};
    return request;
}

static void add_service(struct wh_closing *closing, const struct wh_service_event *event)
{
    struct wh_service service = {
        .actor = wh_actor_by_id(closing, event->thread),
        .request = event->request,
        .name = wh_intern(closing->process->recording, event->name),
        .source = event->source,
        .is_helper = !*event->name,
        .start_ns = wh_since_start(closing, event->start_ns),
        .end_ns = event->open ? closing->process->end_ns
                              : wh_since_start(closing, event->start_ns + event->duration_ns),
        .queued_ns = event->queued_ns,
        .queue = wh_by_id(closing->resources, event->queue),
    };
    g_array_append_val(closing->process->services, service);
}

static void add_name(struct wh_closing *closing, const struct wh_name_account *account,
                     GHashTable *by_name)
{
    struct wh_recording *recording = closing->process->recording;
    g_autofree char *key = g_strdup_printf("%d %s", account->source, account->name);
    struct name_sum *sum = g_hash_table_lookup(by_name, key);
    if (!sum) {
        g_hash_table_insert(by_name, g_steal_pointer(&key), sum = g_new0(struct name_sum, 1));
        sum->name = wh_request_name_add(&recording->requests);
        sum->name->name = wh_intern(recording, account->name);
        sum->name->source = account->source;
    }
    wh_durations_merge(&sum->durations, account->durations);
    WH_EACH_IN (const struct wh_kept_request, kept, account->examples) {
        struct wh_request request = request_of(closing, kept);
        g_array_append_val(sum->name->examples, request);
        const struct wh_request_event *event = &kept->event;
        add_service(closing, &(struct wh_service_event){
                                 event->thread, event->request, event->name, event->source,
                                 .start_ns = event->start_ns + request.queued_ns,
                                 .duration_ns = request.duration_ns - request.queued_ns});
    }
}

static void add_unfinished(struct wh_closing *closing, const struct wh_service_event *open)
{
    add_service(closing, open);
    if (!*open->name)
        return;
    struct wh_request request = request_of(
        closing, &(struct wh_kept_request){.event = {open->thread, open->request, open->name,
                                                     open->source, .start_ns = open->start_ns,
                                                     .duration_ns = open->duration_ns}});
    request.unfinished = true;
    g_array_append_val(closing->process->recording->requests.unfinished, request);
}

/* A helper's says only which request it is, and may go on after that has ended. */
static void name_helpers(GArray *services)
{
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    WH_EACH_IN (struct wh_service, service, services)
        if (!service->is_helper)
            wh_add_by_id(own, service->request, service);
    WH_EACH_IN (struct wh_service, service, services) {
        const struct wh_service *helped = wh_by_id(own, service->request);
        service->end_ns = MIN(service->end_ns, helped ? helped->end_ns : 0);
        if (helped && service->is_helper) {
            service->name = helped->name;
            service->source = helped->source;
        }
    }
}

static void add_steps(struct wh_process *process)
{
    g_autoptr(GArray) steps = WH_ARRAY_OF(struct wh_service);
    WH_EACH_IN (const struct wh_example, work, process->history.strands[WH_STRAND_WORK]) {
        if (!work->actor->role || work->syscall)
            continue;
        uint64_t at_ns = work->start_ns + work->duration_ns / 2, until_ns = UINT64_MAX;
        struct wh_service step = {&work->actor->thread->actor, work->actor,
                                  .name = wh_request_at(work->actor, at_ns, &until_ns),
                                  .start_ns = work->start_ns, .end_ns = wh_example_end(work)};
        g_array_append_val(steps, step);
    }
    wh_services_sort(g_array_append_vals(process->services, steps->data, steps->len));
}

void wh_close_requests(struct wh_closing *closing, GHashTable *by_name)
{
    const struct wh_ledger *ledger = closing->ledger;
    closing->process->recording->requests.were_wanted |= ledger->process.follows_requests;
    for (size_t source = 0; source < WH_COUNT_OF(source); source++)
        WH_EACH_VALUE (const struct wh_name_account, account, ledger->requests.names[source])
            if (account->durations)
                add_name(closing, account, by_name);
    const GArray *lists[] = {ledger->history.examples, ledger->history.aside};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        WH_EACH_IN (const struct wh_kept_example, kept, lists[i])
            if (kept->type == WH_EVENT_service)
                add_service(closing, &kept->service);
    if (ledger->requests.open_ns == ledger->previous_keyframe_ns)
        WH_EACH_IN (const struct wh_service_event, open, ledger->requests.open)
            add_unfinished(closing, open);
    name_helpers(closing->process->services);
    wh_services_sort(closing->process->services);
    if (closing->process->services->len && closing->process->roles->len)
        add_steps(closing->process);
}

static int most_time_first(const void *first, const void *second)
{
    const struct wh_request_name *a = *(void *const *)first, *b = *(void *const *)second;
    return WH_COMPARE(b->total_ns, a->total_ns) ?: strcmp(a->name, b->name);
}

void wh_finish_requests(struct wh_recording *recording, GHashTable *by_name)
{
    WH_EACH_VALUE (const struct name_sum, sum, by_name) {
        struct wh_request_name *name = sum->name;
        name->count = sum->durations->count;
        name->total_ns = sum->durations->total_ns;
        name->median_ns = wh_durations_median(sum->durations);
        name->p99_ns = wh_durations_p99(sum->durations);
        name->max_ns = sum->durations->longest_ns;
        g_array_sort(name->examples, wh_request_compare);
    }
    g_ptr_array_sort(recording->requests.names, most_time_first);
    g_array_sort(recording->requests.unfinished, wh_request_compare);
}
