/* Has a flight recorder take a snapshot by itself when something passes a threshold. */
#pragma once

#include "analysis/live/breach.h"

struct wh_trigger_plan {
    struct wh_thresholds thresholds;
    /* Each is 0 for the default. */
    unsigned most_snapshots;
    double gap_s;
};

bool wh_trigger_is_wanted(const struct wh_trigger_plan *plan);

/* Snapshots go beside `output`, with a number after its name; for NULL, into $TMPDIR. */
struct wh_trigger *wh_trigger_new(const struct wh_trigger_plan *plan, const char *session,
                                  const char *store, const char *output);

/* To be called ten times a second. It never waits. */
void wh_trigger_tend(struct wh_trigger *trigger);

/* Lets a snapshot that is being written end first. */
void wh_trigger_free(struct wh_trigger *trigger);
