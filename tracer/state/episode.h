/*
 * An episode is a part of a process's life that stands for itself, as a test does. What one thread
 * does in two episodes, two threads could do at once.
 */
#pragma once

#include "tracer/state/actor.h"

enum {
    WH_EPISODE_NAME_SIZE = 256
};

/* The present one's number, or 0. */
extern uint32_t wh_episode;

/* Ends the present one, and begins another unless `name` is NULL. For one thread at a time. */
void wh_episode_begin(const struct wh_live_actor *runner, const char *name);

/* The bits of its `holding`, but for what the runner of episodes has left held in earlier ones. */
uint32_t wh_episode_holds(struct wh_live_actor *actor);

/* False if there was none, or it is too long ago. */
bool wh_episode_name(uint32_t episode, char name[WH_EPISODE_NAME_SIZE]);
