/* A request's record, and what the files of this folder do with it. */
#pragma once

#include "tracer/base/clock.h"
#include "tracer/state/requests/names.h"
#include "tracer/state/requests/paths.h"
#include "tracer/state/task.h"

enum {
    WH_METHOD_SIZE = 12
};

/* A callable, and the object that it is bound to. Only ever compared. */
struct wh_callee {
    const void *function, *object;
};

struct wh_application_call {
    const void *code; /* that was called; only ever compared */
    bool is_async;
    uint64_t arrival_ns;        /* at its socket, or 0 */
    void *scope;                /* a reference to an ASGI call's, until its response begins */
    struct wh_callee responder; /* `start_response` or `send` */
    struct wh_callee closer;    /* of the body, once the application has returned that */
    char method[WH_METHOD_SIZE];
    char path[WH_PATH_SIZE]; /* never leaves the process as it is */
};

struct wh_live_request {
    struct cds_hlist_node link;
    uint32_t id; /* 0 while the record is free */
    enum wh_source source;
    struct wh_live_name *name; /* of an application's, NULL until its route is known */
    struct wh_live_thread *thread;
    struct wh_live_task *task; /* or NULL */
    uint64_t times_before_ns[WH_OUTSIDE];
    struct wh_ended_request outcome; /* so far */
    struct wh_application_call call;
};

extern struct wh_slab wh_requests;

/* NULL once it has ended. Needs the guard. */
static inline struct wh_live_request *wh_request_of(struct wh_request_ref ref)
{
    struct wh_live_request *request = ref.id ? wh_slab_record(&wh_requests, ref.number) : NULL;
    return request && request->id == ref.id ? request : NULL;
}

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
