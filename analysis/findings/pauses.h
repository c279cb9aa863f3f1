/* What gil_stall and gc_pause share: one thread stops all the others for a while. */
#pragma once

#include "analysis/findings/rule.h"

/*
 * Adds a finding, all but its words, if these blames of the GIL or of a stop-the-world did harm.
 * They share one cause. With `line`, a frame, only holds at that line count as its incidents.
 */
struct wh_finding *wh_find_pause(struct wh_inquiry *inquiry, const struct wh_resource *gil,
                                 const GPtrArray *blames, const struct wh_stack *line);

/* The first victim that runs an asyncio loop, or NULL. */
const struct wh_actor *wh_event_loop_victim(const struct wh_finding *finding);

/* A new string: " for up to 0.3 s at a time, and a waited 1.2 s", and what that did to a loop. */
char *wh_pause_effect(const struct wh_finding *finding);
