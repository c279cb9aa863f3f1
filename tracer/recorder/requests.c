#include "tracer/recorder/requests.h"

#include "tracer/base/clock.h"
#include "tracer/cpython/requests/requests.h"
#include "tracer/recorder/confinement/seccomp.h"
#include "tracer/recorder/emit.h"
#include "tracer/recorder/process.h"
#include "tracer/state/requests/connections.h"
#include "tracer/state/text.h"

#include <string.h>

enum {
    MOST_OPEN = 512,
    /* A request's event is this many times the size of a wait's. */
    EXAMPLES_A_REQUEST = 4,
};

static const uint64_t SHORTEST_OPEN_NS = 10 * WH_MILLISECOND;

static const struct wh_provider *provider;

void wh_requests_listen(const struct wh_provider *loaded)
{
    provider = loaded;
}

void wh_requests_tend(uint64_t now)
{
    if (wh_wants_requests)
        wh_py_scout(now);
}

void wh_requests_ask(bool is_recorded, uint64_t now)
{
    wh_requests_want(is_recorded && provider->wants_requests(wh_process.run));
    WH_STORE(wh_may_ask_sockets, wh_wants_requests && wh_seccomp_allows(WH_CALLS_TO_ASK));
    wh_process.event.follows_requests = wh_wants_requests;
    wh_requests_tend(now);
}

static void emit_outcome(const struct wh_ended_request *outcome)
{
    uint32_t resources[WH_REQUEST_WAITS], states[WH_REQUEST_WAITS], times[WH_REQUEST_WAITS];
    uint32_t length = 0;
    for (const struct wh_live_request_wait *wait = outcome->waits;
         wait < outcome->waits + WH_REQUEST_WAITS; wait++) {
        resources[length] = wh_define_resource_by_id(wait->resource);
        states[length] = wait->state;
        times[length] = (uint32_t)wh_min(wait->time_ns / WH_MICROSECOND, UINT32_MAX);
        if (times[length] && ++length == WH_REQUEST_WAITS)
            break;
    }
    struct wh_event event = {.type = WH_EVENT_request, .request = outcome->event};
    event.request.queue = wh_define_resource_by_id(event.request.queue);
    event.request.resources = (struct wh_list){resources, length};
    event.request.states = (struct wh_list){states, length};
    event.request.waited_us = (struct wh_list){times, length};
    wh_emit(&event);
}

/* Each of these copies what it needs, since emitting can pause, and the guard must not be held. */

static void emit_name(struct wh_live_name *name, bool baseline, uint32_t most)
{
    static uint32_t buckets[WH_FINE_BUCKETS], counts[WH_FINE_BUCKETS];
    static struct wh_ended_request slowest[WH_SLOWEST_A_NAME];
    struct wh_request_tally_event tally;
    uint32_t length = 0;
    {
        WH_GUARD(&wh_requests);
        for (uint32_t bucket = wh_fine_bucket_of(name->shortest_ns);
             bucket <= wh_fine_bucket_of(name->longest_ns); bucket++) {
            if (name->counts[bucket]) {
                buckets[length] = bucket;
                counts[length++] = name->counts[bucket];
            }
        }
        tally = (struct wh_request_tally_event){
            name->text,        name->source,     name->count,       name->time_ns,
            name->shortest_ns, name->longest_ns, {buckets, length}, {counts, length}};
        length = (uint32_t)wh_min(name->count, WH_SLOWEST_A_NAME);
        memcpy(slowest, name->slowest, length * sizeof *slowest);
        wh_name_clear(name);
    }
    if (baseline || !tally.count)
        return;
    wh_emit(&(struct wh_event){.type = WH_EVENT_request_tally, .request_tally = tally});
    for (; length && most; most--) {
        struct wh_ended_request *longest = slowest;
        for (struct wh_ended_request *each = slowest; each < slowest + length; each++)
            longest = each->event.duration_ns > longest->event.duration_ns ? each : longest;
        emit_outcome(longest);
        *longest = slowest[--length];
    }
}

static void emit_others(uint32_t most)
{
    static struct wh_ended_request others[WH_OTHER_OUTCOMES];
    uint32_t length;
    {
        WH_GUARD(&wh_requests);
        length = (uint32_t)wh_min(wh_other_outcomes->offered, WH_OTHER_OUTCOMES);
        memcpy(others, wh_other_outcomes->list, length * sizeof *others);
        wh_other_outcomes->offered = 0;
    }
    most = (uint32_t)wh_min(most, length);
    for (uint32_t i = 0; i < most; i++)
        emit_outcome(&others[i * length / most]);
}

static bool emit_open(struct wh_service_event service, uint64_t now)
{
    if (!service.thread || wh_since(service.start_ns, now) < SHORTEST_OPEN_NS)
        return false;
    service.open = true;
    service.duration_ns = now - service.start_ns;
    service.queue = wh_define_resource_by_id(service.queue);
    wh_emit(&(struct wh_event){.type = WH_EVENT_service, .service = service});
    return true;
}

static bool emit_own(const struct wh_live_request *request, uint64_t now)
{
    char name[WH_REQUEST_NAME_SIZE];
    struct wh_service_event service;
    {
        WH_GUARD(&wh_requests);
        const struct wh_request_event *event = &request->outcome.event;
        service = (struct wh_service_event){event->thread, request->id, name, request->source,
                                            .start_ns = event->start_ns + event->queued_ns};
        if (!request->id || wh_since(service.start_ns, now) < SHORTEST_OPEN_NS)
            return false;
        if (request->name)
            wh_text_copy(name, sizeof name, request->name->text);
        else
            wh_name_so_far(name, request->call.method, request->call.path);
    }
    return emit_open(service, now);
}

static bool emit_helper(const struct wh_serving *live, uint32_t actor, uint64_t now)
{
    struct wh_serving serving;
    if (!WH_LOAD(live->helped.id))
        return false;
    {
        WH_GUARD(&wh_requests);
        serving = *live;
        if (!serving.helped.number || !wh_request_of(serving.helped))
            return false;
    }
    return emit_open(
        (struct wh_service_event){actor, serving.helped.id, .start_ns = serving.since_ns,
                                  .queued_ns = serving.queued_ns, .queue = serving.queue},
        now);
}

static void emit_services(uint64_t now)
{
    int left = MOST_OPEN;
    WH_SLAB_EACH (struct wh_live_request, request, wh_requests)
        left -= left && WH_LOAD(request->id) && emit_own(request, now);
    left = MOST_OPEN;
    WH_EACH_THREAD (thread)
        left -= left && WH_LOAD(thread->phase) == WH_PHASE_LIVE &&
                emit_helper(&thread->serving, thread->id, now);
    WH_EACH_TASK_ACTOR (each) {
        const struct wh_live_task *task = WH_LOAD(each->task);
        left -= left && task && emit_helper(&task->serving, each->actor.id, now);
    }
}

void wh_emit_requests(bool baseline, uint32_t most)
{
    if (!wh_wants_requests)
        return;
    most /= EXAMPLES_A_REQUEST;
    uint32_t active = 1;
    WH_SLAB_EACH (struct wh_live_name, name, wh_request_names)
        active += WH_LOAD(name->count) > 0;
    WH_SLAB_EACH (struct wh_live_name, name, wh_request_names)
        if (WH_LOAD(name->count))
            emit_name(name, baseline, (uint32_t)wh_max(most / active, 1));
    emit_others(baseline ? 0 : most / 4);
    emit_services(wh_now());
}

void wh_requests_keep(void)
{
    WH_SLAB_EACH (struct wh_live_request, request, wh_requests) {
        if (!WH_LOAD(request->id))
            continue;
        wh_aged_keep(wh_resource(request->outcome.event.queue));
        for (size_t i = 0; i < WH_REQUEST_WAITS; i++)
            wh_aged_keep(wh_resource(request->outcome.waits[i].resource));
    }
}
