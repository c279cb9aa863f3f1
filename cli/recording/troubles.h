/* What went wrong while recording, and the notices that say so. */
#pragma once

#include "analysis/read/kept_notices.h"
#include "cli/recording/roll_call.h"

/* It holds no pointers, since the keeper shares it. */
struct wh_troubles {
    gint64 began, ended; /* as from g_get_real_time; `ended` is 0 while the recording is on */
    char cut_off[512];   /* how the daemon failed the recording, or empty */
    bool daemon_hung;    /* so it is no use asking for more */
    bool daemon_is_slow, daemon_lacks_descriptors;
    bool whoheld_killed;
    bool disk_ran_low, shm_ran_out;
    uint64_t deleted_chunks;
    uint64_t forgotten; /* processes that ended, and that a flight recorder had to let go */
    struct wh_absences absences;
};

/* struct wh_kept_notice. */
GArray *wh_troubles_describe(const struct wh_troubles *troubles);

/*
 * Keeps them with the trace. With `readable_only_at_end`, a trace whose recording has not ended
 * says so.
 */
void wh_troubles_save(const struct wh_troubles *troubles, const char *ctf,
                      bool readable_only_at_end);
