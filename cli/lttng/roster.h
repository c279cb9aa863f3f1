/* whoheld's sessions on the daemon. A session's name says which process looks after it. */
#pragma once

#include <glib.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct wh_listed_session {
    char name[128];
    char folder[PATH_MAX]; /* or the relay */
    pid_t owner;           /* the whoheld that made it */
    pid_t root;            /* of the process tree that it records */
    bool abandoned;        /* its owner is dead */
};

/* For a session that this process looks after. */
char *wh_roster_new_name(pid_t root);

/* An array of struct wh_listed_session, without the sessions of other pid namespaces. */
GArray *wh_roster_list(GError **error);
