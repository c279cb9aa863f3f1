/* A folder in /dev/shm that lasts as long as a recording. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct wh_scratch {
    char *path;     /* NULL if there is none */
    int descriptor; /* of the folder, with a lock that shows it to be in use */
};

/* Takes `path`, which is a roll's, a flight recorder's or top's. */
bool wh_scratch_make(struct wh_scratch *scratch, char *path, mode_t mode, GError **error);

void wh_scratch_remove(struct wh_scratch *scratch);

/* Removes those of this user's that a killed recording left. */
void wh_scratch_clear_abandoned(void);
