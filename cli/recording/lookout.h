/*
 * Reports of the last seconds of a recording that is on, again and again: all that `top`, its
 * metrics and the trigger are made from. Each glance is an errand, which copies the newest packets
 * and analyses a window of them. Times are on the trace's clock.
 */
#pragma once

#include "analysis/analysis.h"
#include "cli/lttng/session.h"
#include "cli/process/errand.h"

/*
 * A glance ends this long before the newest event: each process is flushed at its own times, and a
 * keyframe takes a while to emit.
 */
#define WH_UNSETTLED_NS ((WH_WATCHED_FLUSH_US + 100000) * UINT64_C(1000))

/* A trace that is being written. */
struct wh_running_trace {
    const char *ctf;
    const char *session; /* NULL if it is not LTTng that writes it */
};

struct wh_glance {
    const char *ctf;   /* its own copy */
    uint64_t since_ns; /* where the one before ended, or 0 */
    uint64_t until_ns; /* every process's events are there up to this */
    bool verbatim;
};

/* From `from_ns` to its end. Those from `since_ns` adjoin, and so add up. */
struct wh_report *wh_glance_report(const struct wh_glance *glance, uint64_t from_ns,
                                   GError **error);

/* Runs in the errand, and gives an object with what its user wants to know. */
typedef json_t *wh_digest_function(const struct wh_glance *glance, void *argument, GError **error);

/* The rest starts zeroed. */
struct wh_lookout {
    struct wh_running_trace trace;
    double interval_s;
    double span_s; /* how far before `since_ns` a report may begin */
    bool verbatim;
    wh_digest_function *digest;
    void *argument;

    uint64_t until_ns;
    gint64 began, due; /* of the latest glance, and the next */
    bool is_last;
    struct wh_errand errand;
};

/*
 * Starts a glance if one is due. True once one has ended: then it sets `digest` or `error`, or
 * neither if nothing new had been recorded.
 */
bool wh_lookout_tend(struct wh_lookout *lookout, json_t **digest, GError **error);

/* Once the recording has ended: a glance at all that is left, in place of any under way. */
json_t *wh_lookout_finish(struct wh_lookout *lookout, GError **error);

/* Copies the last seconds, as a trace with its notices. */
bool wh_save_last_seconds(struct wh_running_trace trace, double seconds, const char *ctf,
                          GError **error);
