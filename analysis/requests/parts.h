/* The parts of a story: what a request's time went on, and who is to blame for each. */
#pragma once

#include "analysis/findings/finding.h"

/* Of a part that the trace says nothing of. */
#define WH_UNKNOWN_STATE ((enum wh_state)WH_STATES)

struct wh_request_culprit {
    struct wh_party party;
    const struct wh_syscall *syscall; /* in which it was blocked, or NULL */
    /* What another culprit waited for, if this one is behind that; otherwise NULL. */
    const struct wh_resource *through;
};

/* Why a request could not run, where no thread was waiting on its behalf. */
enum wh_delay {
    WH_NO_DELAY,
    WH_IN_QUEUE,    /* the part's resource, or else its socket */
    WH_BEHIND_STEP, /* another task kept its loop */
};

struct wh_request_part {
    enum wh_state state;
    const struct wh_resource *resource; /* or NULL */
    enum wh_delay delay;
    uint64_t time_ns;
    GArray *culprits; /* struct wh_request_culprit. Where it did not wait, its own lines. */
};

/* A story is an array of struct wh_request_part. */
GArray *wh_story_new(void);

/* The part that is like this one, added if need be. Like resources of two processes are one. */
struct wh_request_part *wh_story_part(GArray *story, struct wh_request_part like);
/* Adds that time to the culprit's, but not to the part's. */
void wh_part_blame(struct wh_request_part *part, struct wh_request_culprit culprit,
                   uint64_t time_ns);
/* Adds `time_ns` to it, divided among culprits as `from` is. */
void wh_part_add_share(struct wh_request_part *part, const struct wh_request_part *from,
                       uint64_t time_ns);
/* Drops empty parts, and sorts the rest and their culprits. */
void wh_story_finish(GArray *story);
