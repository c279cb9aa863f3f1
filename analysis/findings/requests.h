#pragma once

#include "analysis/findings/finding.h"

/* Gives each party and edge the request that it was mostly working for then, if any. */
void wh_name_requests(struct wh_finding *finding);
