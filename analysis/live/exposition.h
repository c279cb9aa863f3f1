/* Adds up readings for as long as `top` runs, and writes them in Prometheus's text format. */
#pragma once

#include <glib.h>
#include <jansson.h>

struct wh_exposition *wh_exposition_new(void);
void wh_exposition_free(struct wh_exposition *exposition);

/* Counters grow by these readings of metrics.h, and gauges are replaced. */
void wh_exposition_update(struct wh_exposition *exposition, const json_t *readings);

/* For when the program is not heard from: only the counters and their age stay. */
void wh_exposition_go_down(struct wh_exposition *exposition);

GString *wh_exposition_text(const struct wh_exposition *exposition);
