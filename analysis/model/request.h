/* Requests, and who was working for which. There are none unless they were asked for. */
#pragma once

#include "analysis/model/resource.h"

enum {
    WH_MOST_REQUEST_WAITS = 8
};

/* These are examples: the slowest of each name, and some of the rest. */
struct wh_request {
    const char *name;
    enum wh_source source;
    uint32_t id;
    struct wh_actor *actor;     /* in which it began */
    struct wh_actor *responder; /* the helper that sent the last of its response, or NULL */
    uint64_t start_ns, duration_ns;
    uint64_t earlier_ns; /* the part of that before the window */
    uint64_t queued_ns;  /* its first part, in... */
    struct wh_resource *queue;
    bool unfinished; /* and so without the figures below */

    /* Exactly what its actor did after that. All time without the GIL and a wait is `blocked`. */
    uint64_t time_ns[WH_STATES];
    struct wh_request_wait {
        struct wh_resource *resource;
        enum wh_state state;
        uint64_t time_ns;
    } waits[WH_MOST_REQUEST_WAITS];
};

/* All the requests of one name, in all processes. */
struct wh_request_name {
    const char *name;
    enum wh_source source;
    uint64_t count, total_ns, median_ns, p99_ns, max_ns;
    GArray *examples; /* struct wh_request, longest first */
};

/* A period in which an actor worked for a request: as its own, or as a helper. Or a long
 * step of a task, which its thread worked for, and whose name may be NULL. */
struct wh_service {
    const struct wh_actor *actor;
    const struct wh_actor *task; /* of a step */
    uint32_t request;
    const char *name;
    enum wh_source source;
    bool is_helper;
    uint64_t start_ns, end_ns;
    uint64_t queued_ns; /* how long before that a helper's item was put, in... */
    struct wh_resource *queue;
    uint64_t reach_ns; /* the latest end of the actor's services so far */
};

struct wh_requests {
    bool were_wanted;
    GPtrArray *names;   /* struct wh_request_name, the most time first */
    GArray *unfinished; /* struct wh_request, longest first */
};

struct wh_requests wh_requests_new(void);
void wh_requests_clear(struct wh_requests *requests);
struct wh_request_name *wh_request_name_add(struct wh_requests *requests);
int wh_request_compare(const void *a, const void *b); /* longest first */
