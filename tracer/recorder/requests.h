/* Requests: whether a session wants them, those that have ended, and who is serving which. */
#pragma once

#include "probes/provider.h"

void wh_requests_listen(const struct wh_provider *provider);
/* At each keyframe. */
void wh_requests_ask(bool is_recorded, uint64_t now);
/* At each tick. */
void wh_requests_tend(uint64_t now);
/* `most` is how many examples of a type the budget allows. */
void wh_emit_requests(bool baseline, uint32_t most);
/* Marks the resources that requests under way have waited for. */
void wh_requests_keep(void);
