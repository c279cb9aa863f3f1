/* When a replay would give a wrong number. Each sets the refusal, unless one is set already. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/replay/change.h"
#include "analysis/replay/play.h"

struct wh_replay_refusal {
    const char *kind; /* stable, for scripts; NULL if there is none */
    char *message;
};

void wh_refuse(struct wh_replay_refusal *refusal, const char *kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* `process` is the leading one, or NULL. */
void wh_check_recording(const struct wh_recording *recording, const GPtrArray *findings,
                        const struct wh_process *process, struct wh_replay_refusal *refusal);
void wh_check_change(const struct wh_script *script, const struct wh_change_set *change,
                     struct wh_replay_refusal *refusal);
/* Of the unchanged replay. */
void wh_check_path(const struct wh_script *script, const GArray *path,
                   struct wh_replay_refusal *refusal);
/* The same, where the change seems to gain nothing. */
void wh_check_for_clock(const struct wh_script *script, const GArray *path,
                        struct wh_replay_refusal *refusal);

/* Another program answers such a call, or a thread whose part in it is not seen. */
bool wh_is_with_outside(const struct wh_syscall *call);
