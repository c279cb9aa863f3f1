/* Follows a request into the threads and tasks that it starts, or hands an item to. */
#include "tracer/state/requests/request.h"

#include <string.h>

/* An older reading was of something else. */
static const uint64_t LONGEST_PARSING_NS = 50 * WH_MILLISECOND;

/* An application's call says more than a span does, and a span more than a job. */
static struct wh_live_request *foremost(struct wh_serving *serving)
{
    struct wh_live_request *best = wh_request_of(serving->helped);
    int left = WH_MOST_NESTED;
    WH_EACH_OWN (request, serving) {
        if (!best || request->source < best->source)
            best = request;
        if (!--left)
            break;
    }
    return best;
}

struct wh_request_ref wh_request_running(struct wh_live_thread *self)
{
    struct wh_serving *serving = wh_serving_of(self);
    if (!WH_LOAD(serving->own.next) && !serving->helped.id)
        return (struct wh_request_ref){0};
    WH_GUARD(&wh_requests);
    return wh_request_ref(foremost(serving));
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
    struct wh_serving *serving = wh_serving_of(self);
    const struct wh_live_request *own = (void *)WH_LOAD(serving->own.next);
    bool is_free = !own || own->source != WH_FROM_APPLICATION;
    serving->reading = (struct wh_socket_reading){is_free ? wh_now() : 0, socket, false};
}

struct wh_socket_reading wh_requests_take_reading(struct wh_live_thread *self)
{
    struct wh_socket_reading reading = wh_serving_of(self)->reading;
    wh_serving_of(self)->reading.at_ns = 0;
    const struct wh_live_task *task = self->tasks.running;
    bool is_new = task && reading.is_inherited
                      ? !task->ran_ns
                      : wh_since(reading.at_ns, wh_now()) < LONGEST_PARSING_NS;
    return is_new && wh_requests_are_wanted() ? reading : (struct wh_socket_reading){0};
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
        wh_tell_service((struct wh_service_event){.thread = actor,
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
    struct wh_serving *serving = wh_serving_of(self);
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
        wh_read_thread_times(self, self->times_at_item_ns, WH_LENGTH(self->times_at_item_ns), now);
}

void wh_requests_put_down(struct wh_live_thread *self, uint32_t queue)
{
    struct wh_serving *serving = wh_serving_of(self);
    if (!queue || serving->queue != queue)
        return;
    uint64_t now = wh_now();
    WH_GUARD(&wh_requests);
    WH_EACH_OWN (request, serving) {
        if (request->source == WH_FROM_EXECUTOR)
            wh_request_end_at(request, now);
        else if (request->call.closer.object)
            wh_request_conclude(request);
    }
    stop_helping(serving, running_id(self), now);
}

static void leave(struct wh_serving *serving, uint32_t actor, uint64_t now)
{
    if (!WH_LOAD(serving->own.next) && !serving->helped.id)
        return;
    WH_GUARD(&wh_requests);
    WH_EACH_OWN (request, serving) {
        if (request->call.closer.object)
            wh_request_conclude(request);
        else if (request->source == WH_FROM_SPAN)
            wh_request_drop(request); /* it was never ended, or is to be by another */
        else
            wh_request_end_at(request, now);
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
