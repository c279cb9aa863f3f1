#include "tracer/state/requests/request.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/notice.h"

#include <string.h>

enum {
    MOST_REQUESTS = 8192
};

/* A server's thread that is blocked for longer after it got a connection waits for the client. */
static const uint64_t LONGEST_READING_NS = 2 * WH_MILLISECOND;

bool wh_wants_requests, wh_has_requests;
struct wh_slab wh_requests = WH_SLAB(struct wh_live_request, MOST_REQUESTS);

static uint32_t last_id;
static struct cds_hlist_head with_stray_scopes;

void wh_requests_want(bool wanted)
{
    static bool was_tried;
    if (wanted && !WH_SWAP(was_tried, true))
        WH_STORE(wh_has_requests, wh_names_start() && wh_slab_reserve(&wh_requests));
    WH_STORE(wh_wants_requests, wanted && wh_has_requests);
}

static struct wh_live_request *add(struct wh_live_thread *self, enum wh_source source,
                                   uint32_t actor, uint64_t now)
{
    struct wh_live_request *request = wh_slab_take(&wh_requests);
    if (!request) {
        wh_notice(WH_LIMIT_REQUESTS);
        return NULL;
    }
    memset(request, 0, offsetof(struct wh_live_request, call.method));
    last_id += last_id == UINT32_MAX ? 2 : 1;
    request->id = last_id;
    request->source = source;
    request->thread = self;
    request->task = self->tasks.running;
    request->outcome.event = (struct wh_request_event){
        .request = last_id, .source = source, .thread = actor, .start_ns = now};
    wh_request_read_times(request, request->times_before_ns, now);
    cds_hlist_add_head(&request->link, &wh_serving_of(self)->own);
    return request;
}

void wh_request_drop(struct wh_live_request *request)
{
    cds_hlist_del(&request->link);
    request->id = 0;
    if (request->call.scope)
        cds_hlist_add_head(&request->link, &with_stray_scopes);
    else
        wh_slab_give(&wh_requests, request);
}

void wh_tell_service(struct wh_service_event service)
{
    if (service.thread && service.duration_ns >= WH_SHORTEST_EXAMPLE_NS)
        wh_batch_add_example(&(struct wh_event){.type = WH_EVENT_service, .service = service});
}

void wh_request_conclude(struct wh_live_request *request)
{
    struct wh_request_event *event = &request->outcome.event;
    if (wh_requests_are_wanted() && event->start_ns >= WH_LOAD(wh_clock.recording_since_ns)) {
        struct wh_live_name *name =
            request->name ?: wh_name_of_path(request->call.method, request->call.path);
        event->name = name->text;
        wh_name_count(name, &request->outcome);
        wh_tell_service(
            (struct wh_service_event){.thread = event->thread,
                                      .request = request->id,
                                      .name = name->text,
                                      .source = request->source,
                                      .start_ns = event->start_ns + event->queued_ns,
                                      .duration_ns = event->duration_ns - event->queued_ns});
    }
    wh_request_drop(request);
}

void wh_request_end_at(struct wh_live_request *request, uint64_t now)
{
    wh_request_measure(request, now);
    wh_request_conclude(request);
}

/* The request began when its item was put. Only one can. */
static void start_from_queue(struct wh_live_request *request, struct wh_live_thread *self)
{
    const struct wh_serving *serving = wh_serving_of(self);
    struct wh_request_event *event = &request->outcome.event;
    event->start_ns = serving->since_ns - serving->queued_ns;
    event->queued_ns = serving->queued_ns;
    event->queue = serving->queue;
    if (!request->task)
        memcpy(request->times_before_ns, self->times_at_item_ns, sizeof request->times_before_ns);
}

static void start_from_socket(struct wh_request_event *event, uint64_t arrival_ns)
{
    event->queued_ns =
        wh_since(wh_max(arrival_ns, WH_LOAD(wh_clock.recording_since_ns)), event->start_ns);
    event->start_ns -= event->queued_ns;
}

struct wh_request_ref wh_request_begin(struct wh_live_thread *self, enum wh_source source,
                                       const char *text)
{
    if (!wh_requests_are_wanted())
        return (struct wh_request_ref){0};
    uint32_t actor = wh_running_actor(self)->id;
    WH_GUARD(&wh_requests);
    if (source == WH_FROM_EXECUTOR &&
        (!wh_serving_of(self)->is_fresh || wh_serving_of(self)->own.next))
        return (struct wh_request_ref){0};
    struct wh_live_name *name = wh_name_of(source, text);
    struct wh_live_request *request = name->is_server ? NULL : add(self, source, actor, wh_now());
    if (!request)
        return (struct wh_request_ref){0};
    request->name = name;
    if (source == WH_FROM_EXECUTOR)
        start_from_queue(request, self);
    return wh_request_ref(request);
}

/* Middleware calls the next application. A second call of the first is another request. */
static bool is_part(struct wh_serving *serving, const struct wh_application_call *call)
{
    const struct wh_live_request *helped = wh_request_of(serving->helped);
    bool is_within =
        helped && helped->source == WH_FROM_APPLICATION && helped->call.code != call->code;
    int left = WH_MOST_NESTED;
    WH_EACH_OWN (request, serving) {
        if (request->source == WH_FROM_APPLICATION && request->call.code == call->code)
            return false;
        is_within |= request->source == WH_FROM_APPLICATION;
        if (!--left)
            break;
    }
    return is_within;
}

static void make_way(struct wh_serving *serving)
{
    int left = WH_MOST_NESTED;
    WH_EACH_OWN (request, serving) {
        if (request->source == WH_FROM_EXECUTOR) {
            request->name->is_server = true;
            wh_request_drop(request);
        } else if (request->call.closer.object) {
            wh_request_conclude(request);
        }
        if (!--left)
            return;
    }
}

/* One that the program makes of itself may have a copy of the outer one's client. */
static bool is_in_application(const struct wh_live_request *request)
{
    const struct wh_live_request *outer = (const void *)request->link.next;
    return outer && outer->source == WH_FROM_APPLICATION;
}

static bool came_from_queue(const struct wh_live_thread *self, uint64_t now)
{
    uint64_t blocked_ns = wh_since(self->times_at_item_ns[WH_OUTSIDE],
                                   wh_stopwatch_read(self->times[WH_OUTSIDE], now));
    return self->serving.is_fresh && !self->tasks.running &&
           blocked_ns <= wh_max(LONGEST_READING_NS, self->serving.queued_ns / 8);
}

struct wh_request_ref wh_request_begin_call(struct wh_live_thread *self,
                                            const struct wh_application_call *call)
{
    if (!wh_requests_are_wanted())
        return (struct wh_request_ref){0};
    uint32_t actor = wh_running_actor(self)->id;
    uint64_t now = wh_now();
    WH_GUARD(&wh_requests);
    if (is_part(wh_serving_of(self), call))
        return (struct wh_request_ref){0};
    make_way(wh_serving_of(self));
    struct wh_live_request *request = add(self, WH_FROM_APPLICATION, actor, now);
    if (request) {
        request->call = *call;
        if (!call->is_async && came_from_queue(self, now))
            start_from_queue(request, self);
        else if (call->arrival_ns && !is_in_application(request))
            start_from_socket(&request->outcome.event, call->arrival_ns);
    }
    wh_serving_of(self)->is_fresh = false;
    return wh_request_ref(request);
}

void wh_request_end(struct wh_request_ref ref)
{
    if (!ref.id)
        return;
    WH_GUARD(&wh_requests);
    if (wh_request_of(ref))
        wh_request_end_at(wh_request_of(ref), wh_now());
}

void wh_request_end_by(struct wh_live_thread *self, struct wh_request_ref ref)
{
    uint32_t actor = wh_running_actor(self)->id;
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = wh_request_of(ref);
    if (request) {
        request->outcome.event.responder = actor;
        wh_request_end_at(request, wh_now());
    }
}

bool wh_request_await_answer(struct wh_request_ref ref, struct wh_callee responder, void *scope)
{
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = wh_request_of(ref);
    if (request) {
        request->call.responder = responder;
        request->call.scope = scope;
    }
    return request;
}

void *wh_request_take_scope(struct wh_request_ref ref)
{
    WH_GUARD(&wh_requests);
    return wh_request_of(ref) ? WH_SWAP(wh_request_of(ref)->call.scope, NULL) : NULL;
}

void *wh_requests_take_stray_scope(void)
{
    if (!WH_LOAD(with_stray_scopes.next))
        return NULL;
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = (void *)with_stray_scopes.next;
    void *scope = request ? WH_SWAP(request->call.scope, NULL) : NULL;
    if (request)
        wh_request_drop(request);
    return scope;
}

void wh_request_await_close(struct wh_request_ref ref, struct wh_callee closer)
{
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = wh_request_of(ref);
    if (request) {
        request->call.closer = closer;
        wh_request_measure(request, wh_now());
    }
}

void wh_request_route(struct wh_request_ref ref, const char *route)
{
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = wh_request_of(ref);
    if (request)
        request->name = wh_name_of_route(request->call.method, route);
}

static bool is_same(struct wh_callee a, struct wh_callee b)
{
    return a.function == b.function && a.object == b.object;
}

void wh_request_close(struct wh_live_thread *self, struct wh_callee closer)
{
    if (!closer.object || !WH_LOAD(wh_serving_of(self)->own.next))
        return;
    WH_GUARD(&wh_requests);
    WH_EACH_OWN (request, wh_serving_of(self))
        if (is_same(request->call.closer, closer))
            wh_request_end_at(request, wh_now());
}

struct wh_request_ref wh_request_answered_by(struct wh_live_thread *self,
                                             struct wh_callee responder,
                                             struct wh_application_call *call)
{
    WH_GUARD(&wh_requests);
    const struct wh_live_request *found = wh_request_of(wh_serving_of(self)->helped);
    WH_EACH_OWN (request, wh_serving_of(self)) {
        if (is_same(request->call.responder, responder)) {
            found = request;
            break;
        }
    }
    if (!found || !is_same(found->call.responder, responder))
        return (struct wh_request_ref){0};
    *call = found->call;
    return wh_request_ref(found);
}

void wh_requests_forget(struct wh_live_thread *survivor)
{
    for (struct wh_live_task *task = survivor->tasks.running; task; task = task->outer)
        task->serving = (struct wh_serving){0};
    WH_SLAB_EACH (struct wh_live_request, request, wh_requests)
        if (request->id)
            wh_slab_give(&wh_requests, memset(request, 0, sizeof *request));
    WH_EACH_THREAD (thread) {
        thread->serving = (struct wh_serving){0};
    }
    WH_SLAB_EACH (struct wh_live_name, name, wh_request_names)
        wh_name_clear(name);
    wh_other_outcomes->offered = 0;
}
