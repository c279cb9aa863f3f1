/* Whether a process is gone, and how. */
#pragma once

#include "analysis/findings/rule.h"

enum wh_fate {
    WH_LIVES, /* as far as is known */
    WH_EXITED,
    WH_DIED,
    WH_FELL_SILENT, /* it is dead or stopped, and no relative saw which */
};

struct wh_death {
    enum wh_fate fate;
    const struct wh_process_call *kill_call; /* the signal that it was sent as it died, or NULL */
};

/* Its fate by the end of the recording, which came about at its `heard_ns`. */
struct wh_death wh_death_of(const struct wh_process *process);
/* "has ended", "is dead" or "is dead or stopped" */
const char *wh_fate_in_words(enum wh_fate fate);
/* Adds whoever sent the signal to the culprits and the sentence. */
void wh_blame_killer(struct wh_finding *finding, const struct wh_process_call *kill_call);

/* These are NULL if the recording lacks it. */
const struct wh_process *wh_parent_of(const struct wh_process *process);
const struct wh_actor *wh_main_actor(const struct wh_process *process);
