/* A process's threads, kept from look to look. One that has not run meanwhile is not read again. */
#pragma once

#include "outside/actor.h"
#include "outside/python/interpreter.h"

struct wh_far_threads {
    pid_t pid;
    const void *runtime;
    bool has_tracer;
    GHashTable *by_tid;       /* all that the kernel lists */
    GHashTable *by_inner_tid; /* struct wh_far_actor */
    GPtrArray *actors;        /* the same, in the kernel's order */
    GArray *states;           /* struct wh_far_state */
    struct wh_far_gil gil;
    struct wh_far_actor *gil_holder;
};

struct wh_far_threads *wh_far_threads_new(pid_t pid, const void *runtime, bool has_tracer);
void wh_far_threads_free(struct wh_far_threads *threads);

/* An actor is then steady if it has not run since the last reading. */
void wh_far_threads_read(struct wh_far_threads *threads, bool is_thorough);
/* The next reading is of all, whether they have run or not. */
void wh_far_threads_forget(struct wh_far_threads *threads);
/* An actor is then steady if it has not run since wh_far_threads_read began. */
void wh_far_threads_confirm(struct wh_far_threads *threads);
/* NULL if no live thread has that pthread_t. */
struct wh_far_actor *wh_far_thread_with_ident(const struct wh_far_threads *threads, uint64_t ident);
