/* A thread's course: all that the recording tells of it, in order of time. */
#pragma once

#include "analysis/model/each.h"
#include "analysis/model/model.h"
#include "analysis/replay/axis.h"

/* Its dealings with one resource by one op. */
struct wh_dealings {
    const struct wh_resource *resource;
    enum wh_op op;
    const struct wh_actor_lap *laps, *end;
};

#define WH_EACH_LAP(item, dealings) \
    for (const struct wh_actor_lap *(item) = (dealings)->laps; (item) < (dealings)->end; (item)++)

struct wh_course {
    const struct wh_thread *thread;
    uint32_t index;
    struct wh_dealings own; /* without a resource: the thread's own laps */
    GArray *dealings;       /* struct wh_dealings */
    /* struct wh_example, as far as the history has them. The waits are not those for the GIL. */
    GPtrArray *waits, *gil_waits, *holds, *work;
    GPtrArray *wakings;  /* the waits of others that it ended, in no order */
    GPtrArray *samples;  /* struct wh_tally, of those in which it did not wait */
    struct wh_axis axis; /* stands still in each known wait, those for the GIL too */
};

struct wh_courses {
    const struct wh_process *process;
    GPtrArray *all; /* oldest first */
    GHashTable *by_actor;
    struct wh_course *main; /* with which the process ends */
};

/* The one whose length is the program's, or NULL if there is none. */
const struct wh_process *wh_leading_process(const struct wh_recording *recording);

/* The process must have a thread. */
struct wh_courses *wh_courses_of(const struct wh_process *process);
void wh_courses_free(struct wh_courses *courses);
typedef struct wh_courses wh_courses;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_courses, wh_courses_free)

/* NULL for what is no thread of the process. */
static inline struct wh_course *wh_course_of(const struct wh_courses *courses,
                                             const struct wh_actor *actor)
{
    return g_hash_table_lookup(courses->by_actor, actor);
}

static inline struct wh_period wh_period_of(const struct wh_example *example)
{
    return (struct wh_period){example->start_ns, wh_example_end(example)};
}

static inline struct wh_period wh_lap_period(const struct wh_lap *lap)
{
    return (struct wh_period){lap->from_ns, lap->to_ns};
}

static inline uint64_t wh_lap_effort_ns(const struct wh_lap *lap)
{
    return lap->effort_ns[WH_WITH_GIL] + lap->effort_ns[WH_COMPUTING] + lap->effort_ns[WH_RESTING];
}

/* The index of the first of a course's examples that starts at that time or later. */
guint wh_first_from(const GPtrArray *examples, uint64_t at_ns);
/* The time in that period for which it did not wait. Waits that are not known are spread evenly. */
double wh_effort_during(const struct wh_course *course, struct wh_period period);
/* As far as those waits are known. */
uint64_t wh_gil_wait_during(const struct wh_course *course, struct wh_period period);
/* The part of a lap's wait that none of the known waits accounts for. */
uint64_t wh_unknown_wait_ns(const struct wh_course *course, const struct wh_actor_lap *lap);
/* Who started the thread, as far as can be told; NULL for the main one. */
struct wh_course *wh_starter_of(const struct wh_courses *courses, const struct wh_course *course);

/* A number of samples at one stack. */
struct wh_spot {
    const struct wh_stack *stack;
    enum wh_effort effort;
    double count;
};

/* Appends those that were taken in that period, as struct wh_spot. */
void wh_spots_during(const struct wh_course *course, struct wh_period period, GArray *spots);
