/* The members of struct wh_provider that serve sessions which ask for whole command lines. */
#pragma once

#include "probes/events.h"

bool wh_verbatim_is_wanted(void);
void wh_verbatim_emit(const struct wh_origin *origin, uint64_t run,
                      const struct wh_argument_event *event);
