/*
 * The steps that give stacks their weights. `owners` leads from each chosen thread or role to its
 * struct wh_thread_stacks, and the weights of all others are dropped.
 */
#pragma once

#include "analysis/profile/weights.h"

/* Stands for time in which no sample fell. */
extern const struct wh_stack wh_unsampled_stack;

void wh_add_weight(GHashTable *owners, const void *thread_or_role, struct wh_weight weight);
/* Gives a sample this weight, divided among its C frames if those are wanted. */
void wh_add_sample(GHashTable *owners, const struct wh_tally *sample, enum wh_state state,
                   uint64_t time_ns);

/* waits.c: all but the GIL's, as struct wh_tally with a resource, actor, stack and state. */
GArray *wh_waits_of(const struct wh_process *process);

/* threads.c and tasks.c: each stack's own time. */
void wh_weigh_threads(const struct wh_process *process, const struct wh_selection *selection,
                      GHashTable *owners);
void wh_weigh_tasks(const struct wh_process *process, unsigned states, GHashTable *owners);
/* caused.c: the wait that each caused. */
void wh_weigh_caused(const struct wh_recording *recording, unsigned states, GHashTable *owners);
