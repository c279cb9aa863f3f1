/* A flat profile: the time in each function or line, and who called it. */
#pragma once

#include "analysis/profile/selection.h"

struct wh_time {
    uint64_t ns; /* within the chosen states */

    /* From samples only. */
    uint64_t samples;
    uint64_t state_ns[WH_STATES];

    /* From counted calls only. */
    uint64_t wait_ns;      /* the part of `ns` that was waiting */
    uint64_t corrected_ns; /* `ns` without the cost of counting */
    uint64_t cost_ns;
};

/* A small error in the cost of counting is then a large one in what is left. */
static inline bool wh_is_uncertain(const struct wh_time *time)
{
    return time->cost_ns > 2 * time->corrected_ns;
}

struct wh_caller {
    const struct wh_row *row;
    uint64_t calls, primitive_calls; /* from samples, both count those */
    uint64_t self_ns, cumulative_ns;
    const void *last_weight; /* so that recursion counts once */
};

struct wh_row {
    const struct wh_function *function;
    uint32_t line;                   /* its first, unless the profile is by line */
    uint64_t calls, primitive_calls; /* from samples, both count those */
    struct wh_time self, cumulative;
    GPtrArray *callers; /* struct wh_caller, longest first */
    const void *last_weight;
};

struct wh_profile {
    const struct wh_thread *thread; /* NULL for the sum of several */
    const struct wh_role *role;     /* if it is of that thread's tasks of one name */
    uint64_t total_ns;
    GPtrArray *rows; /* struct wh_row */

    /* While it is built. */
    GHashTable *known_rows, *known_callers;
};

/* Sums `count` threads, from counted calls or from samples as the selection says. */
struct wh_profile *wh_profile_new(struct wh_thread_stacks *const *threads, size_t count,
                                  const struct wh_selection *selection);
void wh_profile_free(struct wh_profile *profile);

typedef struct wh_profile wh_profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_profile, wh_profile_free)

/* A new string: "Handler.emit (logging/__init__.py:12)", or a built-in's name. */
char *wh_function_label(const struct wh_function *function, uint32_t line);

/* These make the row or the caller if it is new. */
struct wh_row *wh_profile_row(struct wh_profile *profile, const struct wh_function *function,
                              uint32_t line);
struct wh_caller *wh_profile_caller(struct wh_profile *profile, struct wh_row *row,
                                    const struct wh_row *caller);

/* sampled.c and counted.c */
void wh_profile_add_samples(struct wh_profile *profile, const struct wh_thread_stacks *thread,
                            bool by_line);
void wh_profile_add_calls(struct wh_profile *profile, const struct wh_thread_stacks *thread,
                          bool with_waits);
void wh_profile_correct(struct wh_profile *profile);
