/* Which requests a thread or a task is working for. */
#pragma once

#include "tracer/base/common.h"

#include <urcu/hlist.h>

/* Good for as long as the record has that id. All zero for none. */
struct wh_request_ref {
    uint32_t number, id;
};

/* The latest reading from a socket that was made for no request. */
struct wh_socket_reading {
    uint64_t at_ns; /* 0 for none */
    int socket;
    bool is_inherited; /* by a task, from the callback that made it */
};

struct wh_serving {
    struct cds_hlist_head own;    /* those that began in it, the latest first */
    struct wh_request_ref helped; /* the one that started it, or handed it its present item */
    uint64_t since_ns;            /* when that was; 0 if it has no such work */
    uint64_t queued_ns;           /* how long the item had waited by then, in... */
    uint32_t queue;
    bool is_fresh; /* no application has been called for the item yet */
    struct wh_socket_reading reading;
};

/* Whether a session asks for requests. */
extern bool wh_wants_requests;
/* Whether one ever has. */
extern bool wh_has_requests;

/* What threads, tasks and waits tell their requests. */

struct wh_live_thread;
struct wh_live_task;
struct wh_wait;

/* A new thread or task helps the request of the one that makes it. */
void wh_requests_pass_to_thread(struct wh_live_thread *self, struct wh_live_thread *child);
void wh_requests_pass_to_task(struct wh_live_thread *self, struct wh_live_task *child);

/* The thread is back at the queue that its item came from. */
void wh_requests_put_down(struct wh_live_thread *self, uint32_t queue);

/* As it ends. */
void wh_requests_leave_thread(struct wh_live_thread *self, uint64_t now);
void wh_requests_leave_task(struct wh_live_task *task, uint64_t now);

/* From any hook. */
void wh_requests_note_wait(const struct wh_wait *wait, uint64_t time_ns);
