/* Ends a family as process managers do: SIGTERM, and SIGKILL for those that will not go. */
#pragma once

#include "cli/process/family.h"

enum {
    WH_GRACE_S = 30,
};

/* Asks all members to end. Returns when their time is up. */
gint64 wh_grace_begin(const struct wh_family *family);

/* Returns how many had to be killed. A SIGINT, which must be blocked, cuts the wait short. */
unsigned wh_grace_end(struct wh_family *family, gint64 deadline);
