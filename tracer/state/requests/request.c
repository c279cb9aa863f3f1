#include "tracer/state/requests/request.h"

#include "tracer/base/clock.h"
#include "tracer/state/batch.h"
#include "tracer/state/notice.h"

#include <string.h>

enum {
    MOST_REQUESTS = 8192,
    /* Of one actor's. It has more only if its tasks are not told apart, and they are strangers. */
    MOST_NESTED = 16,
};

/* A server's thread that is blocked for longer after it got a connection waits for the client. */
static const uint64_t LONGEST_READING_NS = 2 * WH_MILLISECOND;

/* An older reading was of something else. */
static const uint64_t LONGEST_PARSING_NS = 50 * WH_MILLISECOND;

bool wh_wants_requests, wh_has_requests;
struct wh_slab wh_requests = WH_SLAB(struct wh_live_request, MOST_REQUESTS);

static uint32_t last_id;
static struct cds_hlist_head with_stray_scopes;

/* The body may end the request. */
#define EACH_OWN(request, serving)                                                 \
    for (struct wh_live_request * (request) = (void *)(serving)->own.next, *after; \
         (request) && (after = (void *)(request)->link.next, true); (request) = after)

void wh_requests_want(bool wanted)
{
    static bool was_tried;
    if (wanted && !WH_SWAP(was_tried, true))
        WH_STORE(wh_has_requests, wh_names_start() && wh_slab_reserve(&wh_requests));
    WH_STORE(wh_wants_requests, wanted && wh_has_requests);
}

static bool is_wanted(void)
{
    return WH_LOAD(wh_wants_requests) && wh_recording();
}

static struct wh_serving *serving_of(struct wh_live_thread *self)
{
    return self->tasks.running ? &self->tasks.running->serving : &self->serving;
}

static struct wh_request_ref ref_of(const struct wh_live_request *request)
{
    return request ? (struct wh_request_ref){wh_slab_number(&wh_requests, request), request->id}
                   : (struct wh_request_ref){0};
}

/* Times */

static void read_thread(const struct wh_live_thread *thread, uint64_t *times_ns, size_t count,
                        uint64_t now)
{
    for (size_t state = 0; state < count; state++)
        times_ns[state] = wh_stopwatch_read(WH_LOAD(thread->times[state]), now);
}

/* A task's waits are only those that are noted, and its steps stand for the GIL held. */
static void read_times(const struct wh_live_request *request, uint64_t times_ns[WH_OUTSIDE],
                       uint64_t now)
{
    const struct wh_live_task *task = request->task;
    if (!task) {
        read_thread(request->thread, times_ns, WH_OUTSIDE, now);
        return;
    }
    memset(times_ns, 0, WH_OUTSIDE * sizeof *times_ns);
    times_ns[WH_GIL_HELD] = task->ran_ns + (task->is_running ? wh_since(task->since_ns, now) : 0);
    for (size_t i = 0; i < WH_REQUEST_WAITS; i++)
        times_ns[request->outcome.waits[i].state] += request->outcome.waits[i].time_ns;
}

static void measure(struct wh_live_request *request, uint64_t now)
{
    uint64_t times_ns[WH_OUTSIDE];
    read_times(request, times_ns, now);
    struct wh_request_event *event = &request->outcome.event;
    if (request->task && request->task->actor)
        event->thread = request->task->actor->actor.id;
    event->duration_ns = wh_max(wh_since(event->start_ns, now), event->queued_ns);
    uint64_t *const fields[] = {&event->gil_held_ns, &event->gil_wait_ns, &event->lock_wait_ns,
                                &event->queue_wait_ns, &event->sync_wait_ns};
    _Static_assert(WH_LENGTH(fields) == WH_OUTSIDE, "a field for each state, in their order");
    for (size_t state = 0; state < WH_OUTSIDE; state++)
        *fields[state] = wh_since(request->times_before_ns[state], times_ns[state]);
}

static void note_wait(struct wh_serving *serving, struct wh_live_request_wait wait)
{
    int left = MOST_NESTED;
    EACH_OWN (request, serving) {
        struct wh_live_request_wait *waits = request->outcome.waits, *row = waits;
        for (struct wh_live_request_wait *each = waits; each < waits + WH_REQUEST_WAITS; each++) {
            if (each->resource == wait.resource && each->state == wait.state) {
                row = each;
                break;
            }
            row = each->time_ns < row->time_ns ? each : row;
        }
        if (row->resource == wait.resource && row->state == wait.state)
            row->time_ns += wait.time_ns;
        else if (row->time_ns < wait.time_ns)
            *row = wait;
        if (!--left)
            return;
    }
}

WH_OUT_OF_LINE void wh_requests_note_wait(const struct wh_wait *wait, uint64_t time_ns)
{
    struct wh_live_thread *thread = NULL;
    struct wh_live_task *task = NULL;
    if (wh_slab_has(&wh_threads, wait)) {
        thread = wh_slab_record(&wh_threads, wh_slab_number(&wh_threads, wait));
        task = thread->tasks.running;
    } else if (wh_task_actors.records && wh_slab_has(&wh_task_actors, wait)) {
        const struct wh_task_actor *actor =
            wh_slab_record(&wh_task_actors, wh_slab_number(&wh_task_actors, wait));
        task = actor->task;
    }
    if (!(thread && WH_LOAD(thread->serving.own.next)) &&
        !(task && WH_LOAD(task->serving.own.next)))
        return;
    struct wh_live_request_wait noted = {wh_resource_id(wait->awaited.resource),
                                         wait->awaited.state, time_ns};
    WH_GUARD(&wh_requests);
    if (thread)
        note_wait(&thread->serving, noted);
    if (task)
        note_wait(&task->serving, noted);
}

/* Life */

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
    read_times(request, request->times_before_ns, now);
    cds_hlist_add_head(&request->link, &serving_of(self)->own);
    return request;
}

static void drop(struct wh_live_request *request)
{
    cds_hlist_del(&request->link);
    request->id = 0;
    if (request->call.scope)
        cds_hlist_add_head(&request->link, &with_stray_scopes);
    else
        wh_slab_give(&wh_requests, request);
}

static void tell(struct wh_service_event service)
{
    if (service.thread && service.duration_ns >= WH_SHORTEST_EXAMPLE_NS)
        wh_batch_add_example(&(struct wh_event){.type = WH_EVENT_service, .service = service});
}

/* Counts it as it was last measured. */
static void conclude(struct wh_live_request *request)
{
    struct wh_request_event *event = &request->outcome.event;
    if (is_wanted() && event->start_ns >= WH_LOAD(wh_clock.recording_since_ns)) {
        struct wh_live_name *name =
            request->name ?: wh_name_of_path(request->call.method, request->call.path);
        event->name = name->text;
        wh_name_count(name, &request->outcome);
        tell((struct wh_service_event){.thread = event->thread,
                                       .request = request->id,
                                       .name = name->text,
                                       .source = request->source,
                                       .start_ns = event->start_ns + event->queued_ns,
                                       .duration_ns = event->duration_ns - event->queued_ns});
    }
    drop(request);
}

static void end(struct wh_live_request *request, uint64_t now)
{
    measure(request, now);
    conclude(request);
}

/* The request began when its item was put. Only one can. */
static void start_from_queue(struct wh_live_request *request, struct wh_live_thread *self)
{
    const struct wh_serving *serving = serving_of(self);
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
    if (!is_wanted())
        return (struct wh_request_ref){0};
    uint32_t actor = wh_running_actor(self)->id;
    WH_GUARD(&wh_requests);
    if (source == WH_FROM_EXECUTOR && (!serving_of(self)->is_fresh || serving_of(self)->own.next))
        return (struct wh_request_ref){0};
    struct wh_live_name *name = wh_name_of(source, text);
    struct wh_live_request *request = name->is_server ? NULL : add(self, source, actor, wh_now());
    if (!request)
        return (struct wh_request_ref){0};
    request->name = name;
    if (source == WH_FROM_EXECUTOR)
        start_from_queue(request, self);
    return ref_of(request);
}

/* Middleware calls the next application. A second call of the first is another request. */
static bool is_part(struct wh_serving *serving, const struct wh_application_call *call)
{
    const struct wh_live_request *helped = wh_request_of(serving->helped);
    bool is_within =
        helped && helped->source == WH_FROM_APPLICATION && helped->call.code != call->code;
    int left = MOST_NESTED;
    EACH_OWN (request, serving) {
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
    int left = MOST_NESTED;
    EACH_OWN (request, serving) {
        if (request->source == WH_FROM_EXECUTOR) {
            request->name->is_server = true;
            drop(request);
        } else if (request->call.closer.object) {
            conclude(request);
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
    if (!is_wanted())
        return (struct wh_request_ref){0};
    uint32_t actor = wh_running_actor(self)->id;
    uint64_t now = wh_now();
    WH_GUARD(&wh_requests);
    if (is_part(serving_of(self), call))
        return (struct wh_request_ref){0};
    make_way(serving_of(self));
    struct wh_live_request *request = add(self, WH_FROM_APPLICATION, actor, now);
    if (request) {
        request->call = *call;
        if (!call->is_async && came_from_queue(self, now))
            start_from_queue(request, self);
        else if (call->arrival_ns && !is_in_application(request))
            start_from_socket(&request->outcome.event, call->arrival_ns);
    }
    serving_of(self)->is_fresh = false;
    return ref_of(request);
}

void wh_request_end(struct wh_request_ref ref)
{
    if (!ref.id)
        return;
    WH_GUARD(&wh_requests);
    if (wh_request_of(ref))
        end(wh_request_of(ref), wh_now());
}

void wh_request_end_by(struct wh_live_thread *self, struct wh_request_ref ref)
{
    uint32_t actor = wh_running_actor(self)->id;
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = wh_request_of(ref);
    if (request) {
        request->outcome.event.responder = actor;
        end(request, wh_now());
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
        drop(request);
    return scope;
}

void wh_request_await_close(struct wh_request_ref ref, struct wh_callee closer)
{
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = wh_request_of(ref);
    if (request) {
        request->call.closer = closer;
        measure(request, wh_now());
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
    if (!closer.object || !WH_LOAD(serving_of(self)->own.next))
        return;
    WH_GUARD(&wh_requests);
    EACH_OWN (request, serving_of(self))
        if (is_same(request->call.closer, closer))
            end(request, wh_now());
}

struct wh_request_ref wh_request_answered_by(struct wh_live_thread *self,
                                             struct wh_callee responder,
                                             struct wh_application_call *call)
{
    WH_GUARD(&wh_requests);
    const struct wh_live_request *found = wh_request_of(serving_of(self)->helped);
    EACH_OWN (request, serving_of(self)) {
        if (is_same(request->call.responder, responder)) {
            found = request;
            break;
        }
    }
    if (!found || !is_same(found->call.responder, responder))
        return (struct wh_request_ref){0};
    *call = found->call;
    return ref_of(found);
}

/* Helpers */

/* An application's call says more than a span does, and a span more than a job. */
static struct wh_live_request *foremost(struct wh_serving *serving)
{
    struct wh_live_request *best = wh_request_of(serving->helped);
    int left = MOST_NESTED;
    EACH_OWN (request, serving) {
        if (!best || request->source < best->source)
            best = request;
        if (!--left)
            break;
    }
    return best;
}

struct wh_request_ref wh_request_running(struct wh_live_thread *self)
{
    struct wh_serving *serving = serving_of(self);
    if (!WH_LOAD(serving->own.next) && !serving->helped.id)
        return (struct wh_request_ref){0};
    WH_GUARD(&wh_requests);
    return ref_of(foremost(serving));
}

void wh_requests_pass_to_thread(struct wh_live_thread *self, struct wh_live_thread *child)
{
    child->serving = (struct wh_serving){.helped = wh_request_running(self), .since_ns = wh_now()};
}

/* A server may call the application from a callback, and make a task of the coroutine. */
static bool hand_over(struct wh_live_thread *self, struct wh_live_task *child)
{
    if (self->tasks.running || !WH_LOAD(self->serving.own.next))
        return false;
    WH_GUARD(&wh_requests);
    struct wh_live_request *request = (void *)self->serving.own.next;
    if (!request || !request->call.is_async)
        return false;
    cds_hlist_del(&request->link);
    cds_hlist_add_head(&request->link, &child->serving.own);
    request->task = child;
    memset(request->times_before_ns, 0, sizeof request->times_before_ns);
    return true;
}

void wh_requests_pass_to_task(struct wh_live_thread *self, struct wh_live_task *child)
{
    if (hand_over(self, child))
        return;
    child->serving = (struct wh_serving){.helped = wh_request_running(self), .since_ns = wh_now()};
    if (!self->tasks.running) {
        child->serving.reading = wh_requests_take_reading(self);
        child->serving.reading.is_inherited = true;
    }
}

void wh_requests_note_reading(struct wh_live_thread *self, int socket)
{
    struct wh_serving *serving = serving_of(self);
    const struct wh_live_request *own = (void *)WH_LOAD(serving->own.next);
    bool is_free = !own || own->source != WH_FROM_APPLICATION;
    serving->reading = (struct wh_socket_reading){is_free ? wh_now() : 0, socket, false};
}

struct wh_socket_reading wh_requests_take_reading(struct wh_live_thread *self)
{
    struct wh_socket_reading reading = serving_of(self)->reading;
    serving_of(self)->reading.at_ns = 0;
    const struct wh_live_task *task = self->tasks.running;
    bool is_new = task && reading.is_inherited
                      ? !task->ran_ns
                      : wh_since(reading.at_ns, wh_now()) < LONGEST_PARSING_NS;
    return is_new && is_wanted() ? reading : (struct wh_socket_reading){0};
}

/* 0 for a task that has had no need of an actor. */
static uint32_t running_id(const struct wh_live_thread *self)
{
    const struct wh_live_task *task = self->tasks.running;
    return !task ? self->id : task->actor ? task->actor->actor.id : 0;
}

static void stop_helping(struct wh_serving *serving, uint32_t actor, uint64_t now)
{
    if (serving->helped.id)
        tell((struct wh_service_event){.thread = actor,
                                       .request = serving->helped.id,
                                       .start_ns = serving->since_ns,
                                       .duration_ns = wh_since(serving->since_ns, now),
                                       .queued_ns = serving->queued_ns,
                                       .queue = serving->queue});
    serving->helped = (struct wh_request_ref){0};
    serving->queue = 0;
    serving->queued_ns = 0;
    serving->is_fresh = false;
}

void wh_requests_pick_up(struct wh_live_thread *self, struct wh_request_ref helped, uint32_t queue,
                         uint64_t queued_ns, uint64_t now)
{
    WH_GUARD(&wh_requests);
    struct wh_serving *serving = serving_of(self);
    /* In the midst of other work, an item is only something that this work needs. */
    if (serving->own.next || (serving->queue && wh_request_of(serving->helped)))
        return;
    stop_helping(serving, running_id(self), now);
    *serving = (struct wh_serving){.helped = helped,
                                   .since_ns = now,
                                   .queued_ns = queued_ns,
                                   .queue = queue,
                                   .is_fresh = true};
    if (!self->tasks.running)
        read_thread(self, self->times_at_item_ns, WH_LENGTH(self->times_at_item_ns), now);
}

void wh_requests_put_down(struct wh_live_thread *self, uint32_t queue)
{
    struct wh_serving *serving = serving_of(self);
    if (!queue || serving->queue != queue)
        return;
    uint64_t now = wh_now();
    WH_GUARD(&wh_requests);
    EACH_OWN (request, serving) {
        if (request->source == WH_FROM_EXECUTOR)
            end(request, now);
        else if (request->call.closer.object)
            conclude(request);
    }
    stop_helping(serving, running_id(self), now);
}

static void leave(struct wh_serving *serving, uint32_t actor, uint64_t now)
{
    if (!WH_LOAD(serving->own.next) && !serving->helped.id)
        return;
    WH_GUARD(&wh_requests);
    EACH_OWN (request, serving) {
        if (request->call.closer.object)
            conclude(request);
        else if (request->source == WH_FROM_SPAN)
            drop(request); /* it was never ended, or is to be by another */
        else
            end(request, now);
    }
    stop_helping(serving, actor, now);
}

void wh_requests_leave_thread(struct wh_live_thread *self, uint64_t now)
{
    leave(&self->serving, self->id, now);
}

void wh_requests_leave_task(struct wh_live_task *task, uint64_t now)
{
    leave(&task->serving, task->actor ? task->actor->actor.id : 0, now);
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
