/* Serves the latest page of metrics, with libevent. */
#pragma once

#include <glib.h>
#include <jansson.h>

struct wh_server_sockets {
    int listener;
    int pages; /* on which each comes, with a zero byte after it */
};

/* An errand that takes those, and ends only if it fails. */
json_t *wh_serve(void *sockets, GError **error);
