/* Which of a process's threads could still do anything at one moment, for the rule on hangs. */
#pragma once

#include "analysis/findings/purpose.h"
#include "analysis/findings/wait_graph.h"

struct wh_census {
    struct wh_wait_graph *graph;
    const struct wh_habits *habits;
    GHashTable *syscalls; /* by actor: a subject that is closed, else the first */
    bool some_run;        /* a thread could go on, now or after a timeout */
    bool some_listen;     /* or when something comes from outside */
    bool some_died;       /* of an exception */
    uint32_t python_threads;
    uint64_t youngest_ns; /* when the latest of the threads that could go on was started */
    uint64_t still_ns;    /* for how long the others have all waited */
};

struct wh_census *wh_census_new(const struct wh_process *process, const struct wh_moment *moment,
                                const struct wh_habits *habits);
void wh_census_free(struct wh_census *census);
typedef struct wh_census wh_census;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_census, wh_census_free)

/* Whether only a Python thread of this process can end the wait. */
bool wh_needs_own_thread(const struct wh_open *wait);
/* The actor's system call, if that has no timeout and its descriptor has been closed; or NULL. */
const struct wh_open_syscall *wh_closed_call(const struct wh_census *census,
                                             const struct wh_actor *actor);
/* Whether it cannot go on unless another thread of the process does. */
bool wh_is_stuck(const struct wh_census *census, const struct wh_node *node);
