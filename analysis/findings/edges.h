/* The edges of a deadlock or a hang, within a process or among several, and their sentence. */
#pragma once

#include "analysis/findings/finding.h"

#define WH_ADVICE_ON_ORDER \
    "Take these locks in one order everywhere, or release one before taking the next."

/*
 * Adds the edge, whose words it takes, and its actor as a culprit. That is shown where it was last
 * seen, or else where it waits, or else where it took what it holds.
 */
void wh_add_edge(struct wh_finding *finding, struct wh_edge edge, uint64_t time_ns);

/*
 * Starts the summary: "a holds x and waits for y; b holds y and waits for x". Of many edges it
 * tells the first few, and also the last if the sentence `goes_on_about_last`.
 */
void wh_tell_edges(struct wh_finding *finding, bool goes_on_about_last);
/* Ends it, where the edges are a proven cycle: ", so neither can go on." */
void wh_tell_none_can_go_on(struct wh_finding *finding);
