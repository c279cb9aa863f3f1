/* Puts a look together from its actors: one instance for all that meet it, and who has each. */
#pragma once

#include "outside/threads.h"

/* What is dear to read, and is read again only once it is a second old. */
struct wh_surroundings {
    gint64 read_at;
    GArray *mappings; /* either may be NULL */
    char *file_locks;
    bool has_claimed_files;
};

void wh_surroundings_clear(struct wh_surroundings *surroundings);

/* Fills in the look's instances and holds, and its actors' waits. Each actor must have `shown`. */
void wh_compose_scene(struct wh_look *look, const struct wh_far_threads *threads, GPtrArray *tasks,
                      struct wh_surroundings *surroundings, bool is_thorough);
