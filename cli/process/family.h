/* A process and its descendants, kept up to date by polling. Members stay when orphaned. */
#pragma once

#include "outside/proc.h"

typedef struct wh_family {
    GArray *members;       /* struct wh_proc, alive at the last update */
    GHashTable *strangers; /* the other pids in use then, which need no second look */
    char *mark;
} wh_family;

/* A process with `mark` (NAME=VALUE, or NULL) in its environment is a member too. */
struct wh_family *wh_family_new(pid_t root, const char *mark);
void wh_family_update(struct wh_family *family);
void wh_family_free(struct wh_family *family);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_family, wh_family_free)
