/* Why a tracer went quiet, or never started. */
#pragma once

#include "probes/events.h"

/* Completes "because ...", of one process. */
const char *wh_obstacle_explanation(enum wh_obstacle obstacle);
