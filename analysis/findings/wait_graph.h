/* Who waited for whom at one moment, and which of them nobody could ever wake. */
#pragma once

#include "analysis/findings/rule.h"

/* An actor, or a group: the actors of which any one could end a wait for a pool or a queue. */
struct wh_node {
    const struct wh_actor *actor; /* NULL for a group */
    const struct wh_open *wait;   /* its standing wait with no timeout, or NULL */
    GPtrArray *dependencies;      /* struct wh_node; empty if it could be any actor */
    GPtrArray *waiters;           /* struct wh_node: the reverse */
    bool gone;                    /* it has ended, or was left behind by a fork */
    bool needs_thread;            /* it is a task whose thread has such a wait, and cannot run it */
    bool stuck;
    bool presumed; /* its dependency is inferred from every other actor's being stuck */

    /* For the search for deadlocks. */
    guint walk; /* the last that came by */
    bool taken; /* it is in a deadlock that was examined, or behind one */
};

struct wh_wait_graph {
    const struct wh_process *process;
    const struct wh_moment *moment;
    GPtrArray *nodes;     /* struct wh_node */
    GHashTable *by_actor; /* to struct wh_node */
    GHashTable *holds;    /* from an instance to a GPtrArray of its struct wh_open holds */
    bool standstill;      /* every actor has a standing wait */
};

struct wh_wait_graph *wh_wait_graph_new(const struct wh_process *process,
                                        const struct wh_moment *moment);
void wh_wait_graph_free(struct wh_wait_graph *graph);
typedef struct wh_wait_graph wh_wait_graph;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_wait_graph, wh_wait_graph_free)

/* For how long the thread has been a loop that only another thread or a signal can wake; or 0. */
uint64_t wh_loop_idle_ns(const struct wh_wait_graph *graph, const struct wh_thread *thread);

struct wh_node *wh_node_add(struct wh_wait_graph *graph);
struct wh_node *wh_node_of(struct wh_wait_graph *graph, const struct wh_actor *actor);
/* Whether the wait that was open at `at_ns` was given up. A signal shifts its recorded start. */
bool wh_was_interrupted(const struct wh_node *node, uint64_t at_ns);
