/* The folder that a trace goes to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct wh_folder {
    char *path; /* as the user knows it */
    char *ctf;  /* absolute: the sub-folder that holds all LTTng writes, and the notices */
    bool temporary;
    uint64_t free_at_first;
    void *reserve;
} wh_folder;

/* Makes it if need be, and refuses one that holds a trace. NULL is a new temporary folder. */
struct wh_folder *wh_folder_claim(const char *path, GError **error);

/* The same for the first of STEM-1, STEM-2 and so on that does not exist. */
struct wh_folder *wh_folder_claim_numbered(const char *stem, GError **error);

/* How much a trace may take there, so as to leave the file system its last space. */
uint64_t wh_folder_room(const struct wh_folder *folder);

/* A little more, which a trace reaches only if nobody is watching wh_folder_is_low. */
uint64_t wh_folder_most(const struct wh_folder *folder);

/* Must the trace stop growing? */
bool wh_folder_is_low(const struct wh_folder *folder);

/* Sets some of the disk aside, until it is given up or this process ends. */
void wh_folder_reserve_space(struct wh_folder *folder);
void wh_folder_give_up_reserve(struct wh_folder *folder);

/* Gives back a folder in which nothing was recorded. */
void wh_folder_discard(const struct wh_folder *folder);

void wh_folder_free(struct wh_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_folder, wh_folder_free)
