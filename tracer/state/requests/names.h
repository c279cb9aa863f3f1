/*
 * The names of requests, which are bounded and never freed, and what has ended under each since
 * the last keyframe. All of this is under WH_GUARD(&wh_requests).
 */
#pragma once

#include "probes/buckets.h"
#include "probes/events.h"
#include "tracer/base/slab.h"

enum {
    WH_REQUEST_NAME_SIZE = 160,
    WH_REQUEST_WAITS = 6,
    WH_SLOWEST_A_NAME = 16,
    WH_OTHER_OUTCOMES = 256,
};

/* A request that has ended. The event's lists are yet to be made of the rest. */
struct wh_ended_request {
    struct wh_request_event event;
    struct wh_live_request_wait {
        uint32_t resource;
        enum wh_state state;
        uint64_t time_ns;
    } waits[WH_REQUEST_WAITS];
};

struct wh_live_name {
    uint64_t key;
    enum wh_source source;
    bool is_route;
    bool is_server; /* a job that calls an application, whose request takes its place */
    char text[WH_REQUEST_NAME_SIZE];

    uint64_t count, time_ns, shortest_ns, longest_ns;
    struct wh_ended_request slowest[WH_SLOWEST_A_NAME]; /* the first `count`, in no order */
    uint32_t counts[WH_FINE_BUCKETS];
};

/* A fair sample of those that are not among the slowest. */
struct wh_other_outcomes {
    uint64_t offered;
    struct wh_ended_request list[WH_OTHER_OUTCOMES];
};

extern struct wh_slab wh_request_names;
extern struct wh_other_outcomes *wh_other_outcomes;

bool wh_names_start(void);

/* Past the limit these give "(others)". */
struct wh_live_name *wh_name_of(enum wh_source source, const char *text);
struct wh_live_name *wh_name_of_route(const char *method, const char *route);
struct wh_live_name *wh_name_of_path(const char *method, const char *path);

/* Whether wh_name_of_path() would put a text in the trace that is not there yet. */
bool wh_path_is_new_name(const char *method, const char *path);

/* For one that is under way, whose route may yet hide a word of the path. */
void wh_name_so_far(char text[WH_REQUEST_NAME_SIZE], const char *method, const char *path);

void wh_name_count(struct wh_live_name *name, const struct wh_ended_request *outcome);
void wh_name_clear(struct wh_live_name *name);
