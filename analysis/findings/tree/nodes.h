/* The processes and actors of the graph over all processes. */
#pragma once

#include "analysis/findings/wait_graph.h"

/* A process that was alive then, traced or not. */
struct wh_member {
    const struct wh_process *process;
    struct wh_wait_graph *own;      /* NULL if it is not traced, or was not heard from */
    const struct wh_survey *survey; /* the survey that tells of it, or NULL */
    const struct wh_relative *row;  /* its row there */
    struct wh_tree_node *main;      /* or NULL */
    bool is_opaque;                 /* it may have a thread that is not in the graph */
    bool can_act;                   /* it has a thread that is not stuck */
};

enum wh_need {
    WH_NEEDS_NOTHING, /* it runs, or waits with a timeout or for the world outside */
    WH_NEEDS_LOCK,
    WH_NEEDS_END,  /* of a process */
    WH_NEEDS_ROOM, /* in a pipe or a queue */
    WH_NEEDS_DATA, /* from a pipe */
    WH_NEEDS_OTHER,
};

struct wh_tree_node {
    const struct wh_actor *actor;
    struct wh_member *member;
    enum wh_need need;
    uint64_t start_ns, duration_ns;
    const struct wh_stack *stack;
    const struct wh_open *wait; /* NULL in a system call */
    const struct wh_open *held; /* by which `next` keeps it waiting, or NULL */
    uint32_t channel;           /* the inode that another must use to end its system call */
    struct wh_tree_node *next;  /* the actor that it waits for, if that is known */
    GPtrArray *rescuers;        /* struct wh_member: any thread of these might end its wait */
    bool is_open_ended;         /* so might something outside the graph */
    bool stuck;
};

struct wh_tree {
    uint64_t at_ns;
    GPtrArray *members, *nodes;
    GHashTable *by_actor;
    bool is_cut; /* there are more processes than it takes */
};
