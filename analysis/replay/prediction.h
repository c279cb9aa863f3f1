/* How long a recorded program would take with a change. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/replay/change.h"
#include "analysis/replay/refusals.h"

struct wh_prediction {
    const struct wh_recording *recording;
    char *change; /* in words */
    uint64_t recorded_ns;
    struct wh_replay_refusal refusal; /* with one, there is nothing below */
    uint64_t replayed_ns; /* with no change: how near that is tells how good the model is */
    uint64_t predicted_ns, low_ns, high_ns;
    double cores;
    struct wh_finding *next; /* what would limit it then; NULL if that is its own work */
    char *limit;             /* the same in a sentence, either way */
    GPtrArray *assumptions;  /* sentences */
};

/* A recording, made ready for any number of predictions. */
struct wh_replay *wh_replay_of(const struct wh_recording *recording, const GPtrArray *findings,
                               uint64_t most_steps);
void wh_replay_free(struct wh_replay *replay);
typedef struct wh_replay wh_replay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_replay, wh_replay_free)

struct wh_prediction *wh_predict(const struct wh_replay *replay,
                                 const struct wh_change_set *change);
void wh_prediction_free(struct wh_prediction *prediction);
typedef struct wh_prediction wh_prediction;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_prediction, wh_prediction_free)
