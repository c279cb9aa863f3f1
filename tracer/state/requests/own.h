/* The requests that began in one thread or task, for the files of this folder. */
#pragma once

#include "tracer/base/clock.h"
#include "tracer/state/requests/request.h"

enum {
    /* Of one actor's. It has more only if its tasks are not told apart, and they are strangers. */
    WH_MOST_NESTED = 16
};

/* The body may end the request. */
#define WH_EACH_OWN(request, serving)                                              \
    for (struct wh_live_request * (request) = (void *)(serving)->own.next, *after; \
         (request) && (after = (void *)(request)->link.next, true); (request) = after)

static inline bool wh_requests_are_wanted(void)
{
    return WH_LOAD(wh_wants_requests) && wh_recording();
}

static inline struct wh_serving *wh_serving_of(struct wh_live_thread *self)
{
    return self->tasks.running ? &self->tasks.running->serving : &self->serving;
}

static inline struct wh_request_ref wh_request_ref(const struct wh_live_request *request)
{
    return request ? (struct wh_request_ref){wh_slab_number(&wh_requests, request), request->id}
                   : (struct wh_request_ref){0};
}

void wh_read_thread_times(const struct wh_live_thread *thread, uint64_t *times_ns, size_t count,
                          uint64_t now);
void wh_tell_service(struct wh_service_event service);

/* These need the guard. */

void wh_request_read_times(const struct wh_live_request *request, uint64_t times_ns[WH_OUTSIDE],
                           uint64_t now);
/* Brings its outcome up to `now`. */
void wh_request_measure(struct wh_live_request *request, uint64_t now);
/* Three ways to end it: measured now, as it was last measured, and uncounted. */
void wh_request_end_at(struct wh_live_request *request, uint64_t now);
void wh_request_conclude(struct wh_live_request *request);
void wh_request_drop(struct wh_live_request *request);
