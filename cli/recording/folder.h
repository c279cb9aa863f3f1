/* The folder that a trace goes to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct wh_folder {
    char *path; /* as the user knows it */
    char *ctf;  /* absolute: the sub-folder that holds all LTTng writes, and nothing else */
    bool temporary;
    void *reserve;
} wh_folder;

/* Makes it if need be, and refuses one that holds a trace. NULL is a new temporary folder. */
struct wh_folder *wh_folder_claim(const char *path, GError **error);

bool wh_folder_is_full(const struct wh_folder *folder);

/* The sub-folder (char) of each process; one that is in several chunks has several. */
GPtrArray *wh_folder_list_processes(const struct wh_folder *folder);

/* Sets some of the disk aside, until it is given up or this process ends. */
void wh_folder_reserve_space(struct wh_folder *folder);
void wh_folder_give_up_reserve(struct wh_folder *folder);

/* Gives back a folder in which nothing was recorded. */
void wh_folder_discard(const struct wh_folder *folder);

void wh_folder_free(struct wh_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_folder, wh_folder_free)
