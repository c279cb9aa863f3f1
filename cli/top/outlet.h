/* Where the metrics go: a file that is replaced atomically, or an HTTP server. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct wh_outlet wh_outlet;

/* `place` is HOST:PORT, :PORT or PORT, or else a file. */
struct wh_outlet *wh_outlet_open(const char *place, GError **error);

/* The file or the URL. */
const char *wh_outlet_name(const struct wh_outlet *outlet);

/* A scrape that comes before the first page waits for it. */
bool wh_outlet_publish(struct wh_outlet *outlet, const GString *page, GError **error);

/* False once its server has died. */
bool wh_outlet_can_go_on(const struct wh_outlet *outlet);

/* A file is left as it is. */
void wh_outlet_close(struct wh_outlet *outlet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_outlet, wh_outlet_close)
