/*
 * A role is the tasks of one name on one thread. It has their totals, and lends them its actors:
 * one actor serves one task after another, as a pool's thread does. So ids, tallies and the
 * analysis grow with the tasks that are alive at once, and not with all that were ever made.
 */
#pragma once

#include "tracer/state/thread.h"

#include <urcu/list.h>

enum {
    WH_MOST_ROLES = 2048,
    WH_MOST_TASK_ACTORS = 4096,
    WH_MOST_ACTORS_A_ROLE = 1024,
    WH_ROLE_NAME_SIZE = 96,
};

/* Under the guard of its `bucket`, but for `running_ns`. */
struct wh_live_role {
    struct cds_hlist_node link;
    struct cds_hlist_head *bucket;
    uint64_t key;
    uint32_t id; /* among the actors': it stands for any of its tasks. 0 while it is free. */
    uint32_t thread;
    uint32_t actors;
    struct cds_list_head vacant; /* the longest vacant first */
    uint64_t changed_ns, used_ns;
    struct wh_role_tally_event tally; /* since the last keyframe */
    uint64_t running_ns;
    uint64_t seen_running_ns; /* the recorder's, as is the next */
    uint32_t defined_in;
    char name[WH_ROLE_NAME_SIZE];
};

struct wh_task_actor {
    uint32_t role;             /* its id; 0 while this is free */
    struct wh_live_task *task; /* NULL while it is vacant */
    uint64_t start_ns, vacated_ns;
    struct cds_list_head link;
    const struct wh_instance *abandoned; /* a lock that its last task ended with */
    /* The recorder's. */
    uint64_t seen_posture;
    uint32_t seen_child; /* of the tasks that it joins, the one that is likeliest to keep it */
    uint8_t seen_child_rank;
    struct wh_live_actor actor;
};

extern struct wh_slab wh_roles, wh_task_actors;

#define WH_EACH_ROLE(role) WH_SLAB_EACH (struct wh_live_role, role, wh_roles)
#define WH_EACH_TASK_ACTOR(each) WH_SLAB_EACH (struct wh_task_actor, each, wh_task_actors)

bool wh_roles_start(void);

/*
 * Counts a task in. Once there are many roles, a new name loses its last number, and then gives
 * way to `fallback`, which may be NULL. Returns NULL past the limit.
 */
struct wh_live_role *wh_role_join(uint32_t thread, const char *name, const char *fallback,
                                  uint64_t now);
void wh_role_leave(struct wh_live_role *role, uint64_t now);

/* An actor that has been vacant since then, if possible. NULL past the limit, or if `id` is stale.
 */
struct wh_task_actor *wh_role_lend(struct wh_live_role *role, uint32_t id,
                                   struct wh_live_task *task, uint64_t since_ns);
void wh_role_take_back(struct wh_live_role *role, struct wh_task_actor *actor, uint64_t now);

/* The rest is the recorder's. */

/* Its figures since the last call. */
struct wh_role_tally_event wh_role_collect(struct wh_live_role *role, uint64_t now);

/* Frees what ended threads have left, and what has long been unused if room is short. */
void wh_roles_tidy(uint64_t now);

/* In a forked child, which starts again with none. */
void wh_roles_forget(void);
