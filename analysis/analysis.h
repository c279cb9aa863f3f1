/* From traces to a report: read, model, findings. */
#pragma once

#include "analysis/error.h"
#include "analysis/model/model.h"

struct wh_report {
    struct wh_recording *recording;
    GPtrArray *findings;                    /* struct wh_finding, worst first */
    struct wh_critical_path *critical_path; /* or NULL */
};

struct wh_ledgers;
/* Leaves the ledgers as they are, and does not need them afterwards. */
struct wh_report *wh_report_of(const struct wh_ledgers *ledgers, GError **error);

/* Merges every trace under `folders`, a NULL-terminated list. NULL `options` are all false. */
struct wh_report *wh_analyse(const char *const *folders, const struct wh_analysis_options *options,
                             GError **error);

/*
 * The same for each struct wh_window in turn, in place of that of `options`. Blocks that are near
 * one another are read together. `take` gets a report or else an error, and keeps neither.
 */
void wh_analyse_each(const char *const *folders, const struct wh_analysis_options *options,
                     const GArray *windows,
                     void (*take)(const struct wh_report *, const GError *, void *),
                     void *argument);

void wh_report_free(struct wh_report *report);

typedef struct wh_report wh_report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(wh_report, wh_report_free)
