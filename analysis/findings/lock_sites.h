/* Which locks are alike, among all processes: those that one line of code made. */
#pragma once

#include "analysis/model/model.h"

/* False if the line that made it is unknown, or one of its objects says nothing of the others. */
bool wh_stands_for_its_site(const struct wh_resource *resource);

/* From each resource to a pointer that is the same for those that are alike. */
GHashTable *wh_lock_sites_of(const struct wh_recording *recording);
