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
/* Whether one ever has. Until then nothing else here is to be called. */
extern bool wh_has_requests;
