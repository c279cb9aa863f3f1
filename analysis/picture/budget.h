/* How much of a long recording a page can take. */
#pragma once

#include "analysis/picture/focus.h"

/* The finest detail that fits, sparing each struct wh_focus. The caller frees it with
 * wh_detail_clear. */
struct wh_detail wh_detail_for_page(const struct wh_recording *recording, const GArray *focuses);
void wh_detail_clear(struct wh_detail *detail);

/* The least value to keep so that at most `most` of `values` (uint64_t) remain. Sorts them. */
uint64_t wh_least_kept(GArray *values, guint most);
