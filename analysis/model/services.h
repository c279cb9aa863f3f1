/* Who was working for which request at a time. */
#pragma once

#include "analysis/model/model.h"

/* Once all are added. */
void wh_services_sort(GArray *services);

/* These bring `until_ns` down to when the answer may change. */

/* The name of the request that says most of what the actor did at that time, or NULL. */
const char *wh_request_at(const struct wh_actor *actor, uint64_t at_ns, uint64_t *until_ns);
/* The step of a task that the thread was in, if that was long; or NULL. */
const struct wh_service *wh_step_at(const struct wh_thread *thread, uint64_t at_ns,
                                    uint64_t *until_ns);
/* By which it helps that request then, or else is next to; or NULL. */
const struct wh_service *wh_help_for(const struct wh_request *request, const struct wh_actor *actor,
                                     uint64_t at_ns, uint64_t *until_ns);
