/*
 * Works out what a thread did from one cue to the next. A lap's totals say exactly how much there
 * was of each effort, and samples how that divides among its pieces.
 */
#pragma once

#include "analysis/replay/writing.h"

struct wh_work_piece {
    struct wh_period period;
    const struct wh_resource *held; /* the innermost, or NULL */
    bool is_guessed;                /* so the samples of that time may be of something else */

    uint32_t scene; /* WH_NO_INDEX if it was all waiting */
    double effort_ns[WH_EFFORTS];
};

struct wh_scenery {
    struct wh_writing *writing;
    /* The scenes of all their samples, by what is held. The second is emptied for each course. */
    GHashTable *of_process, *of_thread;
};

/* Gives the pieces of a lap their scenes and efforts. */
void wh_fill_pieces(struct wh_scenery *scenery, const struct wh_course *course,
                    const struct wh_lap *lap, GArray *pieces);
