/* A process's GIL and CPU figures, judged. */
#pragma once

#include "analysis/model/model.h"

enum wh_gil_state {
    WH_GIL_DISABLED,
    WH_GIL_UNCONTENDED,
    WH_GIL_LIGHTLY_CONTENDED,
    WH_GIL_CONTENDED,
    WH_GIL_SATURATED,
};

struct wh_verdict {
    enum wh_gil_state gil;
    double held_share; /* of the process's recorded time, for each GIL */
    bool lacked_cores;
    bool collected_much; /* the garbage collector is worth a mention */
};

struct wh_verdict wh_verdict_of(const struct wh_process *process);

/*
 * A set of at most `most` processes, those whose threads worked and waited longest. Where there
 * are more than a few, single threads that hardly waited are left out, unless `most` is G_MAXUINT.
 */
GHashTable *wh_most_telling_processes(const struct wh_recording *recording, guint most);
