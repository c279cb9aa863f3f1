/* Crews: threads whose names differ only in their numbers. */
#pragma once

#include "analysis/model/model.h"

enum {
    WH_SMALLEST_CREW = 3
};

struct wh_crew {
    struct wh_thread sum; /* only the states, process, actor, and a name with * for the number */
    uint64_t life_ns;
    uint32_t size;
};

/* Roles of one thread fold likewise. */
struct wh_task_crew {
    struct wh_role sum; /* without `actors` */
    const struct wh_crew *crew;
};

/* `all` (struct wh_crew, oldest first) holds every thread of the process, most of them alone. */
struct wh_crews {
    GPtrArray *all;
    GHashTable *crew_of;      /* by thread */
    GPtrArray *of_tasks;      /* struct wh_task_crew, oldest first */
    GHashTable *task_crew_of; /* by role */
    GPtrArray *blockages;     /* struct wh_blockage between the crews' `sum`s, longest first */
};

/* With `unfold`, every thread is a crew by itself. */
struct wh_crews *wh_crews_of(const struct wh_process *process, bool unfold);
/* The actor of its crew's `sum`. NULL for NULL. */
struct wh_actor *wh_as_crew(const struct wh_crews *crews, struct wh_actor *actor);
void wh_crew_merge(struct wh_crew *into, const struct wh_crew *from);
void wh_role_merge(struct wh_role *into, const struct wh_role *from);
int wh_crew_compare(const void *a, const void *b); /* for a GPtrArray, busiest first */
void wh_crews_free(struct wh_crews *crews);

typedef struct wh_crews wh_crews;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_crews, wh_crews_free)
