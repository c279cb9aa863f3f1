/* What the findings about work that waited in a queue share. */
#pragma once

#include "analysis/findings/work.h"

/* Adds a finding with the items' delay, their submitters and the workers, but no words. */
struct wh_finding *wh_finding_add_work(struct wh_inquiry *inquiry, const struct wh_work *work);
/* ", up to 1.20 s each", or ", 80.0 ms on average" where only that is known. A new string. */
char *wh_say_stays(const struct wh_work *work);

/* These go by what the workers or consumers mostly did. */
const char *wh_advise_on_workers(enum wh_activity activity, bool is_executor);
const char *wh_advise_on_consumers(enum wh_activity activity);
